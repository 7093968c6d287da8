version: 2
kind: block
doc: The matrix row in bf16, with a list of registers that are not neighbours.
extends: ptx_mma
params: {tile_m: {default: 1}, tile_n: {default: 1}}
cases: {small: null}
computes: {values: {a: {type: bf16}, b: {type: bf16}}}

patterns:
  mma: null
  bf16:
    registers: {Copy: {file: b32, clobbered: true}}
    steps:
      - asm: |
          mov.b32 {{ Copy }}, {{ A[0, 0][1] }};
          mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {{ C[0, 0] }}, {{{ join([A[0, 0][0], Copy, A[0, 0][2], A[0, 0][3]]) }}}, {{ B[0, 0] }}, {{ C[0, 0] }};
