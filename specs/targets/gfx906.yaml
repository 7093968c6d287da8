# yaml-language-server: $schema=../../schema/target.schema.json
version: 1
kind: target
doc: Vega 20.
extends: amdgpu
cpu: gfx906
lanes: 64
