# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: Half-precision inputs, two a register, accumulated in single precision.
extends: mac

require:
  - that: tile_m % 2 == 0 and tile_n % 2 == 0
    message: A and B hold two elements a register, so the tile must be even, not {{ tile_m }} x {{ tile_n }}

registers:
  A: {shape: {i: tile_m / 2, k: unroll}}
  B: {shape: {j: tile_n / 2, k: unroll}}

computes:
  values:
    a: {type: f16, at: "A[i // 2, k]", slot: i % 2}
    b: {type: f16, at: "B[j // 2, k]", slot: j % 2}
    c: {type: f32, at: "C[i, j]"}

patterns:
  mix:
    doc: One mixed-precision FMA a term; op_sel picks the halves.
    steps:
      - for: {k: unroll, j: tile_n, i: tile_m}
        steps:
          - asm: v_fma_mix_f32 {{ C[i, j] }}, {{ A[i // 2, k] }}, {{ B[j // 2, k] }}, {{ C[i, j] }} op_sel:[{{ i % 2 }},{{ j % 2 }},0] op_sel_hi:[1,1,0]
          - use: raise_priority
      - use: lower_priority

cases:
  mix:    {params: {tile_m: 2, tile_n: 2}}
  gfx900: {target: gfx900, params: {tile_m: 2, tile_n: 2}}
