# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: bfloat16 inputs, two steps of k a register, accumulated in single precision.
extends: mac
target: gfx950

let:
  input_type: ('bf16')
  mix_op: ('v_fma_mix_f32_bf16')

computes:
  for: {i: tile_m, j: tile_n, k: unroll, h: 2}
  values:
    a: {type: "{{ input_type }}", at: "A[i, k]", slot: h}
    b: {type: "{{ input_type }}", at: "B[j, k]", slot: h}
    c: {type: f32, at: "C[i, j]"}

snippets:
  one_dot2: [use: dot2_bf16]

patterns:
  dual:
    doc: Two dot products an instruction, by dual issue.
    when: has('dual_dot2') and tile_m % 2 == 0 and tile_n % 2 == 0
    steps:
      - use: dual_issue
        with: {op: "v_dual_dot2acc_f32_{{ input_type }}"}
      - use: lower_priority

  dot2:
    doc: One dot product a register.
    when: has('dot2_' + input_type)
    steps:
      - for: {k: unroll, j: tile_n, i: tile_m}
        steps:
          - use: one_dot2
            with: {c: "C[i, j]", a: "A[i, k]", b: "B[j, k]"}
          - use: raise_priority
      - use: lower_priority

  mix:
    doc: Two mixed-precision FMAs a register. They may round otherwise than a dot product.
    when: has('mix_bf16')
    steps:
      - for: {k: unroll, h: 2, j: tile_n, i: tile_m}
        steps:
          - asm: "{{ mix_op }} {{ C[i, j] }}, {{ A[i, k] }}, {{ B[j, k] }}, {{ C[i, j] }} op_sel:[{{ h }},{{ h }},0] op_sel_hi:[1,1,0]"
          - use: raise_priority
      - use: lower_priority

  widen:
    doc: Widen one half into scratch registers, then FMAs. They may round otherwise than a dot product.
    registers:
      WideA: {file: v, symbol: vgprValuWideA, shape: {i: tile_m}, clobbered: true}
      WideB: {file: v, symbol: vgprValuWideB, shape: {j: tile_n}, clobbered: true}
    steps:
      - for: {k: unroll, h: 2}
        let:
          widen: ('v_and_b32' if h else 'v_lshlrev_b32')
          by: ('0xffff0000' if h else 16)
        steps:
          - for: {i: tile_m}
            steps:
              - asm: "{{ widen }} {{ WideA[i] }}, {{ by }}, {{ A[i, k] }}"
              - use: raise_priority
          - for: {j: tile_n}
            asm: "{{ widen }} {{ WideB[j] }}, {{ by }}, {{ B[j, k] }}"
          - for: {j: tile_n, i: tile_m}
            steps:
              - when: has('fmac_f32')
                asm: v_fmac_f32 {{ C[i, j] }}, {{ WideA[i] }}, {{ WideB[j] }}
              - when: not has('fmac_f32')
                asm: v_fma_f32 {{ C[i, j] }}, {{ WideA[i] }}, {{ WideB[j] }}, {{ C[i, j] }}
      - use: lower_priority

cases:
  dot2:  {params: {tile_m: 2, tile_n: 2}}
  dual:  {target: gfx1100, params: {tile_m: 2, tile_n: 2}}
  mix:   {target: gfx1250, params: {tile_m: 2, tile_n: 1}}
  widen: {target: gfx90a, params: {tile_m: 2, tile_n: 1}}
  gfx900:  {target: gfx900, params: &one {tile_m: 1, tile_n: 1}}
  gfx1100: {target: gfx1100, params: *one}
  gfx1200: {target: gfx1200, params: *one}
