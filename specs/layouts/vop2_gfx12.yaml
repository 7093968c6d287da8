# yaml-language-server: $schema=../../schema/layout.schema.json
version: 2
kind: layout
doc: The machine words of a vector instruction with two sources, on gfx12.
extends: vop2
when: target.generation == 12

cases:
  v_add_f32: {target: gfx1200, params: {op: 3}, words: [0x06020702]}
