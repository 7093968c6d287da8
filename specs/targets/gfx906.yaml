# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: Vega 20.
extends: amdgpu
cpu: gfx906
lanes: 64
features: {dot4: true, dot2_f16: true, zeroes_high_half: true, waits_at_barriers: true}
snippets:
  dot4:
    - asm: v_dot4_i32_i8 {{ c }}, {{ a }}, {{ b }}, {{ c }}
  dot2_f16:
    - asm: v_dot2_f32_f16 {{ c }}, {{ a }}, {{ b }}, {{ c }}
