version: 2
kind: block
target: gfx942
kernel:
  args:
    A: {type: i64, shape: {j: N}}
    G: {type: i64, shape: {i: M}}
    M: {type: u32, default: 150}
    N: {type: u32, default: 37}
  threads: 64
  grid: ceil_div(M, 64)
computes:
  for: {i: M}
  formula: g = a - b
  values: {a: {at: "A[(i * i + 7) % N]"}, b: {at: "A[i // N]"}, g: {at: "G[i]"}}
