# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
declares: {tables: [until_overlap, until_factor, until_read, until_write, until_store, until_c_is_free, inputs, variant]}
doc: |
  MFMA, for all CDNA chips. The wait states are those of LLVM 22's hazard recogniser;
  each chip's file gives its own, as `let` names on the row `mfma`.
extends: amd_matrix

tables:
  sum_runs: {f64: 1, f32: 4, i32: 4}
  sums_in: [agpr, vgpr]
  # A row that is tagged mfma, but is not `like` it, is taken as the slowest.
  until_overlap: 18
  until_factor: 20
  until_read: 20
  until_write: 20
  until_store: 20
  until_c_is_free: 15
  double: false
  inputs: other
  variant: 0   # tells apart the opcodes that share a mnemonic
  products:
    v_mfma_f32_16x16x4f32:       {a: f32,  b: f32,  c: f32, shape: 16x16, k: 4}
    v_mfma_f32_32x32x2f32:       {a: f32,  b: f32,  c: f32, shape: 32x32, k: 2}
    v_mfma_f32_16x16x16f16:      {a: f16,  b: f16,  c: f32, shape: 16x16, k: 16}
    v_mfma_f32_32x32x8f16:       {a: f16,  b: f16,  c: f32, shape: 32x32, k: 8}
    v_mfma_f32_16x16x8bf16:      {a: bf16, b: bf16, c: f32, shape: 16x16, k: 8}
    v_mfma_f32_32x32x4bf16:      {a: bf16, b: bf16, c: f32, shape: 32x32, k: 4}
    v_mfma_i32_16x16x16i8:       {a: i8,   b: i8,   c: i32, shape: 16x16, k: 16}
    v_mfma_i32_32x32x8i8:        {a: i8,   b: i8,   c: i32, shape: 32x32, k: 8}

instructions:
  mfma:
    like: matrix
    tags: {mfma: true}
    # Forms that do several small products at once have the same kind of name, and no row.
    when: M == N and type_d in sum_runs and D.size * 64 * 32 == M * N * bits[type_d]
  v_mfma_{type_d}_{M}x{N}x{K}{type}:              {like: one_type}
  v_mfma_{type_d}_{M}x{N}x{K}{type}_1k:           {like: one_type}
  v_mfma_{type_d}_{M}x{N}x{K}_{type}:             {like: one_type}
  v_mfma_{type_d}_{M}x{N}x{K}_{type}_{type_b}:    {like: mfma, let: {type_a: type}}
  one_type: {like: mfma, let: {type_a: type, type_b: type}}

hazards:
  vector_to_matrix:
    before: a matrix instruction reads a vector instruction's result
    first: {is: [valu], uses: [write], files: [v, a]}
    then: {is: [mfma], uses: [read, accumulate]}
    wait: 2
  exec_to_matrix:
    before: a matrix instruction follows a vector instruction that wrote EXEC
    first: {is: [valu], uses: [write], files: [exec]}
    then: {is: [mfma]}
    any_registers: true
    wait: 4
  result_to_other_sum:
    before: a matrix instruction adds to part of a matrix result
    first: {is: [mfma], uses: [write]}
    then: {is: [mfma], uses: [accumulate]}
    when: not same
    wait: until_overlap
  result_to_factor:
    before: a matrix result is a matrix instruction's A or B
    first: {is: [mfma], uses: [write]}
    then: {is: [mfma], uses: [read]}
    wait: until_factor
  result_to_vector:
    before: a vector instruction reads a matrix result
    first: {is: [mfma], uses: [write]}
    then: {is: [valu], uses: [read, accumulate]}
    wait: until_read
  result_overwritten:
    before: a matrix result is overwritten
    first: {is: [mfma], uses: [write]}
    then: {is: [valu, memory], uses: [write]}
    wait: until_write
  sum_overwritten:
    before: a matrix instruction's C is overwritten
    first: {is: [mfma], uses: [accumulate]}
    then: {is: [valu, memory], uses: [write]}
    wait: until_c_is_free
  result_to_memory:
    before: a matrix result is stored
    first: {is: [mfma], uses: [write]}
    then: {is: [memory], uses: [read]}
    wait: until_store
