# yaml-language-server: $schema=../../schema/target.schema.json
version: 1
kind: target
doc: The first chip with a Tensor Data Mover.
extends: amdgpu
cpu: gfx1250
lanes: 32
files:
  v: {align: "min(size, 2)"}
