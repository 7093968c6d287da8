# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: |
  What the matrix blocks share: tile_m x tile_n instructions of M x M x K, for `unroll` steps.
  A child gives, by `let`: K; a_type, b_type and c_type; c_bits, the room that an element of C
  takes; k_groups, the lanes that share a row of A; and run_a, run_b and run_c, the steps of k
  (for C, the rows) that lie together in one lane.
target: gfx942

params:
  shape:        {default: 16x16, choices: [16x16, 32x32], doc: Rows and columns of one instruction}
  tile_m:       {default: 2, min: 1, doc: Instructions along the rows of C}
  tile_n:       {default: 2, min: 1, doc: Instructions along the columns of C}
  unroll:       {default: 1, min: 1, doc: Instructions along k}
  buffer:       {default: 0, min: 0, doc: Which prefetch buffer holds A and B}
  priority:     {default: true, doc: Raise the wave's priority during the block}
  accumulators: {choices: [agpr, vgpr], auto: ('agpr' if 'a' in target.files else 'vgpr'), doc: Where C lies}

let:
  matrix_unit: target.isa.matrix   # the chip's instructions, and how its lanes lie
  bits: target.isa.numbers.bits
  M: 16 if shape == '16x16' else 32
  groups: target.lanes // M   # lanes that hold one row
  order: matrix_unit.sum_order[groups] if groups > 1 else [0]   # in which they take C's runs
  fp8_kind: "'FNUZ' if 'fp8' in matrix_unit.dtypes and 'fnuz' in matrix_unit.dtypes.fp8 else 'OCP'"
  fp8_note: "fp8 and bf8:  the {{ fp8_kind }} kinds"

registers:
  C:
    file: "{{ accumulators[0] }}"
    symbol: "{{ accumulators }}ValuC"
    shape: {m: tile_m, n: tile_n}
    size: M * M * c_bits / (32 * target.lanes)
  A:
    file: v
    symbol: vgprValuA_X{{ buffer }}_I{{ step }}
    shape: {m: tile_m, step: unroll}
    size: K * bits[a_type] / (32 * k_groups)
  B:
    file: v
    symbol: vgprValuB_X{{ buffer }}_I{{ step }}
    shape: {n: tile_n, step: unroll}
    size: K * bits[b_type] / (32 * k_groups)

computes:
  for: {m: tile_m, n: tile_n, step: unroll, i: M, j: M, k: K}
  formula: c += a * b
  values:
    a:
      type: "{{ a_type }}"
      at: A[m, step]
      lane: i + M * (k // run_a % k_groups)
      slot: k // (run_a * k_groups) * run_a + k % run_a
      copy: range(M * k_groups, target.lanes, M)
    b:
      type: "{{ b_type }}"
      at: B[n, step]
      lane: j + M * (k // run_b % k_groups)
      slot: k // (run_b * k_groups) * run_b + k % run_b
      copy: range(M * k_groups, target.lanes, M)
    c:
      type: "{{ c_type }}"
      at: C[m, n]
      lane: j + M * order[i // run_c % groups]
      slot: (i // (run_c * groups) * run_c + i % run_c) * c_bits / bits[c_type]
