# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: "What the PTX blocks share: C[i, j] += A[i, k] * B[j, k]."
target: sm_90

params:
  tile_m: {default: 4, min: 1, doc: Rows of the tile}
  tile_n: {default: 4, min: 1, doc: Columns of the tile}
  unroll: {default: 1, min: 1, doc: Steps along k in one block}

registers:
  A: {file: b32, symbol: A, shape: {i: tile_m, k: unroll}}
  B: {file: b32, symbol: B, shape: {j: tile_n, k: unroll}}
  C: {file: b32, symbol: C, shape: {i: tile_m, j: tile_n}}

computes:
  for: {i: tile_m, j: tile_n, k: unroll}
  formula: c += a * b
