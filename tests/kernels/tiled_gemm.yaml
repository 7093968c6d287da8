version: 2
kind: block
target: gfx942
kernel:
  args:
    A: {type: f32, shape: {k: K, i: M}}
    B: {type: f32, shape: {k: K, j: N}}
    C: {type: f32, shape: {j: N, i: M}}
    M: {type: i32, default: 27}
    N: {type: i32, default: 19}
    K: {type: i32, default: 21}
  threads: [16, 8]
  grid: ["ceil_div(M, 16)", "ceil_div(N, 16)"]
computes:
  for: {i: M, j: N, k: K}
  formula: c += a * b
  values:
    a: {at: "A[k, i]"}
    b: {at: "B[k, j]"}
    c: {at: "C[j, i]", from: 0}
