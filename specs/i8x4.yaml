# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: Signed 8-bit inputs, four steps of k a register, accumulated in 32 bits.
extends: mac

computes:
  for: {i: tile_m, j: tile_n, k: unroll, byte: 4}
  values:
    a: {type: i8, at: "A[i, k]", slot: byte}
    b: {type: i8, at: "B[j, k]", slot: byte}
    c: {type: i32, at: "C[i, j]"}

patterns:
  dot4:
    doc: One dot product a register.
    when: has('dot4')
    steps:
      - for: {k: unroll, j: tile_n, i: tile_m}
        steps:
          - use: dot4
            with: {c: "C[i, j]", a: "A[i, k]", b: "B[j, k]"}
          - use: raise_priority
      - use: lower_priority

  widen:
    doc: Sign-extend one byte into scratch registers, then multiply as 24-bit integers.
    registers:
      WideA: {file: v, symbol: vgprValuWideA, shape: {i: tile_m}, clobbered: true}
      WideB: {file: v, symbol: vgprValuWideB, shape: {j: tile_n}, clobbered: true}
    steps:
      - for: {k: unroll, byte: 4}
        steps:
          - for: {i: tile_m}
            steps:
              - asm: v_bfe_i32 {{ WideA[i] }}, {{ A[i, k] }}, {{ 8 * byte }}, 8
              - use: raise_priority
          - for: {j: tile_n}
            asm: v_bfe_i32 {{ WideB[j] }}, {{ B[j, k] }}, {{ 8 * byte }}, 8
          - for: {j: tile_n, i: tile_m}
            asm: v_mad_i32_i24 {{ C[i, j] }}, {{ WideA[i] }}, {{ WideB[j] }}, {{ C[i, j] }}
      - use: lower_priority

cases:
  dot4:    {params: {tile_m: 2, tile_n: 2}}
  gfx1100: {target: gfx1100, params: {tile_m: 2, tile_n: 1}}
  widen:   {target: gfx900, params: {tile_m: 1, tile_n: 1}}
  gfx906:  {target: gfx906, params: {tile_m: 1, tile_n: 1}}
  gfx1030: {target: gfx1030, params: {tile_m: 1, tile_n: 1}}
