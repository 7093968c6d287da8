# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: NVIDIA Ada (L40S, RTX 40), as PTX.
extends: nvidia
cpu: sm_89
tables: {capability: 89, ptx_version: "8.4", lds_bytes: 101376, multiprocessors: 142}
