# yaml-language-server: $schema=../../schema/layout.schema.json
version: 2
kind: layout
doc: The buffer resource descriptor (V#) of gfx11. Word 3 and its defaults follow Tensile.
extends: buffer_resource_gfx10
target: gfx1100
when: target.generation == 11 and not has('split_waits')

fields:
  cache_swizzle: null
  swizzle_enable: {bits: 63:62, default: 0}
