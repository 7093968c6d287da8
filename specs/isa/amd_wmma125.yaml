# yaml-language-server: $schema=../../schema/isa.schema.json
version: 1
kind: isa
doc: gfx1250's WMMA, with its mixed 8-, 6- and 4-bit formats.
extends: amd_wmma12

tables:
  runs: {f32: 2, f16: 8, bf16: 8, fp8: 16, bf8: 16, integer: 16, fp6: 32, bf6: 32, fp4: 32}
  formats: {MATRIX_FMT_FP8: fp8, MATRIX_FMT_BF8: bf8, MATRIX_FMT_FP6: fp6, MATRIX_FMT_BF6: bf6, MATRIX_FMT_FP4: fp4}
  scales: {MATRIX_SCALE_FMT_E8: e8m0, MATRIX_SCALE_FMT_E5M3: e5m3, MATRIX_SCALE_FMT_E4M3: e4m3}
  scale_rows: {MATRIX_SCALE_ROW0: 0, MATRIX_SCALE_ROW1: 16}

instructions:
  wmma:
    caveat: gfx1250's lane layouts come from reading AMD's rocjitsu emulator; no outside tool has confirmed them
    # The assembler also takes gfx1200's 16x16x16 forms, which this chip does not have.
    when: M == N and type in runs and K >= 2 * runs[type] and (K > 16 or type == 'f32')
    let:
      run_a: runs[type]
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
    formula: d += a * sa * b * sb
    values:
      sa: {type: "{{ scale_a }}", lane: "i + scale_rows[matrix_a_scale]", slot: k // block}
      sb: {type: "{{ scale_b }}", lane: "j + scale_rows[matrix_b_scale]", slot: k // block}
    require:
      - that: (type_a == 'fp4' or scale_a == 'e8m0') and (type_b == 'fp4' or scale_b == 'e8m0')
        message: an operand that is not fp4 needs e8m0 scales
      - that: scale_a == scale_b or not type_a == type_b == 'fp4'
        message: two fp4 operands need the same scale format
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
    cure: &nop "{{ missing }} × `v_nop`"
  factor_overwritten:
    before: a vector instruction overwrites a matrix instruction's A or B
    first: {is: [wmma], uses: [read]}
    then: {is: [valu], uses: [write]}
    wait: until_factor - 1
    counts: [valu, wmma]
    cure: *nop
