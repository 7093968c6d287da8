# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: RDNA 3 (Radeon RX 7800 and 7700).
extends: gfx1100
cpu: gfx1101
tables: {launch_sgprs: 5, least_launch_sgprs: 0}
