version: 2
kind: block
target: gfx942
kernel:
  args:
    X: {type: u8, shape: {i: N}}
    W: {type: i8, shape: {i: N}}
    Y: {type: i16, shape: {i: N}}
    N: {type: i32, default: 300}
  threads: 64
  grid: ceil_div(N, 256)
computes:
  for: {i: N}
  formula: y = x * w + (x >> 3)
  values: {x: {at: "X[i]"}, w: {at: "W[i]"}, y: {at: "Y[i]"}}
