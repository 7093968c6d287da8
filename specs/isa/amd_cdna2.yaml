# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
declares: {tables: [passes]}
doc: gfx90a's further instructions, and its wait states.
extends: amd_mfma

tables:
  passes: 16
  products:
    v_mfma_f64_16x16x4f64:       {a: f64,  b: f64,  c: f64, shape: 16x16, k: 4}
    v_mfma_f32_16x16x16bf16_1k:  {a: bf16, b: bf16, c: f32, shape: 16x16, k: 16}
    v_mfma_f32_32x32x8bf16_1k:   {a: bf16, b: bf16, c: f32, shape: 32x32, k: 8}

instructions:
  mfma:
    let:
      passes: M / 2
      double: type_d == 'f64'
      until_overlap: passes + double
      until_factor: passes + 3
      until_read: until_factor
      until_write: until_factor
      until_store: 18 if double else until_factor
      until_c_is_free: 0 if double else passes - 1
    tags: {mfma64: double}

hazards:
  result_to_other_sum:
    wait: passes + 1 if not then or then.double else 0 if double else until_overlap
  vector_past_double_to_memory:
    before: a vector instruction's result is stored, with an f64 matrix instruction between
    first: {is: [valu], uses: [write], files: [v, a]}
    via: [mfma64]
    then: {is: [memory], uses: [read]}
    wait: 2
  dot_to_other:
    before: another opcode uses a dot product's result
    first: {is: [dot], uses: [write]}
    then: {is: [valu, memory]}
    when: first.mnemonic != then.mnemonic
    wait: 3
  dot_to_factor:
    before: a dot product's result is a dot product's A or B
    first: {is: [dot], uses: [write]}
    then: {is: [dot], uses: [read]}
    wait: 3
  double_to_fma:
    before: any f64 FMA follows an f64 matrix instruction
    first: {is: [mfma], uses: [write]}
    then: {is: [fma64], uses: [write]}
    any_registers: true
    wait: 2 if double else 0

# AMD's description, second-hand. 16-byte reads pair lanes 0-3 with 20-23, 4-7 with 16-19, and so on.
banks: {count: 32}
