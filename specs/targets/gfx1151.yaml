# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: RDNA 3.5 (Strix Halo).
extends: gfx1101
cpu: gfx1151
isa: {hazards: amd_hazards_gfx115}
