version: 2
kind: block
target: gfx942
kernel:
  args:
    A: {type: i32, shape: {j: N, i: M}}
    S: {type: i32, shape: {i: M}}
    M: {type: i32, default: 3}
    N: {type: i32, default: 300}
  threads: 128
  grid: M
computes:
  for: {i: M, j: N}
  formula: s += a
  values: {a: {at: "A[j, i]"}, s: {at: "S[i]", from: 0}}
