# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: CDNA 3 (MI300).
extends: cdna
cpu: gfx942
isa: {matrix: amd_cdna3}
tables: {hidden_sgprs: 6}
features: {packed_hazard: true, scratch_by_hardware: true, lshl_add_u64: true, split_l2: true}
