# yaml-language-server: $schema=../../../schema/target.schema.json
version: 1
kind: target
doc: What gfx11 and later chips share.
extends: amdgpu
lanes: 32
features: {dot4: true, dual_issue: true, vop3_literal: true}
files:
  s: {count: 106}
snippets:
  # llvm-mc accepts v_dot4_i32_i8 on these chips, and encodes the unsigned instruction.
  dot4:
    - asm: v_dot4_i32_iu8 {{ c }}, {{ a }}, {{ b }}, {{ c }} neg_lo:[1,1,0]
