version: 1
kind: block
extends: gemm
params: {accumulators: {default: vgpr}}
kernel: {args: {Bias: {type: f32, shape: {j: N}}}}
computes:
  formula: c += a * b; c = max(c + bias, 0)
  values: {bias: {at: "Bias[j]"}}
snippets:
  finish:
    - {use: load_argument, with: {to: "Pointer[0]", argument: Bias}}
    - {use: advance, with: {pointer: "Pointer[0]", count: "First[1]", step: 4}}
    - asm: s_sub_u32 {{ S[0] }}, {{ Rows[1] }}, 1
    - for: {n: "tiles[1]", e: Sum.size}
      steps:
        - asm: |
            v_add_u32 {{ V[0] }}, {{ 16 * n + columns[e] }}, {{ Row[1] }}
            v_min_u32 {{ V[0] }}, {{ S[0] }}, {{ V[0] }}
            v_lshlrev_b32 {{ V[0] }}, 2, {{ V[0] }}
            global_load_dword {{ V[1] }}, {{ V[0] }}, {{ Pointer[0] }}
        - for: {m: "tiles[0]"}
          asm: |
            v_add_f32 {{ Sum[m, n][e] }}, {{ V[1] }}, {{ Sum[m, n][e] }}
            v_max_f32 {{ Sum[m, n][e] }}, 0, {{ Sum[m, n][e] }}
