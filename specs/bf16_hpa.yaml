# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: bfloat16 inputs, two a register, widened in place and accumulated in single precision.
extends: f32

require:
  - that: even_tile
    message: A and B hold two elements a register, so the tile must be even, not {{ tile_m }} x {{ tile_n }}

registers:
  A: {clobbered: true}
  B: {clobbered: true}

computes:
  values:
    a: {type: bf16, at: "A[i // 2, k]", slot: i % 2}
    b: {type: bf16, at: "B[j // 2, k]", slot: j % 2}

snippets:
  # Last element first, so that no packed half is lost.
  widen:
    - for:
        X: [A, B]
        k: unroll
        e: reversed(X.shape[0])
      steps:
        - when: e % 2 == 1
          asm: v_and_b32 {{ X[e, k] }}, 0xffff0000, {{ X[e // 2, k] }}
        - when: e % 2 == 0
          asm: v_lshlrev_b32 {{ X[e, k] }}, 16, {{ X[e // 2, k] }}
        - use: raise_priority

cases:
  packed: {params: {unroll: 1}}
  odd: null
  plain: {target: gfx906, params: {tile_m: 2, tile_n: 2}}
