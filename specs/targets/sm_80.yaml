# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: NVIDIA Ampere for data centres (A100), as PTX.
extends: nvidia
cpu: sm_80
tables: {capability: 80, lds_bytes: 166912, multiprocessors: 108}
