# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: |
  Any vector block inside a whole GEMM: C[i, j] = sum of A[i, k] * B[j, k], with i or j fastest.
  Each thread makes 4 x 4 of C, straight from global memory.
extends: amd_gemm
target: gfx90a

params:
  block: {default: f32, doc: "The vector block, by name or by path"}
  layout: null   # these and their options are for `gemm`
  batched: null
  scaled: null
  bias: null
  activation: null
  split_k: null
options: null

let:
  unit: callee(block, pattern='best', tile_m=4, tile_n=4, priority=false)
  value: [unit.values.a, unit.values.b, unit.values.c]
  types: "[value[0].type, value[1].type, value[2].type]"
  bits: "[value[0].bits, value[1].bits, value[2].bits]"
  along: [0, 1, 0]
  across: [2, 2, 1]
  extents: [32, 32]
  terms: len(value[0].places) / 4   # steps of k that one call takes

require:
  - that: bits[0] & bits[0] - 1 == bits[1] & bits[1] - 1 == 0 and bits[2] >= 8
    message: the bits of A and B must be powers of two, and C must have whole bytes

kernel:
  args:
    A: {shape: {i: M, k: K}}
    B: {shape: {j: N, k: K}}
    C: {shape: {i: M, j: N}}
    M: {default: 36}
    N: {default: 20}
    K: {default: 7}
    lda: null
    ldb: null
    ldc: null
  require:
    - that: M % 4 == 0 and N % 4 == 0 and min(M, N, K) > 0
      message: M and N must be multiples of 4, and none of M, N and K may be 0
    - that: max(M + 32, N + 32) * max(N + 32, K + 4) * ceil_div(max(bits), 8) < 1 << 31 and N < 1 << 21
      message: each matrix must be well under 2 GiB
  threads: 64

computes:
  values: {a: {at: "A[i, k]"}, b: {at: "B[j, k]"}, c: {at: "C[i, j]"}}

registers:
  Input:  {file: s, shape: {side: 2}, size: 4}
  Left:   {file: s, signed: true, doc: Steps of k}
  At:     {file: v, shape: {side: 2}, doc: The offset of this thread's next four elements}
  Start:  {file: v}
  Sum:    {file: v, size: "unit.C.shape[0] * unit.C.shape[1] * unit.C.size", align: 2}
  X:      {file: v, size: "unit.A.shape[0] * unit.A.size", align: 2}
  Y:      {file: v, size: "unit.B.shape[0] * unit.B.size", align: 2}
  Loaded:
    file: v
    shape: {term: terms if terms > 1 else 0, side: 2}
    size: ceil_div(4 * max(bits[0:2]), 32)
    align: 2

snippets:
  # Four elements of a column
  load:
    let: {bytes: "4 * bits[side] / 8", data: "Loaded[term, side] if terms > 1 else [X, Y][side]"}
    steps:
      - for: {byte: "range(0, bytes, 16)"}
        let:
          part: data[byte / 4:ceil_div(min(byte + 16, bytes), 4)]
          address: "{{ At[side] }}, {{ Input[side] }}, {{ target.no_sgpr }} offen offset:{{ byte }}"
        asm: buffer_load_{{ widths[min(bytes, 16)] }} {{ part }}, {{ address }}
      - set: {"At[side]": "At[side] + Pitch[side]"}

  # Where a register holds several steps of k, each element goes where the block's contract has it.
  arrange:
    for: {side: 2, p: "value[side].places"}
    let:
      bit: (p.j if side else p.i) * bits[side]
      loaded: Loaded[p.term, side][bit // 32]
      to: ([X, Y][side][p.index[0] * [unit.A, unit.B][side].size + p.word])
    set:
      to: (loaded >> bit % 32) % (1 << bits[side]) << p.bit | (to if p.bit else 0)

patterns:
  direct:
    doc: The resources end with their matrices, so steps past K read as zero.
    steps:
      - {use: find_block, with: {leading: [M, N, M]}}
      - set:
          Place[0]: Thread % 8 * 4
          Place[1]: Thread // 8 * 4
          Left: Inside[2]
      - for: {x: 2}
        steps:
          - {use: describe, with: {resource: "Input[x]"}}
          - set: {"At[x]": "Place[x] * bits[x] // 8"}
      - {for: {word: Sum.size}, set: {"Sum[word]": 0}}

      - asm: "next_k:"
      - {for: {term: terms, side: 2}, use: load}
      - {when: terms > 1, use: arrange}
      - {call: unit, bind: {C: "Sum[0:Sum.size]", A: "X[0:X.size]", B: "Y[0:Y.size]"}}
      - set: {Left: Left - terms}
      - asm: |
          s_cmp_gt_i32 {{ Left }}, 0
          s_cbranch_scc1 next_k

      - use: find_output
      - let: {size: "4 * bits[2] / 32"}
        use: store
        with: {data: Sum, lines: "range(0, 4 * size, size)", apart: "Pitch[2]", skip: 0, is_ragged: true}

cases:
  f32:  {}
  i8x4: {target: gfx1030, params: {block: i8x4}}
  f16:  {target: gfx1250, params: {block: f16}}
