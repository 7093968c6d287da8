# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: Double precision.
extends: mac

registers:
  C: {size: 2}
  A: {size: 2}
  B: {size: 2}

computes:
  values:
    a: {type: f64, at: "A[i, k]"}
    b: {type: f64, at: "B[j, k]"}
    c: {type: f64, at: "C[i, j]"}

patterns:
  fmac:
    doc: One FMA a term, in the 4-byte encoding.
    when: has('fmac_f64')
    steps:
      - for: {k: unroll, j: tile_n, i: tile_m}
        steps:
          - asm: v_fmac_f64 {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }}
          - use: raise_priority
      - use: lower_priority

  plain:
    doc: One FMA a term.
    steps:
      - for: {k: unroll, j: tile_n, i: tile_m}
        steps:
          - asm: v_fma_f64 {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }}, {{ C[i, j] }}
          - use: raise_priority
      - use: lower_priority

cases:
  fmac:  {params: {tile_m: 2, tile_n: 2}}
  plain: {target: gfx908, params: {tile_m: 2, tile_n: 1, unroll: 2}}
