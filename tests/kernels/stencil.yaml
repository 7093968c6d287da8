version: 2
kind: block
target: gfx942
kernel:
  args:
    X: {type: i32, shape: {i: N}}
    Y: {type: i32, shape: {i: N}}
    N: {type: i32, default: 100}
  threads: 64
  grid: ceil_div(N, 64)
computes:
  for: {i: N}
  formula: y = x + (far if i + 2 < N else 0)
  values: {x: {at: "X[i]"}, far: {at: "X[min(i + 2, N - 1)]"}, y: {at: "Y[i]"}}
