version: 2
kind: block
extends: tiled_gemm.yaml
kernel:
  args: {A: {type: f16}, B: {type: f16}, K: {default: 24}}
