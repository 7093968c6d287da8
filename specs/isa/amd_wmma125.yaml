# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
declares: {tables: [formats, scales, scale_rows, legal_scales, scale_rule]}
doc: gfx1250's WMMA, with its mixed 8-, 6- and 4-bit formats.
extends: amd_wmma12

tables:
  products:
    v_wmma_f32_16x16x4_f32:      {a: f32,  b: f32,  c: f32, shape: 16x16, k: 4}
    v_wmma_f32_16x16x32_f16:     {a: f16,  b: f16,  c: f32, shape: 16x16, k: 32}
    v_wmma_f32_16x16x32_bf16:    {a: bf16, b: bf16, c: f32, shape: 16x16, k: 32}
    v_wmma_f16_16x16x32_f16:     {a: f16,  b: f16,  c: f16, shape: 16x16, k: 32}
    v_wmma_i32_16x16x64_iu8:     {a: [i8, u8], b: [i8, u8], c: i32, shape: 16x16, k: 64}
    v_wmma_f32_16x16x64:         {a: [fp8, bf8], b: [fp8, bf8], c: f32, shape: 16x16, k: 64}
    v_wmma_f32_16x16x128:        {a: [fp8, bf8], b: [fp8, bf8], c: f32, shape: 16x16, k: 128}
    # gfx1200's are gone.
    v_wmma_f32_16x16x16_f16: null
    v_wmma_f32_16x16x16_bf16: null
    v_wmma_f16_16x16x16_f16: null
    v_wmma_i32_16x16x16_iu8: null
    v_wmma_i32_16x16x16_iu4: null
    v_wmma_i32_16x16x32_iu4: null
    v_wmma_f32_16x16x16: null
  has_sparse: false   # it has others, which have no rows yet
  runs: {f32: 2, f16: 8, bf16: 8, fp8: 16, bf8: 16, integer: 16, i8: 16, u8: 16, fp6: 32, bf6: 32, fp4: 32}
  until_factor: 9
  formats: {MATRIX_FMT_FP8: fp8, MATRIX_FMT_BF8: bf8, MATRIX_FMT_FP6: fp6, MATRIX_FMT_BF6: bf6, MATRIX_FMT_FP4: fp4}
  scales: {MATRIX_SCALE_FMT_E8: e8m0, MATRIX_SCALE_FMT_E5M3: e5m3, MATRIX_SCALE_FMT_E4M3: e4m3}
  scale_rows: {MATRIX_SCALE_ROW0: 0, MATRIX_SCALE_ROW1: 16}
  # The assembler takes all 225 combinations of formats and scales; these are the 43 legal ones.
  legal_scales:
    - {a: &any [fp8, bf8, fp6, bf6, fp4], b: *any, scale_a: e8m0, scale_b: e8m0, block: &blocks [16, 32]}
    - {a: fp4, b: &wide [fp8, bf8, fp6, bf6], scale_a: [e5m3, e4m3], scale_b: e8m0, block: *blocks}
    - {a: *wide, b: fp4, scale_a: e8m0, scale_b: [e5m3, e4m3], block: *blocks}
    - {a: fp4, b: fp4, scale_a: e5m3, scale_b: e5m3, block: *blocks}
    - {a: fp4, b: fp4, scale_a: e4m3, scale_b: e4m3, block: *blocks}
  scale_rule: an operand that is not fp4 needs e8m0 scales, and two fp4 operands need the same scale format

instructions:
  wmma:
    caveat: gfx1250's lane layouts come from reading AMD's rocjitsu emulator; no outside tool has confirmed them
    # The assembler also takes gfx1200's 16x16x16 forms, which this chip does not have.
    when: M == N and type_d in sum_runs and type in runs and K >= 2 * runs[type] and (K > 16 or type == 'f32')
    let:
      until_factor: 1 if type == 'f32' else 9 if type == 'integer' else 5

  v_wmma_{type_d}_{M}x{N}x{K}_f8f6f4:
    like: wmma
    modifiers: {matrix_a_fmt: MATRIX_FMT_FP8, matrix_b_fmt: MATRIX_FMT_FP8, type: fp8}
    let:
      type_a: formats[matrix_a_fmt]
      type_b: formats[matrix_b_fmt]
      run_a: runs[formats[matrix_a_fmt]]
      run_b: runs[formats[matrix_b_fmt]]
      until_factor: 9 if 16 in [run_a, run_b] else 5

  v_wmma_scale_{type_d}_{M}x{N}x{K}_f8f6f4:
    like: v_wmma_{type_d}_{M}x{N}x{K}_f8f6f4
    operands: [D, A, B, C, SA, SB]
    modifiers:
      matrix_a_scale: MATRIX_SCALE_ROW0
      matrix_b_scale: MATRIX_SCALE_ROW0
      matrix_a_scale_fmt: MATRIX_SCALE_FMT_E8
      matrix_b_scale_fmt: MATRIX_SCALE_FMT_E8
    let:
      block: 32
      scale_a: scales[matrix_a_scale_fmt]
      scale_b: scales[matrix_b_scale_fmt]
      # An SGPR's byte 0 scales everything, and the constant 0 stands for 1.0.
      varies_a: SA.file == 'v'
      varies_b: SB.file == 'v'
    formula: d += a * (1 if SA.file == none else sa) * b * (1 if SB.file == none else sb)
    values:
      sa: {type: "{{ scale_a }}", lane: "varies_a * (i + scale_rows[matrix_a_scale])", slot: varies_a * k // block}
      sb: {type: "{{ scale_b }}", lane: "varies_b * (j + scale_rows[matrix_b_scale])", slot: varies_b * k // block}
    require:
      - that: not (SA.constant or SB.constant)
        message: as a scale, only the constant 0 has a known meaning; put this one in a register
      - that: where(legal_scales, a=type_a, b=type_b, scale_a=scale_a, scale_b=scale_b)
        message: "{{ scale_rule }}"
  v_wmma_scale16_{type_d}_{M}x{N}x{K}_f8f6f4:
    like: v_wmma_scale_{type_d}_{M}x{N}x{K}_f8f6f4
    let: {block: 16}

hazards:
  result_to_vector:
    before: a vector instruction uses a matrix result
    first: {is: [wmma], uses: [write]}
    then: {is: [valu]}
    wait: until_factor - 1
    counts: [valu, wmma]
    padding: &nop {insert: v_nop}
  factor_overwritten:
    before: a vector instruction overwrites a matrix instruction's A, B or C
    first: {is: [wmma], uses: [read, accumulate]}
    then: {is: [valu], uses: [write]}
    wait: until_factor - 1
    counts: [valu, wmma]
    padding: *nop
