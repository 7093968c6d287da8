# yaml-language-server: $schema=../schema/block.schema.json
version: 1
kind: block
doc: A tile of MFMA or WMMA instructions.
extends: matrix_tile

params:
  type_a:   {default: f16, choices: &inputs [f64, f32, xf32, f16, bf16, i8, u8, i4, u4, fp8, bf8]}
  type_b:   {auto: type_a, choices: *inputs}
  type_c:   {auto: "'i32' if type_a[0] in 'iu' else 'f64' if type_a == 'f64' else 'f32'", choices: [f64, f32, f16, i32]}
  prefetch: {default: false, doc: Read the other buffer from LDS between the instructions}

tables:
  instructions:
    v_mfma_f64_16x16x4f64:         {a: f64,  b: f64,  c: f64, shape: 16x16, k: 4,  on: [gfx90a]}
    v_mfma_f32_16x16x4f32:         {a: f32,  b: f32,  c: f32, shape: 16x16, k: 4,  on: [gfx908, gfx90a]}
    v_mfma_f32_32x32x2f32:         {a: f32,  b: f32,  c: f32, shape: 32x32, k: 2,  on: [gfx908, gfx90a]}
    v_mfma_f32_16x16x16f16:        {a: f16,  b: f16,  c: f32, shape: 16x16, k: 16, on: [gfx908, gfx90a]}
    v_mfma_f32_32x32x8f16:         {a: f16,  b: f16,  c: f32, shape: 32x32, k: 8,  on: [gfx908, gfx90a]}
    v_mfma_f32_16x16x8bf16:        {a: bf16, b: bf16, c: f32, shape: 16x16, k: 8,  on: [gfx908, gfx90a]}
    v_mfma_f32_32x32x4bf16:        {a: bf16, b: bf16, c: f32, shape: 32x32, k: 4,  on: [gfx908, gfx90a]}
    v_mfma_f32_16x16x16bf16_1k:    {a: bf16, b: bf16, c: f32, shape: 16x16, k: 16, on: [gfx90a]}
    v_mfma_f32_32x32x8bf16_1k:     {a: bf16, b: bf16, c: f32, shape: 32x32, k: 8,  on: [gfx90a]}
    v_mfma_i32_16x16x16i8:         {a: i8,   b: i8,   c: i32, shape: 16x16, k: 16, on: [gfx908, gfx90a]}
    v_mfma_i32_32x32x8i8:          {a: i8,   b: i8,   c: i32, shape: 32x32, k: 8,  on: [gfx908, gfx90a]}

    v_mfma_f64_16x16x4_f64:        {a: f64,  b: f64,  c: f64, shape: 16x16, k: 4,  on: [gfx942, gfx950]}
    v_mfma_f32_16x16x4_f32:        {a: f32,  b: f32,  c: f32, shape: 16x16, k: 4,  on: [gfx942, gfx950]}
    v_mfma_f32_32x32x2_f32:        {a: f32,  b: f32,  c: f32, shape: 32x32, k: 2,  on: [gfx942, gfx950]}
    v_mfma_f32_16x16x8_xf32:       {a: xf32, b: xf32, c: f32, shape: 16x16, k: 8,  on: [gfx942]}
    v_mfma_f32_32x32x4_xf32:       {a: xf32, b: xf32, c: f32, shape: 32x32, k: 4,  on: [gfx942]}
    v_mfma_f32_16x16x16_f16:       {a: f16,  b: f16,  c: f32, shape: 16x16, k: 16, on: [gfx942, gfx950]}
    v_mfma_f32_32x32x8_f16:        {a: f16,  b: f16,  c: f32, shape: 32x32, k: 8,  on: [gfx942, gfx950]}
    v_mfma_f32_16x16x16_bf16:      {a: bf16, b: bf16, c: f32, shape: 16x16, k: 16, on: [gfx942, gfx950]}
    v_mfma_f32_32x32x8_bf16:       {a: bf16, b: bf16, c: f32, shape: 32x32, k: 8,  on: [gfx942, gfx950]}
    v_mfma_i32_16x16x32_i8:        {a: i8,   b: i8,   c: i32, shape: 16x16, k: 32, on: [gfx942, gfx950]}
    v_mfma_i32_32x32x16_i8:        {a: i8,   b: i8,   c: i32, shape: 32x32, k: 16, on: [gfx942, gfx950]}
    v_mfma_f32_16x16x32:           {a: &f8 [fp8, bf8], b: *f8, c: f32, shape: 16x16, k: 32, on: [gfx942, gfx950]}
    v_mfma_f32_32x32x16:           {a: *f8,  b: *f8,  c: f32, shape: 32x32, k: 16, on: [gfx942, gfx950]}
    v_mfma_f32_16x16x32_f16:       {a: f16,  b: f16,  c: f32, shape: 16x16, k: 32, on: [gfx950]}
    v_mfma_f32_32x32x16_f16:       {a: f16,  b: f16,  c: f32, shape: 32x32, k: 16, on: [gfx950]}
    v_mfma_f32_16x16x32_bf16:      {a: bf16, b: bf16, c: f32, shape: 16x16, k: 32, on: [gfx950]}
    v_mfma_f32_32x32x16_bf16:      {a: bf16, b: bf16, c: f32, shape: 32x32, k: 16, on: [gfx950]}
    v_mfma_i32_16x16x64_i8:        {a: i8,   b: i8,   c: i32, shape: 16x16, k: 64, on: [gfx950]}
    v_mfma_i32_32x32x32_i8:        {a: i8,   b: i8,   c: i32, shape: 32x32, k: 32, on: [gfx950]}

    v_wmma_f32_16x16x16_f16:       {a: f16,  b: f16,  c: f32, shape: 16x16, k: 16, on: [gfx1100, gfx1200]}
    v_wmma_f32_16x16x16_bf16:      {a: bf16, b: bf16, c: f32, shape: 16x16, k: 16, on: [gfx1100, gfx1200]}
    v_wmma_f16_16x16x16_f16:       {a: f16,  b: f16,  c: f16, shape: 16x16, k: 16, on: [gfx1100, gfx1200]}
    v_wmma_i32_16x16x16_iu8:       {a: &iu8 [i8, u8], b: *iu8, c: i32, shape: 16x16, k: 16, on: [gfx1100, gfx1200]}
    v_wmma_i32_16x16x16_iu4:       {a: &iu4 [i4, u4], b: *iu4, c: i32, shape: 16x16, k: 16, on: [gfx1100, gfx1200]}
    v_wmma_i32_16x16x32_iu4:       {a: *iu4, b: *iu4, c: i32, shape: 16x16, k: 32, on: [gfx1200]}
    v_wmma_f32_16x16x16:           {a: *f8,  b: *f8,  c: f32, shape: 16x16, k: 16, on: [gfx1200]}

    v_wmma_f32_16x16x4_f32:        {a: f32,  b: f32,  c: f32, shape: 16x16, k: 4,   on: [gfx1250]}
    v_wmma_f32_16x16x32_f16:       {a: f16,  b: f16,  c: f32, shape: 16x16, k: 32,  on: [gfx1250]}
    v_wmma_f32_16x16x32_bf16:      {a: bf16, b: bf16, c: f32, shape: 16x16, k: 32,  on: [gfx1250]}
    v_wmma_f16_16x16x32_f16:       {a: f16,  b: f16,  c: f16, shape: 16x16, k: 32,  on: [gfx1250]}
    v_wmma_i32_16x16x64_iu8:       {a: *iu8, b: *iu8, c: i32, shape: 16x16, k: 64,  on: [gfx1250]}
    v_wmma_f32_16x16x64:           {a: *f8,  b: *f8,  c: f32, shape: 16x16, k: 64,  on: [gfx1250]}
    v_wmma_f32_16x16x128:          {a: *f8,  b: *f8,  c: f32, shape: 16x16, k: 128, on: [gfx1250]}

