# yaml-language-server: $schema=../../schema/target.schema.json
version: 1
kind: target
doc: CDNA 4 (MI350).
extends: amdgpu
cpu: gfx950
lanes: 64
files:
  v: {align: "min(size, 2)"}
