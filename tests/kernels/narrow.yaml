version: 2
kind: block
target: gfx942
kernel:
  args:
    X: {type: f32, shape: {i: 480}}
    Y: {type: f16, shape: {i: 480}}
  threads: 40
  grid: [2, 3, 2]
computes:
  for: {i: 480}
  formula: y = max(x, 0)
  values: {x: {at: "X[i]"}, y: {at: "Y[i]"}}
