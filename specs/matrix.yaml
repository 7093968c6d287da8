# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: A tile of MFMA or WMMA instructions.
extends: matrix_dense

params:
  type_a:   {default: f16, choices: &inputs [f64, f32, xf32, f16, bf16, i8, u8, i4, u4, fp8, bf8]}
  type_b:   {auto: type_a, choices: *inputs}
  type_c:   {auto: "'i32' if type_a[0] in 'iu' else 'f64' if type_a == 'f64' else 'f32'", choices: [f64, f32, f16, i32]}
  prefetch: {default: false, doc: Read the other buffer from LDS between the instructions}
  steps_per_read: {default: 1, min: 1, doc: Steps of k that lie together in one element of A and B}
  drain:    {default: false, doc: "End by waiting for the results, so that any code may follow"}

let:
  # The deepest of the chip's instructions for these types
  instructions: matrix_unit.products
  here: where(instructions)
  fitting: where(here, a=type_a, b=type_b, c=type_c, shape=shape)
  K: max(distinct(fitting, 'k'))
  name: where(fitting, k=K)[0].name

  # How it is written. An fp8 name goes on with both types; on WMMA, neg_lo says which integers are signed.
  first: type_b if b_first else type_a
  second: type_a if b_first else type_b
  is_fp8: type_a in ['fp8', 'bf8']
  op: name + '_' + first + '_' + second if is_fp8 else name
  neg_lo: " neg_lo:[{{ first in ['i8', 'i4'] }},{{ second in ['i8', 'i4'] }},0]"
  signs: neg_lo if '_iu' in name else ''

  # Where its values lie, in the terms of matrix_tile. `tilegen show matrix --lanes` draws them.
  a_type: type_a
  b_type: type_b
  c_type: type_c
  doubled: matrix_unit.doubled   # each group of lanes holds all of k
  k_groups: 1 if doubled else groups
  c_bits: max(matrix_unit.least_sum_bits, bits[type_c])
  longest_run: matrix_unit.runs[type_a] if type_a in matrix_unit.runs else K
  run_a: min(K / k_groups, longest_run)
  run_b: run_a
  run_c: min(matrix_unit.sum_runs[type_c], M / groups)

require:
  - that: here
    message: "{{ target.name }} has no matrix instructions"
  - that: fitting
    message: >
      {{ target.name }} has no {{ shape }} instruction for {{ type_a }} x {{ type_b }} into {{ type_c }}.
      As type_a, type_b, type_c and shape it has: {{ join(distinct(here, 'a', 'b', 'c', 'shape'), '; ', ' ', '/') }}
  - that: accumulators in matrix_unit.sums_in
    message: "{{ target.name }} needs accumulators = {{ join(matrix_unit.sums_in) }}"

notes:
  - "Instruction:  {{ op }}"
  - "{{ fp8_note if is_fp8 else '' }}"

computes:
  for: {m: tile_m, n: tile_n, step: unroll, i: M, j: M, k: K * steps_per_read}

registers:
  A: {size: &size "steps_per_read * K * bits[a_type] / (32 * k_groups)"}
  B: {size: "steps_per_read * K * bits[b_type] / (32 * k_groups)"}
  NextA: &next
    file: v
    symbol: vgprValuA_X{{ buffer ^ 1 }}_I{{ step }}
    shape: {m: tile_m, step: unroll if prefetch else 0}
    size: *size
    clobbered: true
  NextB:
    <<: *next
    symbol: vgprValuB_X{{ buffer ^ 1 }}_I{{ step }}
    shape: {n: tile_n, step: unroll if prefetch else 0}
  FromA: {file: v, symbol: vgprLocalReadAddrA, size: 1 if prefetch else 0, doc: This lane's address in LDS}
  FromB: {file: v, symbol: vgprLocalReadAddrB, size: 1 if prefetch else 0, doc: This lane's address in LDS}

snippets:
  # In LDS the reads follow each other, each as wide as the wave.
  read_next:
    - let: {width: "min(A.size, 4)"}
      steps:
        - for:
            step: unroll
            X: [NextA, NextB]
            e: X.shape[0]
            r: range(0, X.size, width)
          let:
            offset: 4 * target.lanes * ((step * X.shape[0] + e) * X.size + r)
          asm: ds_read_b{{ 32 * width }} {{ X[e, step][r:r + width] }}, {{ FromA if X == NextA else FromB }} offset:{{ offset }}

patterns:
  tile:
    doc: The whole tile for each step, so that two instructions on one accumulator stand far apart.
    steps:
      - {when: priority, asm: s_setprio 1}
      - interleave:
          - for: {step: unroll, part: steps_per_read, n: tile_n, m: tile_m}
            let:
              size: A.size / steps_per_read
              a: A[m, step][part * size:(part + 1) * size] if steps_per_read > 1 else A[m, step]
              b: B[n, step][part * size:(part + 1) * size] if steps_per_read > 1 else B[n, step]
            asm: "{{ op }} {{ C[m, n] }}, {{ b if b_first else a }}, {{ a if b_first else b }}, {{ C[m, n] }}{{ signs }}"
            waits: auto
          - {when: prefetch, use: read_next}
      - {when: priority, asm: s_setprio 0}
      - drain: drain or (['lds'] if prefetch else [])

cases:
  f16:      {params: {unroll: 2}}
  f64:      {target: gfx90a, params: {type_a: f64, tile_n: 1, accumulators: vgpr}}
  fp8_bf8:  {params: {type_a: fp8, type_b: bf8, shape: 32x32, tile_m: 1}}
  i8_u8:    {target: gfx1100, params: {type_a: i8, type_b: u8, tile_m: 1}}
  two_steps: {params: {b_first: true, steps_per_read: 2, type_a: fp8, type_b: bf8, tile_n: 1, drain: true}}
  prefetch: {params: {prefetch: true, tile_m: 4}}
  prefetch_gfx1250: {target: gfx1250, params: {prefetch: true, type_a: bf16}}
  prefetch_gfx1200: {target: gfx1200, params: {prefetch: true, tile_n: 1}}
