version: 2
kind: block
extends: tiled_gemm.yaml
kernel:
  args: {A: {type: f64}, B: {type: f64}, C: {type: f64}}
