# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
declares: {tables: [sparse_products, index_modifier, until_factor]}
doc: gfx1200's WMMA. For its hazards vector instructions count, and s_nop does not.
extends: amd_matrix

tables:
  products:
    v_wmma_f32_16x16x16_f16:     {a: f16,  b: f16,  c: f32, shape: 16x16, k: 16}
    v_wmma_f32_16x16x16_bf16:    {a: bf16, b: bf16, c: f32, shape: 16x16, k: 16}
    v_wmma_f16_16x16x16_f16:     {a: f16,  b: f16,  c: f16, shape: 16x16, k: 16}
    v_wmma_i32_16x16x16_iu8:     {a: [i8, u8], b: [i8, u8], c: i32, shape: 16x16, k: 16}
    v_wmma_i32_16x16x16_iu4:     {a: [i4, u4], b: [i4, u4], c: i32, shape: 16x16, k: 16}
    v_wmma_i32_16x16x32_iu4:     {a: [i4, u4], b: [i4, u4], c: i32, shape: 16x16, k: 32}
    v_wmma_f32_16x16x16:         {a: [fp8, bf8], b: [fp8, bf8], c: f32, shape: 16x16, k: 16}
  sparse_products:
    v_swmmac_f32_16x16x32_f16:   {a: f16,  b: f16,  c: f32, shape: 16x16, k: 32}
    v_swmmac_f32_16x16x32_bf16:  {a: bf16, b: bf16, c: f32, shape: 16x16, k: 32}
    v_swmmac_f16_16x16x32_f16:   {a: f16,  b: f16,  c: f16, shape: 16x16, k: 32}
    v_swmmac_bf16_16x16x32_bf16: {a: bf16, b: bf16, c: bf16, shape: 16x16, k: 32}
    v_swmmac_i32_16x16x32_iu8:   {a: [i8, u8], b: [i8, u8], c: i32, shape: 16x16, k: 32}
    v_swmmac_i32_16x16x32_iu4:   {a: [i4, u4], b: [i4, u4], c: i32, shape: 16x16, k: 32}
    v_swmmac_i32_16x16x64_iu4:   {a: [i4, u4], b: [i4, u4], c: i32, shape: 16x16, k: 64}
    v_swmmac_f32_16x16x32:       {a: [fp8, bf8], b: [fp8, bf8], c: f32, shape: 16x16, k: 32}
  has_sparse: true
  index_modifier: index_key
  runs: {f16: 4, bf16: 4}
  sum_order: {4: [0, 2, 1, 3]}
  sum_runs: {f32: 8, i32: 8, f16: 8, bf16: 8}
  until_factor: 1   # for a row that is tagged wmma, but is not `like` it

instructions:
  wmma:
    like: matrix
    tags: {wmma: true}
    when: M == N and type_d in sum_runs
    let:
      until_factor: 1
  v_wmma_{type_d}_{M}x{N}x{K}_iu{width}:
    like: wmma
    modifiers: {neg_lo: [0, 0, 0], type: integer}
    let:
      type_a: "{{ 'ui'[neg_lo[0]] }}{{ width }}"
      type_b: "{{ 'ui'[neg_lo[1]] }}{{ width }}"
  v_wmma_{type_d}_{M}x{N}x{K}_{type}:          {like: wmma, let: {type_a: type, type_b: type}}
  v_wmma_{type_d}_{M}x{N}x{K}_{type}_{type_b}: {like: wmma, let: {type_a: type}}

  swmmac:
    when: has_sparse and target.lanes == 32
    modifiers: {index_key: 0}
    let: {index_set: index_key}
  v_swmmac_{type_d}_{M}x{N}x{K}_iu{width}:       {like: ["v_wmma_{type_d}_{M}x{N}x{K}_iu{width}", sparse, swmmac]}
  v_swmmac_{type_d}_{M}x{N}x{K}_{type}:          {like: ["v_wmma_{type_d}_{M}x{N}x{K}_{type}", sparse, swmmac]}
  v_swmmac_{type_d}_{M}x{N}x{K}_{type}_{type_b}: {like: ["v_wmma_{type_d}_{M}x{N}x{K}_{type}_{type_b}", sparse, swmmac]}

hazards:
  result_to_factor:
    before: a matrix result is a matrix instruction's A or B
    first: {is: [wmma], uses: [write]}
    then: {is: [wmma], uses: [read]}
    wait: until_factor
    counts: [valu, wmma]
    padding: {insert: v_nop}
