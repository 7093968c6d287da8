# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: CDNA 1 (MI100).
extends: cdna
cpu: gfx908
isa: {matrix: amd_cdna1}
declares: {tables: [range_omits_soffset]}
tables: {range_omits_soffset: true, code_end: [], simd: {waves: 10, vgprs: 256, vgpr_step: 4}}
features: {fmac_f64: false, pk_fma_f32: false, shared_vgprs: false, packed_thread_ids: false, waits_at_barriers: true}
files:
  v: {align: 1}
  a: {align: 1}
