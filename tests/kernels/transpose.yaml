version: 2
kind: block
target: gfx942
kernel:
  args:
    A: {type: u16, shape: {j: N, i: M}}
    T: {type: u16, shape: {i: M, j: N}}
    M: {type: i32, default: 21}
    N: {type: i32, default: 35}
  threads: [16, 8]
  grid: ["ceil_div(N, 16)", "ceil_div(M, 16)"]
computes:
  for: {i: M, j: N}
  formula: t = a
  values: {a: {at: "A[j, i]"}, t: {at: "T[i, j]"}}
