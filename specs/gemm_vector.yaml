# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: |
  Any vector block inside a whole GEMM: C[i, j] = sum of A[i, k] * B[j, k], with i or j fastest.
  Each thread makes 4 x 4 of C, straight from global memory.
target: gfx90a
waits: auto

params:
  block: {default: f32, doc: "The vector block, by name or by path"}

let:
  unit: callee(block, pattern='best', tile_m=4, tile_n=4, priority=false)
  value: [unit.values.a, unit.values.b, unit.values.c]
  bytes: "[value[0].bits / 2, value[1].bits / 2, value[2].bits / 2]"   # of four elements
  run: "[ceil_div(bytes[0], 4), ceil_div(bytes[1], 4), bytes[2] / 4]"   # registers that they fill
  terms: len(value[0].places) / 4   # steps of k that one call takes

require:
  - that: bytes[0] & bytes[0] - 1 == bytes[1] & bytes[1] - 1 == 0 and value[2].bits >= 8
    message: the bits of A and B must be powers of two, and C must have whole bytes

kernel:
  args:
    A: {type: "{{ value[0].type }}", shape: {i: M, k: K}}
    B: {type: "{{ value[1].type }}", shape: {j: N, k: K}}
    C: {type: "{{ value[2].type }}", shape: {i: M, j: N}}
    M: {type: u32, default: 36}
    N: {type: u32, default: 20}
    K: {type: u32, default: 7}
  require:
    - that: M % 4 == 0 and N % 4 == 0 and min(M, N, K) > 0
      message: M and N must be multiples of 4, and none of M, N and K may be 0
    - that: max(M + 32, N + 32) * max(N + 32, K + 4) * max(run) < 1 << 31 and N < 1 << 21
      message: each matrix must be well under 2 GiB
  threads: 64
  grid: ["ceil_div(M, 32)", "ceil_div(N, 32)"]

computes:
  for: {i: M, j: N, k: K}
  formula: c += a * b
  values:
    a: {at: "A[i, k]"}
    b: {at: "B[j, k]"}
    c: {at: "C[i, j]", from: 0}

