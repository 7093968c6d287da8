# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: |
  What can be asked of a GEMM beyond C = A * B^T, with the arguments and the contract of each.
  A child gives `type` and `type_c`, and adds its code to these options.
extends: gemm_problem

params:
  layout:     {default: nt, choices: [nt, nn, tn, tt], doc: "Which of A and B is transposed: nt is A * B^T"}
  batched:    {type: flag, auto: given('batch'), doc: "Make `batch` products, a stride apart"}
  scaled:     {default: false, doc: C = alpha * product + beta * C}
  bias:       {default: false, doc: "Add Bias[j] to each column"}
  activation: {default: none, choices: [none, relu, silu, gelu]}
  split_k:    {default: 1, min: 1, doc: Parts of k that are summed apart}

tables:
  rounding: {bf16: "4e-3", f16: "5e-4", f32: "1e-4", f64: "1e-12"}   # half a unit, or what long sums lose

options:
  a_by_k:
    when: layout in ['tn', 'tt']
    kernel: {args: {A: {shape: {i: lda, k: K}}, lda: {auto: "16 * ceil_div(M, 16)"}}}
    computes: {values: {a: {at: "A[i, k]"}}}
  b_by_k:
    when: layout in ['nn', 'tn']
    kernel: {args: {B: {shape: {j: ldb, k: K}}, ldb: {auto: "16 * ceil_div(N, 16)"}}}
    computes: {values: {b: {at: "B[j, k]"}}}

  scales: {when: false, doc: "For a child's scales of A and B, which come before the rest"}
  scaled:
    when: scaled
    kernel:
      args:
        alpha: {type: f32, default: 1, checked: 0.75}
        beta:  {type: f32, default: 0, checked: -1.5, doc: "With 0, C is not read"}
    computes: {formula: super; c = alpha * c + beta * old, values: {old: {at: "C[j, i]"}}}
  bias:
    when: bias
    kernel: {args: {Bias: {type: "{{ types[2] }}", shape: {j: N}}}}
    computes: {formula: super; c = c + offset, values: {offset: {at: "Bias[j]"}}}
  relu: {when: activation == 'relu', computes: {formula: "super; c = max(c, 0)"}}
  silu: {when: activation == 'silu', computes: {formula: super; c = c / (1 + exp(-c))}}
  gelu: {when: activation == 'gelu', computes: {formula: super; c = c * (1 + erf(c * sqrt(0.5))) / 2}}
  inexact:
    when: scaled or activation in ['silu', 'gelu']
    computes: {values: {c: {tolerance: {relative: "rounding[types[2]]", absolute: "{{ 2 * K }}e-6"}}}}

  batch:
    when: batched
    kernel:
      args:
        A: {shape: {k: lda, i: M, n: batch}, stride: stride_a}
        B: {shape: {k: ldb, j: N, n: batch}, stride: stride_b}
        C: {shape: {j: ldc, i: M, n: batch}, stride: stride_c}
        batch:    {type: u32, default: 2}
        stride_a: {type: u64, auto: "lda * (K if layout[0] == 't' else M)"}
        stride_b: {type: u64, auto: "ldb * (K if layout[1] == 'n' else N)"}
        stride_c: {type: u64, auto: ldc * M}
      require:
        - that: batch == 1 or batch > 1 and stride_c >= ldc * (M - 1) + N
          message: batch must be at least 1, and one C must end before the next starts
    computes:
      for: {i: M, j: N, k: K, n: batch}
      values: {a: {at: "A[k, i, n]"}, b: {at: "B[k, j, n]"}, c: {at: "C[j, i, n]"}}
  batch_a_by_k:
    when: batched and layout in ['tn', 'tt']
    kernel: {args: {A: {shape: {i: lda, k: K, n: batch}}}}
    computes: {values: {a: {at: "A[i, k, n]"}}}
  batch_b_by_k:
    when: batched and layout in ['nn', 'tn']
    kernel: {args: {B: {shape: {j: ldb, k: K, n: batch}}}}
    computes: {values: {b: {at: "B[j, k, n]"}}}
  batch_scaled: {when: batched and scaled, computes: {values: {old: {at: "C[j, i, n]"}}}}
