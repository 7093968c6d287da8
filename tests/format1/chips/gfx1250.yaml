# yaml-language-server: $schema=../../schema/target.schema.json
version: 1
kind: target
doc: The chip with the Tensor Data Mover.
extends: gfx11
cpu: gfx1250
isa: {matrix: amd_wmma125}
tables: {matrix: gfx1250}   # its rows in matrix.yaml
# It assembles v_dual_dot2acc_f32_f16, but has no dot2.
features: {fmac_f64: true, pk_fma_f32: true, mix_bf16: true, wave_size_flag: false, mx: true, tdm: true, split_waits: true}
files:
  v: {align: "min(size, 2)"}
  s: {count: 104}
snippets:
  wait_for_lds:
    - asm: s_wait_dscnt 0
