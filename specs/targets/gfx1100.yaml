# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: RDNA 3.
extends: gfx11
cpu: gfx1100
isa: {hazards: amd_hazards_gfx11, matrix: amd_wmma11}
# In wave32 it can fail to set the SGPRs of a launch that has fewer than 16, so the workgroup ids lie last of those.
tables: {lds_bytes: 65536, launch_sgprs: 16, least_launch_sgprs: 16}
features: {dot2_f16: true, dot2_bf16: true, dual_dot2: true}
modes:
  wave64: {tables: {least_launch_sgprs: 0}}
snippets:
  dot2_f16:
    - asm: v_dot2acc_f32_f16 {{ c }}, {{ a }}, {{ b }}
  dot2_bf16:
    - asm: v_dot2_f32_bf16 {{ c }}, {{ a }}, {{ b }}, {{ c }}
