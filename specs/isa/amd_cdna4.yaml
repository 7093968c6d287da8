# yaml-language-server: $schema=../../schema/isa.schema.json
version: 1
kind: isa
doc: gfx950's wait states, and its mixed 8-, 6- and 4-bit formats.
extends: amd_cdna3

types:
  fp8: {dtype: float8_e4m3fn}
  bf8: {dtype: float8_e5m2}

tables:
  formats: [fp8, bf8, fp6, bf6, fp4]   # by cbsz and blgp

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
      run_a: 16 if cbsz < 2 else 32
      run_b: 16 if blgp < 2 else 32
      passes: M / 2 if min(cbsz, blgp) < 2 else M / 4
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
