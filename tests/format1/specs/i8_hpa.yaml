# yaml-language-server: $schema=../schema/block.schema.json
version: 1
kind: block
doc: Signed 8-bit inputs, accumulated in 32 bits.
extends: mac

params:
  vector_width: {default: 4, choices: [1, 2, 4, 8], doc: Elements that one load brings}

let:
  per_reg: min(vector_width, 4)

# The loads fill the first registers of each step; the rest are room to unpack into.
registers:
  A: {clobbered: true}
  B: {clobbered: true}

computes:
  values:
    a: {type: i8, at: "A[i // per_reg, k]", slot: i % per_reg}
    b: {type: i8, at: "B[j // per_reg, k]", slot: j % per_reg}
    c: {type: i32, at: "C[i, j]"}

snippets:
  # Once A's byte stands alone, its zeros cancel whatever lies above B's.
  single_steps:
    - for: {k: steps, i: reversed(tile_m)}
      steps:
        - asm: v_bfe_u32 {{ A[i, k] }}, {{ A[i // per_reg, k] }}, {{ 8 * (i % per_reg) }}, 8
        - use: raise_priority
    - for: {k: steps, j: reversed(tile_n)}
      when: j > 0 and per_reg > 1
      asm: v_lshrrev_b32 {{ B[j, k] }}, {{ 8 * (j % per_reg) }}, {{ B[j // per_reg, k] }}
    - for: {k: steps, j: tile_n, i: tile_m}
      use: dot4
      with: {c: "C[i, j]", a: "A[i, k]", b: "B[j, k]"}

default_pattern: reference

patterns:
  transpose:
    doc: Transpose 4 x 4 bytes, so that a register holds four steps of k, then one dot product.
    when: has('dot4') and unroll >= 4 and per_reg == 4 and min(tile_m, tile_n) > 1
    tables:
      selectors: [0x05010400, 0x07030602, 0x05040100, 0x07060302]
    registers:
      S: {file: s, symbol: sgprPermute, shape: {n: 0 if has('vop3_literal') else 4}, clobbered: true}
    steps:
      - let:
          pick: selectors if has('vop3_literal') else S
          fours: range(0, unroll - 3, 4)
        steps:
          - for: {n: "S.shape[0]"}
            steps:
              - asm: s_mov_b32 {{ S[n] }}, {{ selectors[n] }}
              - use: raise_priority
          # Register g of four steps, through spare register t, to one element in each.
          - for:
              X: [A, B]
              k: fours
              g: ceil_div(X.shape[0], 4)
            let:
              t: X.shape[0] - 1
              elements: min(4, X.shape[0] - 4 * g)
            steps:
              - for: {half: "ceil_div(elements, 2)", p: [0, 2]}
                steps:
                  - asm: v_perm_b32 {{ X[t, k + p + half] }}, {{ X[g, k + p + 1] }}, {{ X[g, k + p] }}, {{ pick[half] }}
                  - use: raise_priority
              - for: {e: elements}
                asm: v_perm_b32 {{ X[g, k + e] }}, {{ X[t, k + 2 + e // 2] }}, {{ X[t, k + e // 2] }}, {{ pick[2 + e % 2] }}
          - use: single_steps
            with: {steps: "range(unroll - unroll % 4, unroll)"}
          - for: {k: fours, j: tile_n, i: tile_m}
            use: dot4
            with: {c: "C[i, j]", a: "A[i // 4, k + i % 4]", b: "B[j // 4, k + j % 4]"}
      - use: lower_priority

  dot4:
    doc: Shift each byte to the bottom, then a dot product with three zero terms.
    when: has('dot4')
    steps:
      - use: single_steps
        with: {steps: unroll}
      - use: lower_priority

  extract:
    doc: Sign-extend each byte with one instruction, then multiply as 24-bit integers.
    steps:
      - for:
          X: [A, B]
          e: reversed(X.shape[0])
          k: unroll
        steps:
          - when: e % per_reg < 3
            asm: v_bfe_i32 {{ X[e, k] }}, {{ X[e // per_reg, k] }}, {{ 8 * (e % per_reg) }}, 8
          - when: e % per_reg == 3
            asm: v_ashrrev_i32 {{ X[e, k] }}, 24, {{ X[e // per_reg, k] }}
          - use: raise_priority
      - for: {k: unroll, j: tile_n, i: tile_m}
        asm: v_mad_i32_i24 {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }}, {{ C[i, j] }}
      - use: lower_priority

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
          - use: raise_priority
          - asm: v_ashrrev_i32 {{ X[e, k] }}, 24, {{ X[e, k] }}
      - for: {j: tile_n, i: tile_m, k: unroll}
        asm: v_mad_i32_i24 {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }}, {{ C[i, j] }}
      - use: lower_priority

cases:
  reference: {params: {tile_m: 2, tile_n: 2}}
  unrolled:  {params: {tile_m: 3, tile_n: 1, unroll: 2, vector_width: 2, buffer: 1}}
  extract:   {target: gfx900, pattern: best, params: {tile_m: 4, tile_n: 1}}
  dot4:      {pattern: best, params: {tile_m: 2, tile_n: 2}}
  transpose: {pattern: best, params: {tile_m: 4, tile_n: 2, unroll: 4}}
