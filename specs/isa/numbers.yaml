# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: Number formats. The integers iN and uN need no entry.

types:
  f16:  {bits: 16, dtype: float16}
  bf16: {bits: 16, dtype: float32, shift: 16}
  f32:  {bits: 32, dtype: float32}
  tf32: {bits: 32, dtype: float32, ignored: 13}
  xf32: {bits: 32, dtype: float32, ignored: 13}
  f64:  {bits: 64, dtype: float64}
  f32c: {bits: 32, dtype: float32, complex: true}
  f64c: {bits: 64, dtype: float64, complex: true}

  b128: {bits: 64, signed: false, complex: true}   # two halves; for the chunks of an LDS array

  # The OCP kinds
  fp8:  &fp8 {bits: 8, dtype: float8_e4m3fn}
  bf8:  {bits: 8, dtype: float8_e5m2}
  fp6:  {bits: 6, dtype: float6_e2m3fn}
  bf6:  {bits: 6, dtype: float6_e3m2fn}
  fp4:  &fp4 {bits: 4, dtype: float4_e2m1fn}
  hf8:  *fp8      # as oneDNN calls them
  f4_e2m1: *fp4

  # Scales
  e8m0: {bits: 8, dtype: float8_e8m0fnu, signed: false}
  e5m3: {bits: 8, dtype: float16, shift: 7, signed: false}
  e4m3: *fp8
