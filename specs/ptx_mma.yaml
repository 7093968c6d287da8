# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: Half precision into single, on the tensor cores. The tile counts 16 x 8 x 16 instructions.
extends: ptx_tile

registers:
  A: {size: 4}
  B: {size: 2}
  C: {size: 4}

# Four lanes share a row of A and of C, or a column of B.
computes:
  for: {i: tile_m, j: tile_n, k: unroll, row: 16, column: 8, depth: 16}
  values:
    a:
      type: f16
      at: A[i, k]
      lane: 4 * (row % 8) + depth % 8 // 2
      slot: depth % 2 + 2 * (row // 8) + 4 * (depth // 8)
    b:
      type: f16
      at: B[j, k]
      lane: 4 * column + depth % 8 // 2
      slot: depth % 2 + 2 * (depth // 8)
    c:
      type: f32
      at: C[i, j]
      lane: 4 * (row % 8) + column // 2
      slot: column % 2 + 2 * (row // 8)

patterns:
  mma:
    steps:
      - for: {k: unroll, j: tile_n, i: tile_m}
        asm: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }}, {{ C[i, j] }};

cases:
  small: {params: {tile_m: 1, tile_n: 2}}
