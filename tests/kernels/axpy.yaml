version: 2
kind: block
target: gfx942
kernel:
  args:
    X: {type: f32, shape: {i: N}}
    Y: {type: f32, shape: {i: N}}
    scale: {type: i32, default: -3}
    N: {type: i32, default: 1100}
  threads: 64
  grid: 2
computes:
  for: {i: N}
  formula: y += scale * x
  values: {x: {at: "X[i]"}, y: {at: "Y[i]"}}
