# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: A tile of matrix instructions on mixed 8-, 6- and 4-bit floats, with block scales.
extends: matrix_dense
target: gfx950

params:
  format_a:       {default: fp8, choices: format}
  format_b:       {default: fp8, choices: format}
  scaled:         {default: true, doc: Multiply each block of k by a scale}
  scale_format_a: {default: e8m0, choices: scale_format}
  scale_format_b: {default: e8m0, choices: scale_format}
  scale_byte_a:   {default: 0, min: 0, max: 3, doc: "Which byte of its register holds the scale, for an MFMA"}
  scale_byte_b:   {default: 0, min: 0, max: 3}
  scale_block:    {default: 32, choices: [16, 32], doc: Steps of k that share a scale}

tables:
  format:
    fp8: {code: 0b000, name: MATRIX_FMT_FP8}   # E4M3
    bf8: {code: 0b001, name: MATRIX_FMT_BF8}   # E5M2
    fp6: {code: 0b010, name: MATRIX_FMT_FP6}   # E2M3
    bf6: {code: 0b011, name: MATRIX_FMT_BF6}   # E3M2
    fp4: {code: 0b100, name: MATRIX_FMT_FP4}   # E2M1
  scale_format:
    e8m0: MATRIX_SCALE_FMT_E8
    e5m3: MATRIX_SCALE_FMT_E5M3
    e4m3: MATRIX_SCALE_FMT_E4M3

let:
  mfma: target.lanes == 64
  K: 2048 / M
  a_type: format_a
  b_type: format_b
  c_type: ('f32')
  c_bits: 32
  k_groups: groups
  run_a: matrix_unit.runs[format_a]
  run_b: matrix_unit.runs[format_b]
  run_c: matrix_unit.sum_runs[c_type]

  # How it is written. What the instruction calls A is the first factor.
  first: 1 if b_first else 0
  second: 1 - first
  formats: "[format[format_a], format[format_b]]"
  scale_formats: "[scale_format[scale_format_a], scale_format[scale_format_b]]"
  scale_bytes: [scale_byte_a, scale_byte_b]
  scaling: ('_scale16' if scale_block == 16 else '_scale') if scaled else ''
  op: v_{{ 'mfma' if mfma else 'wmma' }}{{ scaling }}_f32_{{ shape }}x{{ K }}_f8f6f4
  codes: cbsz:{{ formats[first].code }} blgp:{{ formats[second].code }}
  names: matrix_a_fmt:{{ formats[first].name }} matrix_b_fmt:{{ formats[second].name }}

require:
  - that: has('mx')
    message: "{{ target.name }} has no f8f6f4 instructions"
  - that: mfma or (shape == '16x16' and accumulators == 'vgpr')
    message: "{{ target.name }} has only the shape 16x16, with accumulators in VGPRs"
  - that: mfma or scale_byte_a == scale_byte_b == 0
    message: "{{ target.name }} uses every byte of a scale register, so scale_byte_a and scale_byte_b must be 0"
  - that: >
      where(matrix_unit.legal_scales, a=format_a, b=format_b,
      scale_a=scale_format_a, scale_b=scale_format_b, block=scale_block)
    message: "{{ target.name }} cannot take these scales: {{ matrix_unit.scale_rule }}"

notes:
  - "{{ fp8_note if format_a in ['fp8', 'bf8'] or format_b in ['fp8', 'bf8'] else '' }}"

registers:
  SA:
    file: v
    symbol: vgprScaleA_X{{ buffer }}_I{{ step }}
    shape: {m: tile_m, step: unroll}
    size: 32 / scale_block
  SB:
    file: v
    symbol: vgprScaleB_X{{ buffer }}_I{{ step }}
    shape: {n: tile_n, step: unroll}
    size: 32 / scale_block

computes:
  formula: c += a * sa * b * sb
  values:
    sa:
      type: "{{ scale_format_a }}"
      at: SA[m, step]
      lane: i + M * (k // 32) if mfma else i
      slot: scale_byte_a if mfma else k // scale_block
    sb:
      type: "{{ scale_format_b }}"
      at: SB[n, step]
      lane: j + M * (k // 32) if mfma else j
      slot: scale_byte_b if mfma else k // scale_block

patterns:
  scaled:
    when: scaled
    steps:
      - {when: priority, asm: s_setprio 1}
      - for: {step: unroll, n: tile_n, m: tile_m}
        let:
          factors: &factors "[A[m, step], B[n, step]]"
          scales: "[SA[m, step], SB[n, step]]"
          operands: "{{ C[m, n] }}, {{ factors[first] }}, {{ factors[second] }}, {{ C[m, n] }}, {{ scales[first] }}, {{ scales[second] }}"
        steps:
          # op_sel takes bit 0 of the byte's number, and op_sel_hi bit 1.
          - when: mfma
            let: {x: "scale_bytes[first]", y: "scale_bytes[second]"}
            asm: "{{ op }} {{ operands }} op_sel:[{{ x & 1 }},{{ y & 1 }}] op_sel_hi:[{{ x >> 1 }},{{ y >> 1 }}] {{ codes }}"
          - when: not mfma
            asm: "{{ op }} {{ operands }} {{ names }} matrix_a_scale_fmt:{{ scale_formats[first] }} matrix_b_scale_fmt:{{ scale_formats[second] }}"
      - {when: priority, asm: s_setprio 0}

  unscaled:
    when: not scaled
    registers: {SA: null, SB: null}
    computes:
      formula: c += a * b
      values: {sa: null, sb: null}
    steps:
      - {when: priority, asm: s_setprio 1}
      - for: {step: unroll, n: tile_n, m: tile_m}
        let: {factors: *factors}
        asm: "{{ op }} {{ C[m, n] }}, {{ factors[first] }}, {{ factors[second] }}, {{ C[m, n] }} {{ codes if mfma else names }}"
      - {when: priority, asm: s_setprio 0}

cases:
  scaled:   {params: {format_a: bf8, format_b: fp4, scale_byte_a: 1, scale_byte_b: 2, tile_n: 1}}
  unscaled: {params: {format_a: fp6, format_b: fp4, scaled: false, tile_n: 1}}
  block16:  {target: gfx1250, params: {format_a: fp4, format_b: bf6, scale_format_a: e4m3, scale_block: 16, tile_n: 1}}
  b_first:  {params: {b_first: true, format_b: fp4, scale_byte_a: 3, shape: 32x32, tile_n: 1}}
  unscaled_wmma: {target: gfx1250, params: {format_a: bf8, scaled: false, tile_m: 1, tile_n: 1}}
