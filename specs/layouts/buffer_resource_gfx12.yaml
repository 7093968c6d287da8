# yaml-language-server: $schema=../../schema/layout.schema.json
version: 2
kind: layout
doc: The buffer resource descriptor (V#) of gfx12. Word 3 and its defaults follow TensileLite.
extends: buffer_resource_gfx11
target: gfx1200
when: target.generation == 12

fields:
  format:         {default: 32}
  resource_level: {default: 0}
  llc_noalloc: null

cases:
  llc: {words: [0x56789abc, 0x00101234, 0x00000064, 0x30020000]}
