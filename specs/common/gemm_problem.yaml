# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: |
  What every GEMM kernel takes and computes: C = A * B^T, all row-major.
  A child gives `types`, of A, B and C; and `extents`, the rows and columns of C that a workgroup makes.

kernel:
  args:
    A: {type: "{{ types[0] }}", shape: {k: lda, i: M}}
    B: {type: "{{ types[1] }}", shape: {k: ldb, j: N}}
    C: {type: "{{ types[2] }}", shape: {j: ldc, i: M}}
    M: {type: u32, default: 150}
    N: {type: u32, default: 131}
    K: {type: u32, default: 144}
    lda: {type: u32, auto: K}
    ldb: {type: u32, auto: K}
    ldc: {type: u32, auto: N}
  grid: ["ceil_div(M, extents[0])", "ceil_div(N, extents[1])"]

computes:
  for: {i: M, j: N, k: K}
  formula: c += a * b
  values:
    a: {at: "A[k, i]"}
    b: {at: "B[k, j]"}
    c: {at: "C[j, i]", from: 0}
