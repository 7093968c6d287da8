# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: "What every vector block shares: C[i, j] += A[i, k] * B[j, k], in Tensile's registers."
target: gfx90a

params:
  tile_m:   {default: 4, min: 1, doc: Rows of C that one thread holds}
  tile_n:   {default: 4, min: 1, doc: Columns of C that one thread holds}
  unroll:   {default: 1, min: 1, doc: Steps along k in one block}
  buffer:   {default: 0, min: 0, doc: Which prefetch buffer holds A and B}
  priority: {default: true, doc: Raise the wave's priority during the block}

registers:
  C:
    file: v
    symbol: vgprValuC
    shape: {i: tile_m, j: tile_n}
  A:
    file: v
    symbol: vgprValuA_X{{ buffer }}_I{{ k }}
    shape: {i: tile_m, k: unroll}
  B:
    file: v
    symbol: vgprValuB_X{{ buffer }}_I{{ k }}
    shape: {j: tile_n, k: unroll}

computes:
  for: {i: tile_m, j: tile_n, k: unroll}
  formula: c += a * b

snippets:
  raise_priority:
    - {when: priority, once: true, asm: s_setprio 1}
  lower_priority:
    - {when: priority, asm: s_setprio 0}

  # `op` on (i, j) beside (i ^ 1, j ^ 1): the two differ in every register's bank, at any base.
  dual_issue:
    - for:
        k: unroll
        j: range(0, tile_n, 2)
        i: tile_m
      steps:
        - asm: |
            {{ op }} {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }} :: {{ op }} {{ C[i ^ 1, j + 1] }}, {{ A[i ^ 1, k] }}, {{ B[j + 1, k] }}
        - use: raise_priority
