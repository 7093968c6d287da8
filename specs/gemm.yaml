# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: |
  A whole GEMM on the matrix unit: C = A * B^T, all row-major.
  A workgroup makes one block of C. It takes k from the end, so that the ragged step comes first.
extends: gemm_fetch
target: gfx942

params:
  type:    {default: f16, choices: [f16, bf16, i8, fp8, f32, f64], doc: Of A and B}
  block_m: {default: 128, min: 16, doc: Rows of C that a workgroup makes}
  block_n: {default: 128, min: 16, doc: Its columns}
  block_k: {type: integer, min: 1, doc: "Steps of k in one pass; by default, 64 bytes of them"}
  waves_m: {type: integer, min: 1, doc: "Waves along the rows; by default, as few as hold their sums"}
  waves_n: {type: integer, min: 1, doc: Waves along the columns}
  accumulators: {choices: [agpr, vgpr], auto: ('agpr' if 'a' in target.files else 'vgpr')}

let:
  one: callee('matrix', type_a=type, tile_m=1, tile_n=1, accumulators=accumulators, priority=false)
  types: [type, type, one.type_c]
  bits: [one.values.a.bits, one.values.b.bits, one.values.c.bits]
  along: [2, 2, 1]
  across: [0, 1, 0]
  extents: [block_m, block_n]   # by side: 0 is A and the rows of C, 1 is B and the columns
  bytes: bits[0] / 8

  # A lane reads LDS in chunks of 16 bytes. A slice is what a wave reads of a row for one call.
  words: max(one.A.size, 4)
  slice: 4 * words * one.k_groups
  row_bytes: block_k * bytes if block_k else max(slice, 64)
  slices: row_bytes / slice
  chunks: row_bytes / 16

  # A wave takes as many 16 x 16 tiles as its registers hold. Two share a side, where they can.
  is_light: one.C.size + words <= 12 and slices <= 2
  most_m: 8 if accumulators == 'agpr' else 4 if words <= 8 else 2
  most_n: 32 / one.C.size if accumulators == 'agpr' else 4 if is_light else 2
  fewest_m: max(ceil_div(block_m, 16 * most_m), 1 if block_m % 32 else 2)
  fewest_n: max(ceil_div(block_n, 16 * most_n), 1 if block_n % 32 else 2)
  waves:
    - waves_m or (fewest_m + 1 if block_m % (16 * fewest_m) else fewest_m)
    - waves_n or (fewest_n + 1 if block_n % (16 * fewest_n) else fewest_n)
  threads: target.lanes * waves[0] * waves[1]
  tiles: "[block_m / (16 * waves[0]), block_n / (16 * waves[1])]"
  columns: range(0, 16, one.groups) if one.run_c == 1 else range(one.run_c)   # of a lane's sums in a tile
  unit: callee(one, tile_m=tiles[0], tile_n=tiles[1], steps_per_read=words / one.A.size, b_first=true)

require:
  - that: accumulators == 'vgpr' or has('shared_vgprs')
    message: "{{ target.name }} has no AGPRs that it can store from"
  - {that: block_m % 16 == block_n % 16 == 0, message: block_m and block_n must be multiples of 16}
  - that: threads <= 1024
    message: "{{ join(waves, ' x ') }} waves are {{ threads }} threads, and a workgroup has at most 1,024"
  - that: one.order == sorted(one.order)
    message: the stores do not follow the order of {{ target.name }}'s sums in waves of 64 lanes
  - that: row_bytes >= slice and row_bytes & row_bytes - 1 == 0
    message: block_k must be a power of two, and at least {{ slice / bytes }}
  - that: block_m % (16 * waves[0]) == 0 and block_n % (16 * waves[1]) == 0
    message: "{{ join(waves, ' x ') }} waves cannot share {{ join(extents, ' x ') }} in whole 16 x 16 tiles;
      set waves_m and waves_n"

notes:
  - "Block:        {{ join(extents + [row_bytes / bytes], ' x ') }}, by {{ join(waves, ' x ') }} waves,
    with {{ one.op }}"
  - "{{ one.fp8_note if type == 'fp8' else '' }}"

