# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: RDNA 3 (Radeon RX 7600).
extends: gfx1100
cpu: gfx1102
tables: {simd: {vgprs: 1024, vgpr_step: 16}}