registers:
  Launch:   {file: s, base: 0, size: target.launch_sgprs}
  Resource: {file: s, shape: {matrix: 3}, size: 4}
  Pointer:  {file: s, shape: {matrix: 3}, size: 2}
  Size:     {file: s, shape: {n: 3}, doc: "M, N and K"}
  Pitch:    {file: s, shape: {matrix: 3}, doc: Bytes from one column to the next}
  Group:    {file: s, shape: {side: 2}}
  S:        {file: s, shape: {n: 2}}
  Thread:   {file: v, base: 0}
  First:    {file: v, shape: {side: 2}, doc: This thread's first row and column}
  At:       {file: v, shape: {matrix: 3}, doc: Its offsets in bytes}
  Sum:      {file: v, size: "unit.C.shape[0] * unit.C.shape[1] * unit.C.size", align: 2}
  X:        {file: v, size: "unit.A.shape[0] * unit.A.size", align: 2}
  Y:        {file: v, size: "unit.B.shape[0] * unit.B.size", align: 2}
  Loaded:   {file: v, shape: {term: terms if terms > 1 else 0, side: 2}, size: "max(run[0:2])", align: 2}

snippets:
  # Four elements of a column, to or from the registers that start at `data[first]`.
  access:
    - for: {word: "range(0, run[x], 4)"}
      let:
        size: min(run[x], 4)
        width: ('ubyte' if bytes[x] == 1 else 'ushort' if bytes[x] == 2 else 'dword' if size == 1 else 'dwordx' + join(size))
      asm: buffer_{{ op }}_{{ width }} {{ data[first + word:first + word + size] }}, {{ At[x] }}, {{ Resource[x] }}, {{ target.no_sgpr }} offen offset:{{ 4 * word }}
    - asm: v_add3_u32 {{ At[x] }}, {{ At[x] }}, {{ Pitch[x] }}, 0

  # Where a register holds several steps of k, each element goes where the block's contract has it.
  arrange:
    - for: {side: 2, p: "value[side].places"}
      let:
        bit: (p.j if side else p.i) * value[side].bits
        to: ([X, Y][side][p.index[0] * [unit.A, unit.B][side].size + p.word])
      steps:
        - asm: v_bfe_u32 {{ Thread if p.bit else to }}, {{ Loaded[p.term, side][bit // 32] }}, {{ bit % 32 }}, {{ value[side].bits }}
        - {when: p.bit, asm: "v_lshl_or_b32 {{ to }}, {{ Thread }}, {{ p.bit }}, {{ to }}"}

patterns:
  direct:
    doc: The resources end with their matrices, so steps past K read as zero.
    steps:
      - {for: {axis: 2}, use: group_id, with: {to: "Group[axis]"}}
      - for: {x: 3}
        steps:
          - {use: load_argument, with: {to: "Pointer[x]", argument: "[A, B, C][x]"}}
          - {use: load_argument, with: {to: "Size[x]", argument: "[M, N, K][x]"}}
      - for: {side: 2}
        asm: |
          v_bfe_u32 {{ First[side] }}, {{ Thread }}, {{ 3 * side }}, 3
          v_lshl_add_u32 {{ First[side] }}, {{ Group[side] }}, 3, {{ First[side] }}
          v_lshlrev_b32 {{ First[side] }}, 2, {{ First[side] }}
      - for: {x: 3}
        steps:
          # From elements to bytes: a product; or, where they share a byte, a shift.
          - let:
              shift: log2(4 / bytes[x]) if bytes[x] < 4 else 0
              factors: "[shift, First[x % 2]] if shift else [First[x % 2], run[x]]"
            asm: |
              {{ 's_lshr_b32' if shift else 's_mul_i32' }} {{ Pitch[x] }}, {{ Size[x % 2] }}, {{ shift or run[x] }}
              s_mul_i32 {{ S[0] }}, {{ Pitch[x] }}, {{ Size[2 if x < 2 else 1] }}
              {{ 'v_lshrrev_b32' if shift else 'v_mul_lo_u32' }} {{ At[x] }}, {{ join(factors) }}
          - {when: target.generation == 125, asm: "s_add_u32 {{ S[0] }}, {{ S[0] }}, 1"}   # an exact fit may be clamped
          - pack: {layout: buffer_resource, into: "Resource[x]", scratch: "S[1]", set: {base_address: "Pointer[x]", num_records: "S[0]"}}
      - {for: {word: Sum.size}, asm: "v_mov_b32 {{ Sum[word] }}, 0"}

      - asm: "next_k:"
      - for: {term: terms, x: 2}
        use: access
        with: {op: ('load'), data: "Loaded[term, x] if terms > 1 else [X, Y][x]", first: 0}
      - {when: terms > 1, use: arrange}
      - {call: unit, bind: {C: "Sum[0:Sum.size]", A: "X[0:X.size]", B: "Y[0:Y.size]"}}
      - asm: |
          s_sub_i32 {{ Size[2] }}, {{ Size[2] }}, {{ terms }}
          s_cmp_gt_i32 {{ Size[2] }}, 0
          s_cbranch_scc1 next_k

      # A thread past M gets an offset with its top bit set. The resource drops those past N.
      - asm: |
          v_mul_lo_u32 {{ Thread }}, {{ First[1] }}, {{ Pitch[2] }}
          v_add3_u32 {{ At[2] }}, {{ At[2] }}, {{ Thread }}, 0
          v_xad_u32 {{ Thread }}, {{ First[0] }}, -1, {{ Size[0] }}
          v_and_b32 {{ Thread }}, 0x80000000, {{ Thread }}
          v_or_b32 {{ At[2] }}, {{ At[2] }}, {{ Thread }}
      - {for: {j: 4}, use: access, with: {op: ('store'), x: 2, data: Sum, first: "j * run[2]"}}

cases:
  f32:  {}
  i8x4: {target: gfx1030, params: {block: i8x4}}
  f16:  {target: gfx1250, params: {block: f16}}
