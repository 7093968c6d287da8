# yaml-language-server: $schema=../../schema/target.schema.json
version: 1
kind: target
doc: CDNA 3 (MI300).
extends: amdgpu
cpu: gfx942
lanes: 64
files:
  v: {align: "min(size, 2)"}
