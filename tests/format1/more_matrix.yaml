version: 1
kind: block
doc: Adds a type and an instruction to the shipped tables, and takes one away.
extends: matrix
params:
  type_a: {choices: [f16, e4m3]}
  type_b: {choices: [f16, e4m3]}
tables:
  bits: {e4m3: 8}
  instructions:
    v_mfma_f32_16x16x32_fp8_fp8: {a: e4m3, b: e4m3, c: f32, shape: 16x16, k: 32, on: [gfx942]}
    v_mfma_f32_16x16x32_f16: null
notes:
  - "{{ doubled }} {{ target.matrix }} {{ bits[type_a] }} {{ name }} {{ run_a }} {{ run_c }}"
cases:
  f64: null
  fp8_bf8: null
  i8_u8: null
  prefetch_gfx1250: null
  added: {params: {type_a: e4m3}}
  removed: {target: gfx950}
