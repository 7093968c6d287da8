# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: RDNA 3.5 (Strix Point).
extends: gfx1151
cpu: gfx1150
tables: {simd: {vgprs: 1024, vgpr_step: 16}}
