# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: Vega 10.
extends: amdgpu
cpu: gfx900
lanes: 64
features: {fmac_f32: false, zeroes_high_half: true, waits_at_barriers: true}
rename: {v_fma_mix_f32: v_mad_mix_f32}
