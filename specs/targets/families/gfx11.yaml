# yaml-language-server: $schema=../../../schema/target.schema.json
version: 2
kind: target
declares:   # which spares reading every row
  rename: [s_ff1_i32_b32, ds_read_b32, ds_read_b64, ds_read_b128, v_addc_co_u32, v_subb_co_u32]
doc: What gfx11 and later chips share.
extends: amdgpu
lanes: 32
rename:
  {s_ff1_i32_b32: s_ctz_i32_b32, ds_read_b32: ds_load_b32, ds_read_b64: ds_load_b64, ds_read_b128: ds_load_b128,
   v_addc_co_u32: v_add_co_ci_u32, v_subb_co_u32: v_sub_co_ci_u32}
features: {dot4: true, dual_issue: true, vop3_literal: true, pack_hl: true, wave_size_flag: true, packed_thread_ids: true, scratch_by_hardware: true}
isa: {hazards: null}
layouts: {buffer_resource: buffer_resource_gfx11}
tables:
  generation: 11
  lds_bytes: 0   # unknown: each chip states its own
  most_lds_waits: 63
  hidden_sgprs: 0
  no_sgpr: "null"
  code_end: [".p2alignl 7, 0xbf9f0000", ".fill 96, 4, 0xbf9f0000"]   # s_code_end
  simd: {waves: 16, vgprs: 1536, vgpr_step: 24}
  unit: {barriers: 32, lds_pools: 2}
files:
  s: {count: 106}
snippets:
  # llvm-mc accepts v_dot4_i32_i8 on these chips, and encodes the unsigned instruction.
  dot4:
    - asm: v_dot4_i32_iu8 {{ c }}, {{ a }}, {{ b }}, {{ c }} neg_lo:[1,1,0]
