version: 2
kind: block
extends: half_gemm.yaml
kernel:
  args: {M: {default: 45}, N: {default: 32}, K: {default: 96}}
  threads: [target.lanes, 2]
  grid: ["ceil_div(M, 32)", N / 16]
