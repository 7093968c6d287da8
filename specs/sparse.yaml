# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: |
  A tile of matrix instructions with a 2:4 sparse A.
  Of each four steps of k, A holds two, and Index says which: two bits for each, the lower step first.
extends: matrix_tile

params:
  type_a: {default: f16, choices: &inputs [f16, bf16, i8, u8, i4, u4, fp8, bf8]}
  type_b: {auto: type_a, choices: *inputs}
  type_c: {auto: "'i32' if type_a[0] in 'iu' else 'f32'", choices: [f32, f16, bf16, i32]}
  drain:  {default: false, doc: "End by waiting for the results, so that any code may follow"}

let:
  here: where(matrix_unit.sparse_products) if matrix_unit.has_sparse else []
  fitting: where(here, a=type_a, b=type_b, c=type_c, shape=shape)
  K: max(distinct(fitting, 'k'))
  name: where(fitting, k=K)[0].name
  op: name + ('_' + type_a + '_' + type_b if type_a in ['fp8', 'bf8'] else '')
  neg_lo: " neg_lo:[{{ type_a[0] == 'i' }},{{ type_b[0] == 'i' }},0]"
  signs: neg_lo if '_iu' in name else ''
  sets: 32 * groups / K   # steps whose indices share a register

  a_type: type_a
  b_type: type_b
  c_type: type_c
  c_bits: bits[type_c]
  k_groups: groups
  run_b: min(K / groups, 128 / bits[type_b])
  run_a: run_b if matrix_unit.sparse_runs_alike else K / groups
  run_c: matrix_unit.sum_runs[type_c]

require:
  - that: here and (target.lanes == 32 or target.generation == 9)
    message: tilegen knows no sparse instruction of {{ target.name }} with {{ target.lanes }} lanes
  - that: fitting
    message: >
      {{ target.name }} has no sparse {{ shape }} instruction for {{ type_a }} x {{ type_b }} into {{ type_c }}.
      As type_a, type_b, type_c and shape it has: {{ join(distinct(here, 'a', 'b', 'c', 'shape'), '; ', ' ', '/') }}
  - that: accumulators in matrix_unit.sums_in
    message: "{{ target.name }} needs accumulators = {{ join(matrix_unit.sums_in) }}"

notes:
  - "Instruction:  {{ op }}"
  - "{{ fp8_note if type_a in ['fp8', 'bf8'] else '' }}"

registers:
  A: {size: "K / 2 * bits[type_a] / (32 * groups)"}
  Index:
    file: v
    symbol: vgprValuMetadata_X{{ buffer }}_I{{ word }}
    shape: {m: tile_m, word: "ceil_div(unroll, sets)"}

computes:
  for: {m: tile_m, n: tile_n, step: unroll, i: M, j: M, four: K / 4, kept: 2, k: 4}
  formula: c += a * b * (x == k)
  values:
    a:
      lane: &lane i + M * (4 * four // run_a % groups)
      slot: (4 * four // (run_a * groups) * run_a + 4 * four % run_a) / 2 + kept
      copy: null
    b:
      lane: j + M * (4 * four // run_b % groups)
      slot: 4 * four // (run_b * groups) * run_b + 4 * four % run_b + k
      copy: null
    x:
      type: u2
      at: Index[m, step // sets]
      lane: *lane
      slot: (step % sets * K / groups + 4 * four // (run_a * groups) * run_a + 4 * four % run_a) / 2 + kept

patterns:
  tile:
    doc: The whole tile for each step, so that two instructions on one accumulator stand far apart.
    waits: auto
    steps:
      - {when: priority, asm: s_setprio 1}
      - for: {step: unroll, n: tile_n, m: tile_m}
        let: {which: " {{ matrix_unit.index_modifier }}:{{ step % sets }}"}
        asm: "{{ op }} {{ C[m, n] }}, {{ A[m, step] }}, {{ B[n, step] }}, {{ Index[m, step // sets] }}{{ which if step % sets else '' }}{{ signs }}"
      - {when: priority, asm: s_setprio 0}
      - drain: drain

cases:
  f16:     {params: {tile_n: 1, unroll: 2}}
  fp8_bf8: {target: gfx950, params: {type_a: fp8, type_b: bf8, shape: 32x32, tile_m: 1, drain: true}}
  i8_u8:   {target: gfx1200, params: {type_a: i8, type_b: u8, tile_m: 1, unroll: 2}}
