# yaml-language-server: $schema=../../schema/target.schema.json
version: 1
kind: target
doc: CDNA 2 (MI200).
extends: amdgpu
cpu: gfx90a
lanes: 64
files:
  v: {align: "min(size, 2)"}
