# yaml-language-server: $schema=../../schema/layout.schema.json
version: 2
kind: layout
doc: The machine words of a packed or a dot instruction, on gfx9. vop2.yaml has the codes of a source.
when: target.generation == 9

fields:   # op_sel and neg have a bit for each source, with src0 lowest
  vdst:      {bits: 7:0}
  neg_hi:    {bits: 10:8}
  op_sel:    {bits: 13:11}
  op_sel_hi: {bits: [14, 60:59], default: 0b111}
  clamp:     {bits: 15, default: false}
  op:        {bits: 22:16}
  format:    {bits: 31:23, value: 0b110100111}
  src0:      {bits: 40:32}
  src1:      {bits: 49:41}
  src2:      {bits: 58:50}
  neg_lo:    {bits: 63:61}

cases:
  v_dot4_u32_u8: {target: gfx942, params: {op: 0x29, vdst: 1, src0: 258, src1: 259, src2: 260}, words: [0xd3a94001, 0x1c120702]}
