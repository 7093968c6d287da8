# yaml-language-server: $schema=../../schema/target.schema.json
version: 1
kind: target
doc: RDNA 4.
extends: amdgpu
cpu: gfx1200
lanes: 32
