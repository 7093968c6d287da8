# yaml-language-server: $schema=../../schema/target.schema.json
version: 1
kind: target
doc: Vega 10.
extends: amdgpu
cpu: gfx900
lanes: 64
