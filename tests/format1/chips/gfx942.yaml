# yaml-language-server: $schema=../../schema/target.schema.json
version: 1
kind: target
doc: CDNA 3 (MI300).
extends: cdna
cpu: gfx942
isa: {matrix: amd_cdna3}
tables: {matrix: gfx942}   # its rows in matrix.yaml
features: {packed_hazard: true}
