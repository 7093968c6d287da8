# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: Single precision.
extends: mac

let:
  even_tile: tile_m % 2 == 0 and tile_n % 2 == 0

computes:
  values:
    a: {type: f32, at: "A[i, k]"}
    b: {type: f32, at: "B[j, k]"}
    c: {type: f32, at: "C[i, j]"}

snippets:
  widen: []   # where a narrower type converts A and B

patterns:
  packed:
    doc: Two rows an instruction; op_sel picks B's element from its pair.
    when: has('pk_fma_f32') and even_tile and (C.base | A.base | B.base) % 2 == 0
    steps:
      - use: widen
      - for:
          k: unroll
          j: tile_n
          i: range(0, tile_m, 2)
        let:
          c: C[i:i + 2, j]
          b: B[j - j % 2:j - j % 2 + 2, k]
        steps:
          - asm: v_pk_fma_f32 {{ c }}, {{ A[i:i + 2, k] }}, {{ b }}, {{ c }} op_sel:[0,{{ j % 2 }},0] op_sel_hi:[1,{{ j % 2 }},1]
          - use: raise_priority
      - use: lower_priority

  dual:
    doc: Two FMAs an instruction, by dual issue.
    when: has('dual_issue') and even_tile
    steps:
      - use: widen
      - use: dual_issue
        with: {op: ('v_dual_fmac_f32')}
      - use: lower_priority

  plain:
    doc: One FMA a term, in the short encoding where there is one.
    steps:
      - use: widen
      - for: {k: unroll, j: tile_n, i: tile_m}
        steps:
          - when: has('fmac_f32')
            asm: v_fmac_f32 {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }}
          - when: not has('fmac_f32')
            asm: v_fma_f32 {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }}, {{ C[i, j] }}
          - use: raise_priority
      - use: lower_priority

cases:
  packed: {params: {tile_m: 2, tile_n: 2, unroll: 2}}
  dual:   {target: gfx1100, params: {tile_m: 4, tile_n: 2}}
  odd:    {params: {tile_m: 3, tile_n: 1}}
  no_fmac: {target: gfx900, params: {tile_m: 2, tile_n: 2}}
