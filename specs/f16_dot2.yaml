# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: Half-precision inputs, two steps of k a register, accumulated in single precision.
extends: bf16_dot2
target: gfx90a

let:
  input_type: ('f16')
  mix_op: ('v_fma_mix_f32')

snippets:
  one_dot2: [use: dot2_f16]

patterns:
  mix: {when: not has('dot2_f16')}
  widen: null

cases:
  dual: {target: gfx1200}
  widen: null
  gfx906:  {target: gfx906, params: {tile_m: 1, tile_n: 1}}
  gfx1030: {target: gfx1030, params: {tile_m: 1, tile_n: 1}}
