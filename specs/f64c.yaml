# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: Complex double precision.
extends: mac

params:
  conj_a: {default: false, doc: Use the conjugate of A}
  conj_b: {default: false, doc: Use the conjugate of B}

let:
  # The sign of each term but re * re.
  im_im: ('-' if conj_a == conj_b else '')
  re_im: ('-' if conj_b else '')
  im_re: ('-' if conj_a else '')

registers:
  C: {parts: {re: 2, im: 2}}
  A: {parts: {re: 2, im: 2}}
  B: {parts: {re: 2, im: 2}}

computes:
  formula: c += (conj(a) if conj_a else a) * (conj(b) if conj_b else b)
  values:
    a: {type: f64c, at: "A[i, k]"}
    b: {type: f64c, at: "B[j, k]"}
    c: {type: f64c, at: "C[i, j]"}

snippets:
  # Term t of the four. The 4-byte encoding has no negation.
  term:
    - let:
        c: C[i, j].re if t < 2 else C[i, j].im
        a: A[i, k].re if t % 2 == 0 else A[i, k].im
        b: B[j, k].re if t in [0, 3] else B[j, k].im
        sign: (['', im_im, re_im, im_re][t])
        short: has('fmac_f64') and sign == ''
      steps:
        - when: short
          asm: v_fmac_f64 {{ c }}, {{ a }}, {{ b }}
        - when: not short
          asm: v_fma_f64 {{ c }}, {{ a }}, {{ sign }}{{ b }}, {{ c }}
        - use: raise_priority

default_pattern: reference

patterns:
  passes:
    doc: |
      A pass over the tile for each term, so that no FMA follows one that it waits for.
      Each sum takes its terms in the reference's order, and so rounds alike.
    steps:
      - for:
          k: unroll
          t: [0, 2, 1, 3]
          j: tile_n
          i: tile_m
        use: term
      - use: lower_priority

  reference:
    doc: TensileLite's sequence, four FMAs an element.
    steps:
      - for: {j: tile_n, i: tile_m, k: unroll}
        let:
          c: C[i, j]
          a: A[i, k]
          b: B[j, k]
        steps:
          - asm: |
              v_fma_f64 {{ c.re }}, {{ a.re }}, {{ b.re }}, {{ c.re }}
              v_fma_f64 {{ c.re }}, {{ a.im }}, {{ im_im }}{{ b.im }}, {{ c.re }}
              v_fma_f64 {{ c.im }}, {{ a.re }}, {{ re_im }}{{ b.im }}, {{ c.im }}
              v_fma_f64 {{ c.im }}, {{ im_re }}{{ a.im }}, {{ b.re }}, {{ c.im }}
          - use: raise_priority
      - use: lower_priority

cases:
  reference: {params: {tile_m: 2, tile_n: 1}}
  conj_a:    {params: {tile_m: 1, tile_n: 1, conj_a: true}}
  conj_b:    {params: {tile_m: 1, tile_n: 1, conj_b: true}}
  conj_both: {params: {tile_m: 1, tile_n: 1, conj_a: true, conj_b: true}, bases: {C: 32}}
  passes:    {pattern: best, params: {tile_m: 2, tile_n: 1}}
