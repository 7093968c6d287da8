# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: Complex single precision.
extends: mac

params:
  conj_a: {default: false, doc: Use the conjugate of A}
  conj_b: {default: false, doc: Use the conjugate of B}

registers:
  C: {parts: {re: 1, im: 1}, align: 1}
  A: {parts: {re: 1, im: 1}, align: 1}
  B: {parts: {re: 1, im: 1}, align: 1}

computes:
  formula: c += (conj(a) if conj_a else a) * (conj(b) if conj_b else b)
  values:
    a: {type: f32c, at: "A[i, k]"}
    b: {type: f32c, at: "B[j, k]"}
    c: {type: f32c, at: "C[i, j]"}

patterns:
  packed:
    doc: Both parts in one instruction; a pass for a.re * b, then one for a.im * b.
    when: >
      has('pk_fma_f32') and (C.base | A.base | B.base) % 2 == 0
      and (tile_m * tile_n > 1 or not has('packed_hazard'))
    steps:
      - for: {k: unroll, j: tile_n, i: tile_m}
        steps:
          - asm: v_pk_fma_f32 {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }}, {{ C[i, j] }} op_sel_hi:[0,1,1] neg_hi:[0,{{ conj_b }},0]
          - use: raise_priority
      - for: {k: unroll, j: tile_n, i: tile_m}
        asm: v_pk_fma_f32 {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }}, {{ C[i, j] }} op_sel:[1,1,0] op_sel_hi:[1,0,1] neg_lo:[0,{{ conj_a == conj_b }},0] neg_hi:[0,{{ conj_a }},0]
      - use: lower_priority

  plain:
    doc: Four passes, re * re, im * im, re * im and im * re. The 4-byte encoding has no negation.
    steps:
      - for: {t: 4, k: unroll, j: tile_n, i: tile_m}
        let:
          c: C[i, j].re if t < 2 else C[i, j].im
          a: A[i, k].re if t % 2 == 0 else A[i, k].im
          b: B[j, k].re if t in [0, 3] else B[j, k].im
          minus: ([false, conj_a == conj_b, conj_b, conj_a][t])
          short: has('fmac_f32') and not minus
        steps:
          - when: short
            asm: v_fmac_f32 {{ c }}, {{ a }}, {{ b }}
          - when: not short
            asm: v_fma_f32 {{ c }}, {{ a }}, {{ '-' if minus else '' }}{{ b }}, {{ c }}
          - use: raise_priority
      - use: lower_priority

cases:
  packed: {params: {tile_m: 2, tile_n: 1, conj_a: true}}
  plain:  {target: gfx1100, params: {tile_m: 1, tile_n: 2, conj_b: true}}
