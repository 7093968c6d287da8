# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: Half precision throughout, two elements a register.
extends: mac

require:
  - that: tile_m % 2 == 0 and tile_n % 2 == 0
    message: A and B hold two elements a register, so the tile must be even, not {{ tile_m }} x {{ tile_n }}

registers:
  C: {shape: {i: tile_m / 2, j: tile_n}}
  A: {shape: {i: tile_m / 2, k: unroll}}
  B: {shape: {j: tile_n / 2, k: unroll}}

computes:
  values:
    a: {type: f16, at: "A[i // 2, k]", slot: i % 2}
    b: {type: f16, at: "B[j // 2, k]", slot: j % 2}
    c: {type: f16, at: "C[i // 2, j]", slot: i % 2}

patterns:
  packed:
    doc: Two rows an instruction; op_sel picks B's half.
    steps:
      - for: {k: unroll, j: tile_n, i: tile_m / 2}
        steps:
          - asm: v_pk_fma_f16 {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j // 2, k] }}, {{ C[i, j] }} op_sel:[0,{{ j % 2 }},0] op_sel_hi:[1,{{ j % 2 }},1]
          - use: raise_priority
      - use: lower_priority

cases:
  packed: {params: {tile_m: 4, tile_n: 2}}