kernel:
  require:
    - that: min(M, N, K) > 0 and min(lda, ldb) >= K and ldc >= N
      message: M, N and K must be at least 1, and a leading dimension at least its row
    - that: K * bytes % 16 == lda * bytes % 16 == ldb * bytes % 16 == 0
      message: K, lda and ldb must be multiples of {{ 16 / bytes }}
    - that: max(block_m * lda * bytes, block_n * ldb * bytes, (block_m + 1) * ldc * bits[2] / 8) < 1 << 30
      message: the rows of one workgroup must span less than 1 GiB
    - {that: M < 1 << 31 and N < block_n << 16, message: the grid would be too large}
  threads: threads
  lds:   # Rows of under 128 bytes meet different banks anyway, so those are swizzled alike.
    TileA: &tile
      type: b128
      shape: {chunk: chunks, row: "rows[0]", buffer: 2}
      pad: 16 if has('tdm') else 0
      swizzle: {bytes: 16, rows: swizzled_rows, shift: "log2(ceil_div(128, row_bytes))"}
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
    - set: {Left: "(Inside[2] * bytes - 1) // row_bytes * row_bytes", Next: Left}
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

  # The order of k is free, so each group of 16 lanes takes whole chunks in turn.
  find_places:
    registers: {Wave: {file: v}, Group: {file: v}}
    steps:
      - set:
          Wave: Thread % 1024 // target.lanes
          Group: Thread // 16 % one.groups
          Place[0]: Wave % waves[0] * 16 * tiles[0] + Thread % 16
          Place[1]: Wave // waves[0] * 16 * tiles[1] + Thread % 16
      - for: {side: 2, c: "From.shape[0]", buffer: 2}
        set:
          From[c, side, buffer]: >
            [TileA, TileB][side][c * one.k_groups + Group % one.k_groups, Place[side], buffer]
      - set: {"Place[1]": "Place[1] // 16 * 16 + Group * one.run_c"}   # where its sums lie

  read:
    - for: {side: 2, t: "tiles[side]", c: words / 4}
      let:
        to: "[PartA, PartB][side][t, turn][4 * c:4 * c + 4]"
        further: "[TileA, TileB][side].down[16 * t]"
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
            - {call: unit, bind: {C: Sum, A: "PartA[0:tiles[0], now]", B: "PartB[0:tiles[1], now]"}}
            - {use: read, with: {buffer: (buffer + is_last) % 2, part: (s + 1) % slices, turn: 1 - now}}
            - {when: is_last, use: refill}

  step_back: {set: {Left: Left - row_bytes, Next: "max(Left, 0)"}}
  finish: []   # where a child changes the sums; docs/gemm.md has an example

  # A lane stores runs of neighbours in a row; or single elements, where the block passes the edge of N.
  store_block:
    registers: {Start: {file: v}, Apart: {file: s}}
    steps:
      - use: find_output
      - set: {Apart: "16 * Pitch[2]"}
      - asm: |
          s_cmp_eq_u32 {{ Inside[1] }}, {{ block_n }}
          s_cbranch_scc0 ragged
      - for: {is_ragged: [false, true]}
        let: {each: "bits[2] / 32", run: "1 if is_ragged else min(one.run_c, 4 / each)"}
        steps:
          - {when: is_ragged, steps: [asm: s_endpgm, asm: "ragged:"]}
          - for: {n: "tiles[1]", e: "range(0, len(columns), run)"}
            let: {data: "Sum[0:tiles[0], n]", lines: "range(e * each, data.size, Sum.size)"}
            use: store
            with: {apart: Apart, skip: "16 * n + columns[e]", size: run * each}

cases:
  staged: {params: {type: bf16, block_m: 32, block_n: 16, waves_m: 1, M: 37, N: 19, K: 72}}
  wmma:   {target: gfx1200, params: {type: i8, block_m: 16, block_n: 16, M: 5, N: 33, K: 16, ldc: 40}}
  tdm:    {target: gfx1250, params: {block_m: 32, block_n: 16, M: 37, N: 19, K: 72, lda: 80}}
