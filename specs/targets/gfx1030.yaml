# yaml-language-server: $schema=../../schema/target.schema.json
version: 1
kind: target
doc: RDNA 2.
extends: amdgpu
cpu: gfx1030
lanes: 32
