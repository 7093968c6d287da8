# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
declares: {tables: [formats, legal_scales, scale_rule]}
doc: gfx950's further instructions and wait states, and its mixed 8-, 6- and 4-bit formats.
extends: amd_cdna3

types:
  fp8: {dtype: float8_e4m3fn}
  bf8: {dtype: float8_e5m2}

tables:
  products:
    v_mfma_f32_16x16x32_f16:     {a: f16,  b: f16,  c: f32, shape: 16x16, k: 32}
    v_mfma_f32_32x32x16_f16:     {a: f16,  b: f16,  c: f32, shape: 32x32, k: 16}
    v_mfma_f32_16x16x32_bf16:    {a: bf16, b: bf16, c: f32, shape: 16x16, k: 32}
    v_mfma_f32_32x32x16_bf16:    {a: bf16, b: bf16, c: f32, shape: 32x32, k: 16}
    v_mfma_i32_16x16x64_i8:      {a: i8,   b: i8,   c: i32, shape: 16x16, k: 64}
    v_mfma_i32_32x32x32_i8:      {a: i8,   b: i8,   c: i32, shape: 32x32, k: 32}
    v_mfma_f32_16x16x8_xf32: null
    v_mfma_f32_32x32x4_xf32: null
  sparse_products:
    v_smfmac_f32_16x16x64_f16:   {a: f16,  b: f16,  c: f32, shape: 16x16, k: 64}
    v_smfmac_f32_32x32x32_f16:   {a: f16,  b: f16,  c: f32, shape: 32x32, k: 32}
    v_smfmac_f32_16x16x64_bf16:  {a: bf16, b: bf16, c: f32, shape: 16x16, k: 64}
    v_smfmac_f32_32x32x32_bf16:  {a: bf16, b: bf16, c: f32, shape: 32x32, k: 32}
    v_smfmac_i32_16x16x128_i8:   {a: i8,   b: i8,   c: i32, shape: 16x16, k: 128}
    v_smfmac_i32_32x32x64_i8:    {a: i8,   b: i8,   c: i32, shape: 32x32, k: 64}
    v_smfmac_f32_16x16x128:      {a: [fp8, bf8], b: [fp8, bf8], c: f32, shape: 16x16, k: 128}
    v_smfmac_f32_32x32x64:       {a: [fp8, bf8], b: [fp8, bf8], c: f32, shape: 32x32, k: 64}
  runs: {fp8: 16, bf8: 16, fp6: 32, bf6: 32, fp4: 32}
  formats: [fp8, bf8, fp6, bf6, fp4]   # by cbsz and blgp
  legal_scales:
    - {a: &any [fp8, bf8, fp6, bf6, fp4], b: *any, scale_a: e8m0, scale_b: e8m0, block: 32}
  scale_rule: it has only e8m0 scales, one for 32 steps of k

instructions:
  mfma:
    caveat: gfx950's lane layouts come from reading AMD's rocjitsu emulator; no outside tool has confirmed them
    let:
      until_overlap: 17 if double else passes + 2 * (type != 'f32')
      until_factor: 19 if double else passes + 2 + 2 * (type != 'f32')
      until_write: 11 if double else until_factor

  v_mfma_{type_d}_{M}x{N}x{K}_f8f6f4:
    like: mfma
    modifiers: {cbsz: 0, blgp: 0, type: f8f6f4}
    let:
      type_a: formats[min(cbsz, 4)]
      type_b: formats[min(blgp, 4)]
      run_a: runs[formats[min(cbsz, 4)]]
      run_b: runs[formats[min(blgp, 4)]]
      passes: M / 2 if min(cbsz, blgp) < 2 else M / 4
      variant: [cbsz // 2, blgp // 2]
    require:
      - that: max(cbsz, blgp) <= 4
        message: cbsz and blgp name a format, 0 to 4

  # op_sel is bit 0 of the number of the scale's byte, and op_sel_hi bit 1.
  v_mfma_scale_{type_d}_{M}x{N}x{K}_f8f6f4:
    like: v_mfma_{type_d}_{M}x{N}x{K}_f8f6f4
    operands: [D, A, B, C, SA, SB]
    modifiers: {op_sel: [0, 0, 0], op_sel_hi: [0, 0, 0]}
    formula: d += a * sa * b * sb
    values:
      sa: {type: e8m0, lane: i + M * (k // 32), slot: "op_sel[0] + 2 * op_sel_hi[0]"}
      sb: {type: e8m0, lane: j + N * (k // 32), slot: "op_sel[1] + 2 * op_sel_hi[1]"}

hazards:
  vector_to_permlane:
    before: lanes of a vector instruction's result are swapped
    first: {is: [valu], uses: [write], files: [v]}
    then: {is: [permlane], uses: [read]}
    wait: 2

# docs/evidence.md gives the sources.
banks:
  count: 32 if writes or size == 12 else 64
  phase: >
    lane // (8 if size == 12 else 128 // max(size, 4)) if writes
    else lane // 32 * 4 + (lane // 4 % 4 ^ lane // 16 % 2) if size == 12
    else lane // 32 * 2 + (lane // 4 ^ lane // 8 ^ lane // 16) % 2 if size == 16
    else lane // (256 // max(size, 4))
