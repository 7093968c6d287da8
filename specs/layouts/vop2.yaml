# yaml-language-server: $schema=../../schema/layout.schema.json
version: 2
kind: layout
doc: The machine words of a vector instruction with two sources, on gfx9.
when: target.generation == 9
words: [1, 2]

fields:
  src0:    {bits: 8:0, doc: "An SGPR's number; 128 + an integer up to 64; 255 for the literal; or 256 + a VGPR's number"}
  vsrc1:   {bits: 16:9, doc: A VGPR's number}
  vdst:    {bits: 24:17}
  op:      {bits: 30:25}
  format:  {bits: 31, value: 0}
  literal: {bits: 63:32, min: 1, only_if: src0 == 255}

cases:
  v_add_f32:  {target: gfx942, params: {op: 1, vdst: 1, src0: 258, vsrc1: 3}, words: [0x02020702]}
