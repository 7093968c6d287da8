# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: What `gemm` can do to each sum before it is stored, in this order.
extends: amd_gemm_store

tables:
  log2_e: "1.44269504"
  erf_terms: ["1.061405429", "-1.453152027", "1.421413741", "-0.284496736", "0.254829592"]   # t^5 to t

snippets:
  load_run:
    - let: {op: "buffer_load_{{ widths[size] }}"}
      asm: "{{ op }} {{ values[0:size_words] }}, {{ At }}, {{ resource }}, {{ target.no_sgpr }} offen"

options:
  scaled:
    require: [{that: type_c != 'i32', message: "alpha and beta are floats, so set type_c to one"}]
    registers:
      Factor: {file: s, shape: {of: 2}, size: sum_words, doc: Alpha and beta}
      Unread: {file: s, doc: "With beta = 0, what takes the loads of C out of range; else 0"}
    snippets:
      find_output:
        - use: super
        - {for: {f: 2}, use: load_argument, with: {to: "Factor[f][0]", argument: "[alpha, beta][f]"}}
        - set: {Unread: "0 if Factor[1][0] & ~f32_bits.sign else outside"}
        - for: {f: 2 if work == 'f64' else 0}
          registers: {Double: {file: v, size: 2}}
          steps:
            - asm: v_cvt_f64_f32 {{ Double }}, {{ Factor[f][0] }}
            - {for: {word: 2}, set: {"Factor[f][word]": "first_lane(Double[word])"}}
      fetch:
        registers: {At: {file: v}}
        steps:
          - for: {m: "tiles[0]"}
            steps:
              - set: {At: At + Apart if m else Offset | Unread}
              - {use: load_run, with: {values: "PartA[m, 1]", resource: Output}}
          - {for: {m: "tiles[0]"}, let: {values: "PartA[m, 1]"}, use: widen}
      change:
        - asm: |
            v_mul_{{ work }} {{ x }}, {{ Factor[0] }}, {{ x }}
            v_fma_{{ work }} {{ x }}, {{ Factor[1] }}, {{ PartA[m, 1][first:last] }}, {{ x }}

  bias:
    registers: {Biases: {file: s, size: 4, doc: The buffer resource of this block's part of Bias}}
    snippets:
      find_output:
        registers: {Base: {file: s, size: 2}, Bytes: {file: s}}
        steps:
          - use: super
          - {use: load_argument, with: {to: Base, argument: Bias}}
          - set:
              Base: Base + Corner[1] * (bits[2] / 8)
              Bytes: Inside[1] * (bits[2] / 8) + spare
          - pack: {layout: buffer_resource, into: Biases, set: {base_address: Base, num_records: Bytes}}
      fetch:
        registers: {At: {file: v}}
        steps:
          - set: {At: "(Place[1] + skip) * (bits[2] / 8)"}
          - {use: load_run, with: {values: "PartB[0, 0]", resource: Biases}}
          - use: super
          - {let: {values: "PartB[0, 0]"}, use: widen}
      change:
        - use: super
        - asm: "{{ adds[work] }} {{ x }}, {{ PartB[0, 0][first:last] }}, {{ x }}"

  # v_max would turn a NaN into 0, so this tests the high word: is it between the two negative ends?
  relu:
    tables: {last_negative: {f32: 0xff800000, f64: 0xfff00000, i32: 0xffffffff}}
    snippets:
      change:
        - use: super
        - for: {word: sum_words}
          let: {high: "x[sum_words - 1]", span: "last_negative[work] - f32_bits.sign"}
          set: {"x[word]": "x[word] if high - f32_bits.sign > span else 0"}

  silu:
    require: &in_f32
      - that: type_c not in ['f64', 'i32']
        message: "{{ activation }} needs an exponential, which no instruction gives in {{ type_c }}"
    snippets:
      change:
        registers: {Gate: {file: v}}
        steps:
          - use: super
          - asm: |
              v_mul_f32 {{ Gate }}, -{{ log2_e }}, {{ x }}
              v_exp_f32 {{ Gate }}, {{ Gate }}
              v_add_f32 {{ Gate }}, 1.0, {{ Gate }}
              v_rcp_f32 {{ Gate }}, {{ Gate }}
              v_mul_f32 {{ x }}, {{ Gate }}, {{ x }}

  # For z = |x| / sqrt(2), erf(z) is 1 - exp(-z * z) * (a polynomial in t), where t = 1 / (1 + 0.3275911 * z).
  gelu:
    require: *in_f32
    snippets:
      change:
        registers: {Z: {file: v}, T: {file: v}, Erf: {file: v}}
        steps:
          - use: super
          - set: {Z: x & ~f32_bits.sign}
          - asm: |
              v_mul_f32 {{ Z }}, 0.70710678, {{ Z }}
              v_mul_f32 {{ T }}, 0.3275911, {{ Z }}
              v_add_f32 {{ T }}, 1.0, {{ T }}
              v_rcp_f32 {{ T }}, {{ T }}
              v_mul_f32 {{ Z }}, {{ Z }}, {{ Z }}
              v_mul_f32 {{ Z }}, -{{ log2_e }}, {{ Z }}
              v_exp_f32 {{ Z }}, {{ Z }}
              v_mul_f32 {{ Erf }}, {{ erf_terms[0] }}, {{ T }}
          - for: {term: "erf_terms[1:5]"}
            asm: |
              v_add_f32 {{ Erf }}, {{ term }}, {{ Erf }}
              v_mul_f32 {{ Erf }}, {{ Erf }}, {{ T }}
          - asm: v_fma_f32 {{ Erf }}, -{{ Erf }}, {{ Z }}, 1.0
          - set: {Erf: Erf ^ x & f32_bits.sign}
          - asm: |
              v_mul_f32 {{ x }}, 0.5, {{ x }}
              v_fma_f32 {{ x }}, {{ x }}, {{ Erf }}, {{ x }}

cases:
  layer:
    params: {block_m: 16, block_n: 16, M: 19, N: 18, type: i8, type_c: bf16, bias: true, activation: gelu}
