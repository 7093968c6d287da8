# yaml-language-server: $schema=../../schema/isa.schema.json
version: 1
kind: isa
doc: gfx1100's WMMA. Each half of the wave holds all of A and B, and D has a register a row.
extends: amd_wmma12

instructions:
  wmma:
    modifiers: {op_sel: [0, 0, 0]}
    values:
      a: {lane: i, slot: k, copy: 16}
      b: {lane: j, slot: k, copy: 16}
      d:
        lane: j + 16 * (i % 2)
        slot: i // 2 if type_d in ['f32', 'i32'] else i // 2 * 2 + op_sel[2]
