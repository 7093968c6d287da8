# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: RDNA 2.
extends: amdgpu
cpu: gfx1030
lanes: 32
declares: {rename: [v_add_u32, v_sub_u32, v_addc_co_u32, v_subb_co_u32]}   # which spares reading every row
rename: {v_add_u32: v_add_nc_u32, v_sub_u32: v_sub_nc_u32, v_addc_co_u32: v_add_co_ci_u32, v_subb_co_u32: v_sub_co_ci_u32}
features: {dot4: true, dot2_f16: true, vop3_literal: true, wave_size_flag: true}
isa: {hazards: null}
layouts: {buffer_resource: buffer_resource_gfx10}
tables:
  generation: 10
  most_lds_waits: 63
  hidden_sgprs: 0
  no_sgpr: "null"
  code_end: [".p2alignl 6, 0xbf9f0000", ".fill 48, 4, 0xbf9f0000"]   # s_code_end
  simd: {waves: 16, vgprs: 1024, vgpr_step: 16}
  unit: {barriers: 32, lds_pools: 2}
files:
  s: {count: 106}
snippets:
  dot4:
    - asm: v_dot4c_i32_i8 {{ c }}, {{ a }}, {{ b }}
  dot2_f16:
    - asm: v_dot2c_f32_f16 {{ c }}, {{ a }}, {{ b }}
