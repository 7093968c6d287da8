# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: RDNA 4.
extends: gfx11
cpu: gfx1200
isa: {hazards: amd_hazards_gfx12, matrix: amd_wmma12, expert_mode: amd_expert_mode}
layouts: {buffer_resource: buffer_resource_gfx12, vop2: vop2_gfx12, vop3: vop3_gfx12, vop3p: vop3p_gfx12}
tables: {generation: 12, lds_bytes: 65536}
features: {dot2_f16: true, dot2_bf16: true, dual_dot2: true, split_waits: true}
snippets:
  wait_for_sgprs:
    - asm: s_wait_alu depctr_sa_sdst(0)
  wait_for_lds:
    - asm: s_wait_dscnt 0
  dot2_f16:
    - asm: v_dot2_f32_f16 {{ c }}, {{ a }}, {{ b }}, {{ c }}
  dot2_bf16:
    - asm: v_dot2_f32_bf16 {{ c }}, {{ a }}, {{ b }}, {{ c }}
