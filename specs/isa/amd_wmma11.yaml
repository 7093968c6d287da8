# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: gfx1100's WMMA. Each 16 lanes hold all of A and B, and D has a register a row.
extends: amd_wmma12

tables:
  products: {v_wmma_i32_16x16x32_iu4: null, v_wmma_f32_16x16x16: null}
  has_sparse: false
  sum_order: {4: [0, 1, 2, 3]}
  runs: {f16: 16, bf16: 16}
  sum_runs: {f32: 1, i32: 1, f16: 1, bf16: 1}
  doubled: true
  least_sum_bits: 32

instructions:
  wmma:
    modifiers: {op_sel: [0, 0, 0]}   # its last bit says which half a 16-bit sum is in
    values:
      d: {slot: "i // groups if bits[type_d] == 32 else i // groups * 2 + op_sel[2]"}
