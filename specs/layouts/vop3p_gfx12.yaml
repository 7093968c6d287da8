# yaml-language-server: $schema=../../schema/layout.schema.json
version: 2
kind: layout
doc: The machine words of a packed or a dot instruction, on gfx12.
extends: vop3p
when: target.generation == 12
words: [2, 3]

fields:
  format:  {value: 0b110011000}
  literal: {bits: 95:64, min: 1, only_if: src0 == 255 or src1 == 255 or src2 == 255}

cases:
  v_dot4_u32_u8: {target: gfx1200, params: {op: 0x17}, words: [0xcc174001, 0x1c120702]}
