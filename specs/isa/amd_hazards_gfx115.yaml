# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: RDNA 3.5 waits for a transcendental result by itself.
extends: amd_hazards_gfx11

hazards: {transcendental_to_vector: null, transcendental_kept_by_dpp: null}
