# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: RDNA 3 (Phoenix, in Ryzen 7040).
extends: gfx1101
cpu: gfx1103
tables: {simd: {vgprs: 1024, vgpr_step: 16}}
