version: 1
kind: block
doc: Signed 8-bit inputs, accumulated in 32 bits.
target: gfx90a

params:
  tile_m:       {default: 4, min: 1, doc: Rows of C that one thread holds}
  tile_n:       {default: 4, min: 1, doc: Columns of C that one thread holds}
  unroll:       {default: 1, min: 1, doc: Steps along k in one block}
  buffer:       {default: 0, min: 0, doc: Which prefetch buffer holds A and B}
  vector_width: {default: 4, choices: [1, 2, 4, 8], doc: Elements that one load brings}
  priority:     {default: true, doc: Raise the wave's priority during the block}

let:
  per_reg: min(vector_width, 4)

registers:
  C:
    file: v
    symbol: vgprValuC
    shape: {i: tile_m, j: tile_n}
  A:
    file: v
    symbol: vgprValuA_X{{ buffer }}_I{{ k }}
    shape: {i: tile_m, k: unroll}
    clobbered: true
  B:
    file: v
    symbol: vgprValuB_X{{ buffer }}_I{{ k }}
    shape: {j: tile_n, k: unroll}
    clobbered: true

computes:
  for: {i: tile_m, j: tile_n, k: unroll}
  formula: c += a * b
  values:
    a:
      type: i8
      at: A[i // per_reg, k]
      slot: i % per_reg
    b:
      type: i8
      at: B[j // per_reg, k]
      slot: j % per_reg
    c:
      type: i32
      at: C[i, j]

patterns:
  reference:
    doc: Sign-extend each byte with two shifts, then multiply as 24-bit integers.
    steps:
      # Widen in place, last element first, so that no packed byte is lost.
      - for:
          X: [A, B]
          e: reversed(X.shape[0])
          k: unroll
        steps:
          - asm: v_lshlrev_b32 {{ X[e, k] }}, {{ 8 * (3 - e % per_reg) }}, {{ X[e // per_reg, k] }}
          - when: priority
            once: true
            asm: s_setprio 1
          - asm: v_ashrrev_i32 {{ X[e, k] }}, 24, {{ X[e, k] }}
      - for: {j: tile_n, i: tile_m, k: unroll}
        asm: |
          v_mad_i32_i24 {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }}, {{ C[i, j] }}
      - when: priority
        asm: s_setprio 0
