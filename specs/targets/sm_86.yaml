# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: NVIDIA Ampere (A40, RTX 30), as PTX.
extends: nvidia
cpu: sm_86
tables: {capability: 86, lds_bytes: 101376, multiprocessors: 84}
