# yaml-language-server: $schema=../../schema/layout.schema.json
version: 2
kind: layout
doc: The machine words of a vector instruction with three sources and no carry, on gfx12.
extends: vop3
when: target.generation == 12
words: [2, 3]

fields:
  format:  {value: 0b110101}
  literal: {bits: 95:64, min: 1, only_if: src0 == 255 or src1 == 255 or src2 == 255}

cases:
  v_fma_f32: {target: gfx1200, params: {op: 0x213}, words: [0xd6130001, 0x04120702]}
