# yaml-language-server: $schema=../schema/block.schema.json
version: 1
kind: block
doc: Half-precision inputs, two steps of k a register, accumulated in single precision.
extends: mac

computes:
  for: {i: tile_m, j: tile_n, k: unroll, h: 2}
  values:
    a: {type: f16, at: "A[i, k]", slot: h}
    b: {type: f16, at: "B[j, k]", slot: h}
    c: {type: f32, at: "C[i, j]"}

patterns:
  dual:
    doc: Two dot products an instruction, by dual issue.
    when: has('dual_dot2') and tile_m % 2 == 0 and tile_n % 2 == 0
    steps:
      - use: dual_issue
        with: {op: ('v_dual_dot2acc_f32_f16')}
      - use: lower_priority

  dot2:
    doc: One dot product a register.
    when: has('dot2_f16')
    steps:
      - for: {k: unroll, j: tile_n, i: tile_m}
        steps:
          - use: dot2_f16
            with: {c: "C[i, j]", a: "A[i, k]", b: "B[j, k]"}
          - use: raise_priority
      - use: lower_priority

  mix:
    doc: Two mixed-precision FMAs a register. They may round otherwise than a dot product.
    when: not has('dot2_f16')
    steps:
      - for: {k: unroll, h: 2, j: tile_n, i: tile_m}
        steps:
          - asm: v_fma_mix_f32 {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }}, {{ C[i, j] }} op_sel:[{{ h }},{{ h }},0] op_sel_hi:[1,1,0]
          - use: raise_priority
      - use: lower_priority

cases:
  dot2: {params: {tile_m: 2, tile_n: 2}}
  dual: {target: gfx1200, params: {tile_m: 2, tile_n: 2}}
  mix:  {target: gfx1250, params: {tile_m: 2, tile_n: 1}}