let:
  here: where(instructions, on=target.matrix)
  fitting: where(here, a=type_a, b=type_b, c=type_c, shape=shape)
  K: max(distinct(fitting, 'k'))
  # An fp8 row's name goes on with both types. On WMMA, neg_lo says which integers are signed.
  name: where(fitting, k=K)[0].name
  op: name + ('_' + type_a + '_' + type_b if type_a in ['fp8', 'bf8'] else '')
  neg_lo: " neg_lo:[{{ type_a[0] == 'i' }},{{ type_b[0] == 'i' }},0]"
  signs: neg_lo if '_iu' in name else ''

  a_type: type_a
  b_type: type_b
  c_type: type_c
  doubled: target.matrix == 'gfx1100'   # each half of the wave holds all of A and B
  k_groups: 1 if doubled else groups
  c_bits: max(32, bits[type_c]) if doubled else bits[type_c]
  run_a: >
    4 if target.matrix == 'gfx1200' and bits[type_a] == 16
    else min(K / k_groups, 128 / bits[type_a]) if target.matrix == 'gfx1250' else K / k_groups
  run_b: run_a
  run_c: 1 if doubled or type_c == 'f64' else 8 if 'wmma' in name else 4

require:
  - that: here
    message: "{{ target.name }} has no matrix instructions. gfx908 to gfx950 have, and so do gfx1100 and later"
  - that: fitting
    message: >
      {{ target.name }} has no {{ shape }} instruction for {{ type_a }} x {{ type_b }} into {{ type_c }}.
      As type_a, type_b, type_c and shape it has: {{ join(distinct(here, 'a', 'b', 'c', 'shape'), '; ', ' ', '/') }}
  - that: accumulators == 'agpr' or target.matrix != 'gfx908'
    message: gfx908 needs its accumulators in AGPRs
  - that: accumulators == 'vgpr' or 'a' in target.files
    message: "{{ target.name }} has no AGPRs"

notes:
  - "Instruction:  {{ op }}"

registers:
  NextA: &next
    file: v
    symbol: vgprValuA_X{{ buffer ^ 1 }}_I{{ step }}
    shape: {m: tile_m, step: unroll if prefetch else 0}
    size: K * bits[a_type] / (32 * k_groups)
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
          - for: {step: unroll, n: tile_n, m: tile_m}
            asm: "{{ op }} {{ C[m, n] }}, {{ A[m, step] }}, {{ B[n, step] }}, {{ C[m, n] }}{{ signs }}"
          - {when: prefetch, use: read_next}
      - {when: priority, asm: s_setprio 0}
      - {when: prefetch, use: wait_for_lds}

cases:
  f16:      {params: {unroll: 2}}
  f64:      {target: gfx90a, params: {type_a: f64, tile_n: 1, accumulators: vgpr}}
  fp8_bf8:  {params: {type_a: fp8, type_b: bf8, shape: 32x32, tile_m: 1}}
  i8_u8:    {target: gfx1100, params: {type_a: i8, type_b: u8, tile_m: 1}}
  prefetch: {params: {prefetch: true, tile_m: 4}}
  prefetch_gfx1250: {target: gfx1250, params: {prefetch: true, type_a: bf16}}
