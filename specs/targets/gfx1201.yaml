# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: RDNA 4 (Radeon RX 9070).
extends: gfx1200
cpu: gfx1201
