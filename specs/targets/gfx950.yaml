# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: CDNA 4 (MI350).
extends: cdna
cpu: gfx950
isa: {matrix: amd_cdna4}
tables: {lds_bytes: 163840, hidden_sgprs: 6}
features: {packed_hazard: true, scratch_by_hardware: true, lshl_add_u64: true, split_l2: true, dot2_bf16: true, mx: true,
           cvt_pk: true, wide_lds: true}
snippets:
  dot2_bf16:
    - asm: v_dot2c_f32_bf16 {{ c }}, {{ a }}, {{ b }}
