# yaml-language-server: $schema=../../../schema/target.schema.json
version: 2
kind: target
doc: What the CDNA chips share.
extends: amdgpu
lanes: 64
features: {dot4: true, dot2_f16: true, fmac_f64: true, pk_fma_f32: true, zeroes_high_half: true, shared_vgprs: true,
           packed_thread_ids: true, sram_ecc: true}
tables:
  simd: {waves: 8, vgprs: 512, vgpr_step: 8}
  code_end: [".p2alignl 6, 0xbf800000", ".fill 256, 4, 0xbf800000"]   # s_nop 0
files:
  v: {align: "min(size, 2)"}
  a: {bits: 32, count: 256, align: "min(size, 2)"}
snippets:
  dot4:
    - asm: v_dot4c_i32_i8 {{ c }}, {{ a }}, {{ b }}
  dot2_f16:
    - asm: v_dot2c_f32_f16 {{ c }}, {{ a }}, {{ b }}
