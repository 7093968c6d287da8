version: 1
kind: target
extends: gfx1200
packing: my_packing.yaml
flags: {vcc: [s_mov_b32]}
