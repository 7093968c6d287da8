# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
declares: {tables: [index_modifier, sparse_products]}
doc: gfx942's instructions and wait states, and its FNUZ kinds of fp8.
extends: amd_cdna2

types:
  fp8: {dtype: float8_e4m3fnuz}
  bf8: {dtype: float8_e5m2fnuz}

tables:
  until_data_is_free: 2
  products:
    v_mfma_f64_16x16x4_f64:      {a: f64,  b: f64,  c: f64, shape: 16x16, k: 4}
    v_mfma_f32_16x16x4_f32:      {a: f32,  b: f32,  c: f32, shape: 16x16, k: 4}
    v_mfma_f32_32x32x2_f32:      {a: f32,  b: f32,  c: f32, shape: 32x32, k: 2}
    v_mfma_f32_16x16x8_xf32:     {a: xf32, b: xf32, c: f32, shape: 16x16, k: 8}
    v_mfma_f32_32x32x4_xf32:     {a: xf32, b: xf32, c: f32, shape: 32x32, k: 4}
    v_mfma_f32_16x16x16_f16:     {a: f16,  b: f16,  c: f32, shape: 16x16, k: 16}
    v_mfma_f32_32x32x8_f16:      {a: f16,  b: f16,  c: f32, shape: 32x32, k: 8}
    v_mfma_f32_16x16x16_bf16:    {a: bf16, b: bf16, c: f32, shape: 16x16, k: 16}
    v_mfma_f32_32x32x8_bf16:     {a: bf16, b: bf16, c: f32, shape: 32x32, k: 8}
    v_mfma_i32_16x16x32_i8:      {a: i8,   b: i8,   c: i32, shape: 16x16, k: 32}
    v_mfma_i32_32x32x16_i8:      {a: i8,   b: i8,   c: i32, shape: 32x32, k: 16}
    v_mfma_f32_16x16x32:         {a: [fp8, bf8], b: [fp8, bf8], c: f32, shape: 16x16, k: 32}
    v_mfma_f32_32x32x16:         {a: [fp8, bf8], b: [fp8, bf8], c: f32, shape: 32x32, k: 16}
    # gfx90a's are respelled above, or gone.
    v_mfma_f64_16x16x4f64: null
    v_mfma_f32_16x16x4f32: null
    v_mfma_f32_32x32x2f32: null
    v_mfma_f32_16x16x16f16: null
    v_mfma_f32_32x32x8f16: null
    v_mfma_f32_16x16x8bf16: null
    v_mfma_f32_32x32x4bf16: null
    v_mfma_f32_16x16x16bf16_1k: null
    v_mfma_f32_32x32x8bf16_1k: null
    v_mfma_i32_16x16x16i8: null
    v_mfma_i32_32x32x8i8: null
  has_sparse: true
  sparse_runs_alike: false
  index_modifier: abid
  sparse_products:
    v_smfmac_f32_16x16x32_f16:   {a: f16,  b: f16,  c: f32, shape: 16x16, k: 32}
    v_smfmac_f32_32x32x16_f16:   {a: f16,  b: f16,  c: f32, shape: 32x32, k: 16}
    v_smfmac_f32_16x16x32_bf16:  {a: bf16, b: bf16, c: f32, shape: 16x16, k: 32}
    v_smfmac_f32_32x32x16_bf16:  {a: bf16, b: bf16, c: f32, shape: 32x32, k: 16}
    v_smfmac_i32_16x16x64_i8:    {a: i8,   b: i8,   c: i32, shape: 16x16, k: 64}
    v_smfmac_i32_32x32x32_i8:    {a: i8,   b: i8,   c: i32, shape: 32x32, k: 32}
    v_smfmac_f32_16x16x64:       {a: [fp8, bf8], b: [fp8, bf8], c: f32, shape: 16x16, k: 64}
    v_smfmac_f32_32x32x32:       {a: [fp8, bf8], b: [fp8, bf8], c: f32, shape: 32x32, k: 32}

instructions:
  mfma:
    let:
      passes: M / 2 if type in ['f32', 'f64'] else M / 4
      inputs: type if type in ['f32', 'f64'] else 'other'
      until_overlap: passes + (type != 'f32')
      until_factor: passes + 2 + (type != 'f32')
      until_c_is_free: 0 if type in ['f32', 'f64'] else passes - 1

  smfmac:
    modifiers: {cbsz: 0, abid: 0}
    let: {index_set: "0 if cbsz else abid % (32 * groups / K)"}
  v_smfmac_{type_d}_{M}x{N}x{K}_{type}:          {like: [one_type, sparse, smfmac]}
  v_smfmac_{type_d}_{M}x{N}x{K}_{type}_{type_b}: {like: ["v_mfma_{type_d}_{M}x{N}x{K}_{type}_{type_b}", sparse, smfmac]}

hazards:
  result_to_other_sum:
    when: >
      (not same or first.mnemonic != then.mnemonic or first.variant != then.variant)
      and (first.inputs == 'other' or then.inputs != 'other')
    wait: until_overlap
  vector_past_double_to_memory: null
  transcendental_to_vector:
    before: a vector instruction reads a transcendental result
    first: {is: [trans], uses: [write]}
    then: {is: [valu], is_not: [trans], uses: [read, accumulate]}
    wait: 1
  sgpr_to_vector:
    before: a vector instruction reads an SGPR that another wrote
    first: {is: [valu], uses: [write], files: [s, vcc, exec, m0, ttmp]}
    then: {is: [valu], uses: [read], operands: [A, B, C]}
    wait: 2
  vector_to_lane_read:
    before: one lane of a vector instruction's result is read
    first: {is: [valu], uses: [write], files: [v]}
    then: {is: [one_lane], operands: [A]}
    wait: 1
  exec_to_one_lane:
    before: one lane is read or written, after a vector instruction wrote EXEC
    first: {is: [valu], uses: [write], files: [exec]}
    then: {is: [one_lane, permlane]}
    any_registers: true
    wait: 4
  packed_to_vector:
    before: a vector instruction uses a packed result
    first: {is: [valu], uses: [write], files: [v]}
    then: {is: [valu, mfma]}
    wait: 1 if late else 0
