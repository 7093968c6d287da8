# yaml-language-server: $schema=../../schema/layout.schema.json
version: 2
kind: layout
doc: The machine words of a vector instruction with three sources and no carry, on gfx9. vop2.yaml has the codes of a source.
when: target.generation == 9

fields:
  vdst:   {bits: 7:0}
  abs:    {bits: 10:8, doc: "A bit for each source, with src0 lowest"}
  op_sel: {bits: 14:11, doc: "The high half, for each source and then the result"}
  clamp:  {bits: 15, default: false}
  op:     {bits: 25:16}
  format: {bits: 31:26, value: 0b110100}
  src0:   {bits: 40:32}
  src1:   {bits: 49:41}
  src2:   {bits: 58:50}
  omod:   {bits: 60:59, choices: {plain: 0, times2: 1, times4: 2, half: 3}}
  neg:    {bits: 63:61, doc: "A bit for each source, with src0 lowest"}

cases:
  v_fma_f32: {target: gfx942, params: {op: 0x1cb, vdst: 1, src0: 258, src1: 259, src2: 260}, words: [0xd1cb0001, 0x04120702]}
