# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: Signed 8-bit inputs, four steps of k a register, accumulated in 32 bits.
extends: ptx_tile

computes:
  for: {i: tile_m, j: tile_n, k: unroll, byte: 4}
  values:
    a: {type: i8, at: "A[i, k]", slot: byte}
    b: {type: i8, at: "B[j, k]", slot: byte}
    c: {type: i32, at: "C[i, j]"}

patterns:
  dp4a:
    steps:
      - for: {k: unroll, j: tile_n, i: tile_m}
        asm: dp4a.s32.s32 {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }}, {{ C[i, j] }};

cases:
  small: {params: {tile_m: 2, tile_n: 1, unroll: 2}}
