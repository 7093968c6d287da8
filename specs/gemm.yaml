# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: |
  A whole GEMM on the matrix unit: C = A * B^T, all row-major, unless its options say otherwise.
  A workgroup makes one block of C. It takes k from the end, so that the ragged step comes first.
extends: amd_gemm_mx
target: gfx942

params:
  type:    {default: f16, choices: sum_types, doc: Of A and B}
  type_c:  {auto: "sum_types[type]", choices: [f32, f16, bf16, i32, f64], doc: Of C and Bias}
  block_m: &block {type: integer, min: 16, auto: "128 if split_k == 1 else min(64, 256 // split_k)",
                   doc: Rows of C that a workgroup makes}
  block_n: {<<: *block, doc: Its columns}
  block_k: {type: integer, min: 1, doc: "Steps of k in one pass; by default, 64 bytes for each part"}
  waves_m: {type: integer, min: 1, doc: "Waves along the rows; by default, as few as hold their sums"}
  waves_n: {type: integer, min: 1, doc: Waves along the columns}
  shape:   {default: 16x16, choices: [16x16, 32x32], doc: Rows and columns of one instruction}
  accumulators: {choices: [agpr, vgpr], auto: ('agpr' if 'a' in target.files else 'vgpr')}

let:
  one: callee('matrix', type_a=type, shape=shape, accumulators=accumulators, priority=false)
  tile: one.M   # its rows and columns
  types: [one.a_type, one.b_type, type_c]
  bits: [one.values.a.bits, one.values.b.bits, "target.isa.numbers.bits[type_c]"]
  along: "[0 if layout[0] == 't' else 2, 1 if layout[1] == 'n' else 2, 1]"
  across: "[2 if layout[0] == 't' else 0, 2 if layout[1] == 'n' else 1, 0]"
  extents: [block_m, block_n]   # by side: 0 is A and the rows of C, 1 is B and the columns
  bytes: ceil_div(bits[0], 8)      # of an element of A or B
  per_byte: ceil_div(8, bits[0])   # and how many share one
  sum_words: one.c_bits / 32

  # A lane reads LDS in chunks of 16 bytes. A slice is what a wave reads of a row for one call.
  chunk_size: 128 / bits[0]   # in elements
  words: max(one.A.size, 4)
  slice: 4 * words * one.k_groups
  row_bytes: block_k * bytes // per_byte if block_k else max(slice, 64) * split_k
  slices: row_bytes / slice / split_k
  chunks: row_bytes / 16
  depth: chunks * chunk_size   # the steps of k in a pass

  # A wave takes as many rows and columns as its registers hold. Two share a side, where they can.
  is_light: one.C.size + words <= 12 and slices <= 2 and layout == 'nt'
  most_m: 128 if accumulators == 'agpr' else 64 if words <= 8 else 32
  most_n: 128 / sum_words if accumulators == 'agpr' else 64 if is_light else 32
  fewest_m: max(ceil_div(block_m, most_m), 1 if block_m % (2 * tile) or split_k > 2 else 2)
  fewest_n: max(ceil_div(block_n, most_n), 1 if block_n % (2 * tile) or split_k > 4 else 2)
  waves:
    - waves_m or (fewest_m + 1 if block_m % (tile * fewest_m) else fewest_m)
    - waves_n or (fewest_n + 1 if block_n % (tile * fewest_n) else fewest_n)
  threads: target.lanes * waves[0] * waves[1] * split_k
  tiles: "[block_m / (tile * waves[0]), block_n / (tile * waves[1])]"
  columns: >   # of a lane's sums in a tile
    [0, 1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27] if tile == 32
    else range(0, 16, one.groups) if one.run_c == 1 else range(one.run_c)
  unit: callee(one, tile_m=tiles[0], tile_n=tiles[1], steps_per_read=words / one.A.size, b_first=true)

require:
  - that: accumulators == 'vgpr' or has('shared_vgprs')
    message: "{{ target.name }} has no AGPRs that it can store from"
  - that: block_m % tile == block_n % tile == 0
    message: block_m and block_n must be multiples of {{ tile }}
  - that: threads <= 1024
    message: "{{ threads / target.lanes }} waves are {{ threads }} threads, and a workgroup has at most 1,024"
  - that: one.order == sorted(one.order)
    message: the stores do not follow the order of {{ target.name }}'s sums in waves of 64 lanes
  - that: row_bytes >= slice * split_k and (not block_k or block_k & block_k - 1 == 0)
    message: block_k must be a power of two, and at least {{ slice / 16 * chunk_size * split_k }}
  - that: block_m % (tile * waves[0]) == 0 and block_n % (tile * waves[1]) == 0
    message: "{{ join(waves, ' x ') }} waves cannot share {{ join(extents, ' x ') }} in whole
      {{ shape }} tiles; set waves_m and waves_n"

notes:
  - "Block:        {{ join(extents + [depth], ' x ') }}, by {{ join(waves, ' x ') }} waves, with {{ one.op }}"
  - "{{ one.fp8_note if types[0] == 'fp8' else '' }}"

