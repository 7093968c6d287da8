version: 2
kind: block
extends: tiled_gemm.yaml
kernel:
  args: {A: {type: i8}, B: {type: i8}, C: {type: i32}}
