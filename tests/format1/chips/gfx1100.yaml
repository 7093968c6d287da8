# yaml-language-server: $schema=../../schema/target.schema.json
version: 1
kind: target
doc: RDNA 3.
extends: gfx11
cpu: gfx1100
isa: {matrix: amd_wmma11}
tables: {matrix: gfx1100}   # its rows in matrix.yaml
features: {dot2_f16: true, dot2_bf16: true, dual_dot2: true}
snippets:
  dot2_f16:
    - asm: v_dot2acc_f32_f16 {{ c }}, {{ a }}, {{ b }}
  dot2_bf16:
    - asm: v_dot2_f32_bf16 {{ c }}, {{ a }}, {{ b }}, {{ c }}