kernel:
  require:
    - that: min(M, N, K) > 0 and lda >= [M, N, K][along[0]] and ldb >= [M, N, K][along[1]] and ldc >= N
      message: M, N and K must be at least 1, and a leading dimension at least its row
    - that: lda % chunk_size == ldb % chunk_size == 0 and (K % chunk_size == 0 or layout == 'tn')
      message: "{{ '' if layout == 'tn' else 'K, ' }}lda and ldb must be multiples of {{ chunk_size }}"
    - that: >
        max([block_m, block_n, depth][across[0]] * lda * bytes, (block_m + 1) * ldc * bits[2] / 8,
        [block_m, block_n, depth][across[1]] * ldb * bytes) < 1 << 30
      message: the rows of one workgroup must span less than 1 GiB
    - {that: M < 1 << 31 and N < block_n << 16, message: the grid would be too large}
  threads: threads
  lds:   # Short rows meet different banks anyway, so those are swizzled alike.
    TileA: &tile
      type: b128
      shape: {chunk: chunks, row: "rows[0]", buffer: 2}
      pad: row_pad
      swizzle: {bytes: 16, rows: swizzled_rows, shift: "log2(ceil_div(max(swizzled_rows, 8), chunks))"}
    TileB: {<<: *tile, shape: {chunk: chunks, row: "rows[1]", buffer: 2}}

registers:
  Left:  {file: s, signed: true, doc: "Bytes into a row, of the next step to fetch; below 0 once all are"}
  Next:  {file: s, doc: "The same, or 0: what is fetched after the last step is never multiplied"}
  From:  {file: v, shape: {chunk: slices * words / 4, side: 2, buffer: 2}, doc: A lane's addresses in LDS}
  PartA: {file: v, shape: {m: "tiles[0]", turn: 2}, size: words}
  PartB: {file: v, shape: {n: "tiles[1]", turn: 2}, size: words}
  Sum:   {file: "{{ one.C.file }}", shape: {m: "tiles[0]", n: "tiles[1]"}, size: one.C.size}

snippets:
  # A pattern gives `start`, which fetches the first `ahead` steps, and `refill`, for a buffer that is free.
  all:
    - {use: find_block, with: {leading: [lda, ldb, ldc]}}
    - set: {Left: "(Inside[2] * bytes - 1) // (row_bytes * per_byte) * row_bytes", Next: Left}
    - use: start
    - use: find_places
    - {for: {n: "tiles[1]", m: "tiles[0]", word: Sum.size}, set: {"Sum[m, n][word]": 0}}
    - use: barrier
    - {use: read, with: {buffer: 0, part: 0, turn: 0}}
    - asm: "pass:"
    - for: {buffer: 2}
      steps:
        - use: multiply
        - asm: |
            s_cmp_eq_i32 {{ Left }}, {{ -(ahead + 1) * row_bytes }}
            {{ 's_cbranch_scc0 pass' if buffer else 's_cbranch_scc1 done' }}
    - asm: "done:"
    - drain: true
    - use: finish
    - use: store_block

  # The order of k is free, so each group of lanes takes whole chunks in turn, from its wave's part.
  find_places:
    registers: {Wave: {file: v}, Group: {file: v}}
    steps:
      - set:
          Wave: Thread % 1024 // target.lanes // split_k
          Group: Thread // tile % one.groups
          Place[0]: Wave % waves[0] * tile * tiles[0] + Thread % tile
          Place[1]: Wave // waves[0] * tile * tiles[1] + Thread % tile
      - for: {side: 2, c: "From.shape[0]", buffer: 2}
        set:
          From[c, side, buffer]: >
            [TileA, TileB][side][c * one.k_groups + Group % one.k_groups
            + Thread // target.lanes % split_k * (chunks / split_k), Place[side], buffer]
      - set: {"Place[1]": "Place[1] // tile * tile + Group * one.run_c"}   # where its sums lie

  read:
    - for: {side: 2, t: "tiles[side]", c: words / 4}
      let:
        to: "[PartA, PartB][side][t, turn][4 * c:4 * c + 4]"
        further: "[TileA, TileB][side].down[tile * t]"
      touches: buffer
      asm: ds_read_b128 {{ to }}, {{ From[part * words / 4 + c, side, buffer] }} offset:{{ further }}

  # While one slice is multiplied, the next is read. After the last read, the buffer is refilled.
  multiply:
    - for: {s: slices}
      let: {now: (buffer * slices + s) % 2, is_last: s == slices - 1}
      steps:
        - drain: [('lds')]
        - {when: is_last, use: barrier}
        - interleave:
            - use: product
            - {use: read, with: {buffer: (buffer + is_last) % 2, part: (s + 1) % slices, turn: 1 - now}}
            - {when: is_last, use: refill}

  product: {call: unit, bind: {C: Sum, A: "PartA[0:tiles[0], now]", B: "PartB[0:tiles[1], now]"}}
  step_back: {set: {Left: Left - row_bytes, Next: "max(Left, 0)"}}
  finish: []   # where a child changes the sums; docs/gemm.md has an example

cases:
  staged: {params: {type: bf16, block_m: 32, block_n: 16, waves_m: 1, M: 37, N: 19, K: 72}}
  wmma:   {target: gfx1200, params: {type: i8, block_m: 16, block_n: 16, M: 5, N: 33, K: 16, ldc: 40}}
  tdm:    {target: gfx1250, params: {block_m: 32, block_n: 16, M: 37, N: 19, K: 72, lda: 80}}

