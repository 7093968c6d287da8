version: 2
kind: block
doc: Single precision, with a constant in each spelling.
target: sm_90
registers:
  A: {file: b32}
  B: {file: b32}
  C: {file: b32}
  Minus: {file: b32, clobbered: true}
computes:
  formula: c += 2 * a - 3 * b - a * b
  values: {a: {type: f32, at: A}, b: {type: f32, at: B}, c: {type: f32, at: C}}
patterns:
  f32:
    steps:
      - asm: |
          neg.f32 {{ Minus }}, {{ A }};
          fma.rn.f32 {{ C }}, {{ Minus }}, {{ B }}, {{ C }};
          fma.rn.f32 {{ C }}, {{ A }}, 0f40000000, {{ C }};
          fma.rn.f32 {{ C }}, {{ B }}, -3.0, {{ C }};
