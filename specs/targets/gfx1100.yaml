# yaml-language-server: $schema=../../schema/target.schema.json
version: 1
kind: target
doc: RDNA 3.
extends: amdgpu
cpu: gfx1100
lanes: 32
