# yaml-language-server: $schema=../schema/block.schema.json
version: 1
kind: block
doc: |
  A whole GEMM on the matrix unit: C = A * B^T, all row-major.
  A workgroup makes one block of C. It takes k from the end, so that the ragged step comes first.
target: gfx942
waits: auto

params:
  type:    {default: f16, choices: [f16, bf16, i8, fp8, f32, f64], doc: Of A and B}
  block_m: {default: 128, min: 16, doc: Rows of C that a workgroup makes}
  block_n: {default: 128, min: 16, doc: Its columns}
  block_k: {type: integer, min: 1, doc: "Steps of k in one pass; by default, 64 bytes of them"}
  waves_m: {type: integer, min: 1, doc: "Waves along the rows; by default, as few as hold their sums"}
  waves_n: {type: integer, min: 1, doc: Waves along the columns}
  accumulators: {choices: [agpr, vgpr], auto: ('agpr' if 'a' in target.files else 'vgpr')}

let:
  one: callee('matrix', type_a=type, tile_m=1, tile_n=1, accumulators=accumulators)
  bytes: one.values.a.bits / 8
  sum_bytes: one.values.c.bits / 8
  block: [block_m, block_n]   # by side: 0 is A and the rows of C, 1 is B and the columns

  # A lane reads LDS in chunks of 16 bytes. A slice is what the wave reads of a row for one call.
  words: max(one.A.size, 4)
  slice: 4 * words * one.k_groups
  row_bytes: block_k * bytes if block_k else max(slice, 64)
  slices: row_bytes / slice
  chunks: row_bytes / 16

  # The most instructions along each side whose sums and parts fit a wave's registers
  most: >
    [8, 32 / one.C.size] if accumulators == 'agpr'
    else [4, 4] if 16 * one.C.size + 16 * words <= 192 and slices <= 2
    else [4, 2] if 8 * one.C.size + 12 * words <= 192 else [2, 2]
  least_m: max(ceil_div(block_m // 16, most[0]), 2 - block_m // 16 % 2)
  least_n: max(ceil_div(block_n // 16, most[1]), 2 - block_n // 16 % 2)
  waves: "[waves_m or least_m + (block_m // 16 % least_m > 0), waves_n or least_n + (block_n // 16 % least_n > 0)]"
  threads: target.lanes * waves[0] * waves[1]
  tiles: "[block_m / (16 * waves[0]), block_n / (16 * waves[1])]"
  # Of the sums that a lane holds in one tile, from its first
  columns: range(0, 16, one.groups) if one.run_c == 1 else range(one.run_c)
  unit: callee(one, tile_m=tiles[0], tile_n=tiles[1], steps_per_read=words / one.A.size, b_first=true, priority=false)

require:
  - that: accumulators == 'vgpr' or has('shared_vgprs')
    message: "{{ target.name }} has no AGPRs that it can store from"
  - that: block_m % 16 == block_n % 16 == 0
    message: block_m and block_n must be multiples of 16
  - that: threads <= 1024
    message: "{{ waves[0] }} x {{ waves[1] }} waves are {{ threads }} threads, and a workgroup has at most 1,024"
  - that: one.order == sorted(one.order)
    message: the stores do not follow the order of {{ target.name }}'s sums in waves of 64 lanes
  - that: row_bytes >= slice and row_bytes & row_bytes - 1 == 0
    message: block_k must be a power of two, and at least {{ slice / bytes }}
  - that: block_m % (16 * waves[0]) == 0 and block_n % (16 * waves[1]) == 0
    message: "{{ waves[0] }} x {{ waves[1] }} waves cannot share {{ block_m }} x {{ block_n }} in whole 16 x 16 tiles; set waves_m and waves_n"

notes:
  - "Block:        {{ block_m }} x {{ block_n }} x {{ row_bytes / bytes }}, by {{ waves[0] }} x {{ waves[1] }} waves, with {{ one.op }}"
  - "{{ one.fp8_note if type == 'fp8' else '' }}"

kernel:
  args:
    A: {type: "{{ type }}", shape: {k: lda, i: M}}
    B: {type: "{{ type }}", shape: {k: ldb, j: N}}
    C: {type: "{{ one.type_c }}", shape: {j: ldc, i: M}}
    M: {type: u32, default: 150}
    N: {type: u32, default: 131}
    K: {type: u32, default: 144}
    lda: {type: u32, auto: K}
    ldb: {type: u32, auto: K}
    ldc: {type: u32, auto: N}
  require:
    - that: min(M, N, K) > 0 and min(lda, ldb) >= K and ldc >= N
      message: M, N and K must be at least 1, and a leading dimension at least its row
    - that: (K | lda | ldb) * bytes % 16 == 0
      message: K, lda and ldb must be multiples of {{ 16 / bytes }}
    - that: max(block_m * lda * bytes, block_n * ldb * bytes, (block_m + 1) * ldc * sum_bytes) < 1 << 30
      message: the rows of one workgroup must span less than 1 GiB
    - that: M < 1 << 31 and N < block_n << 16
      message: the grid would be too large
  threads: threads
  grid: ["ceil_div(M, block_m)", "ceil_div(N, block_n)"]
  lds:
    TileA: {type: u8, shape: {byte: pitch, row: "rows[0]", buffer: 2}}
    TileB: {type: u8, shape: {byte: pitch, row: "rows[1]", buffer: 2}}

computes:
  for: {i: M, j: N, k: K}
  formula: c += a * b
  values:
    a: {at: "A[k, i]"}
    b: {at: "B[k, j]"}
    c: {at: "C[j, i]", from: 0}

registers:
  Launch:  {file: s, base: 0, size: target.launch_sgprs}
  Pointer: {file: s, shape: {matrix: 3}, size: 2, doc: "To this workgroup's part of A, B and C"}
  Pitch:   {file: s, shape: {matrix: 3}, doc: Bytes from one row to the next}
  Rows:    {file: s, shape: {side: 2}, doc: How many of this block lie inside the matrix}
  First:   {file: s, shape: {side: 2}, doc: The block's first row and column}
  Depth:   {file: s, doc: K in bytes}
  Next:    {file: s, doc: "Bytes into a row, of the next step to fetch"}
  Left:    {file: s, doc: Bytes of k after this pass}
  S:       {file: s, shape: {n: 2}, align: 2}
  Output:  {file: s, size: 4}
  Thread:  {file: v, base: 0}
  V:       {file: v, shape: {n: 3}}
  Group:   {file: v, doc: Which 16 lanes of its wave this lane is among}
  Row:     {file: v, shape: {side: 2}, doc: The first row of each tile that this lane reads}
  From:    {file: v, shape: {chunk: slices * words / 4, side: 2, buffer: 2}, doc: Its addresses in LDS}
  PartA:   {file: v, shape: {m: "tiles[0]", turn: 2}, size: words}
  PartB:   {file: v, shape: {n: "tiles[1]", turn: 2}, size: words}
  Sum:     {file: "{{ one.C.file }}", shape: {m: "tiles[0]", n: "tiles[1]"}, size: one.C.size}

snippets:
  # A pattern gives `start`, which fetches the first steps, and `refill`, for a buffer that is done with.
  all:
    - use: find_block
    - use: start
    - use: find_reads
    - for: {n: "tiles[1]", m: "tiles[0]", word: Sum.size}
      asm: "{{ 'v_accvgpr_write_b32' if accumulators == 'agpr' else 'v_mov_b32' }} {{ Sum[m, n][word] }}, 0"
    - use: barrier
    - {use: read, with: {buffer: 0, part: 0, turn: 0}}
    - asm: "pass:"
    - {use: multiply, with: {buffer: 0}}
    - asm: s_cbranch_scc1 done
    - {use: multiply, with: {buffer: 1}}
    - asm: |
        s_cbranch_scc0 pass
        done:
    - drain: true
    - use: store

  find_block:
    - {for: {axis: 2}, use: group_id, with: {to: "First[axis]"}}
    - for: {x: 3}
      steps:
        - {use: load_argument, with: {to: "Pointer[x]", argument: "[A, B, C][x]"}}
        - {use: load_argument, with: {to: "Pitch[x]", argument: "[lda, ldb, ldc][x]"}}
        - {use: load_argument, with: {to: "[Rows[0], Rows[1], Depth][x]", argument: "[M, N, K][x]"}}
    - for: {side: 2}
      asm: |
        s_mul_i32 {{ First[side] }}, {{ First[side] }}, {{ block[side] }}
        s_sub_u32 {{ Rows[side] }}, {{ Rows[side] }}, {{ First[side] }}
        s_min_u32 {{ Rows[side] }}, {{ Rows[side] }}, {{ block[side] }}
    - for: {x: 3}
      steps:
        - asm: s_mul_i32 {{ Pitch[x] }}, {{ Pitch[x] }}, {{ bytes if x < 2 else sum_bytes }}
        - {use: advance, with: {pointer: "Pointer[x]", count: "First[x % 2]", step: "Pitch[x]"}}
    - {use: advance, with: {pointer: "Pointer[2]", count: "First[1]", step: sum_bytes}}
    - asm: |
        s_mul_i32 {{ Depth }}, {{ Depth }}, {{ bytes }}
        s_sub_u32 {{ Next }}, {{ Depth }}, 1
        s_and_b32 {{ Next }}, {{ Next }}, {{ -row_bytes }}
        s_mov_b32 {{ Left }}, {{ Next }}

  advance:
    - asm: |
        s_mul_i32 {{ S[0] }}, {{ count }}, {{ step }}
        s_mul_hi_u32 {{ S[1] }}, {{ count }}, {{ step }}
        s_add_u32 {{ pointer[0] }}, {{ pointer[0] }}, {{ S[0] }}
        s_addc_u32 {{ pointer[1] }}, {{ pointer[1] }}, {{ S[1] }}

  # Past the start of k it fetches the first step again, which nothing then multiplies.
  step_back:
    - asm: |
        s_max_u32 {{ Next }}, {{ Next }}, {{ row_bytes }}
        s_sub_u32 {{ Next }}, {{ Next }}, {{ row_bytes }}

  # A buffer resource that ends with the last element of the last row.
  describe:
    - asm: |
        s_sub_u32 {{ S[0] }}, {{ Rows[x % 2] }}, 1
        s_mul_i32 {{ S[0] }}, {{ S[0] }}, {{ Pitch[x] }}
        s_add_u32 {{ S[0] }}, {{ S[0] }}, {{ width }}
    - pack: {layout: buffer_resource, into: resource, scratch: "S[1]", set: {base_address: "Pointer[x]", num_records: "S[0]"}}

  # The order of k is free, so each group of 16 lanes takes whole chunks in turn.
  find_reads:
    - asm: |
        v_bfe_u32 {{ Group }}, {{ Thread }}, 4, {{ log2(one.groups) }}
        v_lshrrev_b32 {{ Row[0] }}, {{ log2(target.lanes) }}, {{ Thread }}
        v_mul_u32_u24 {{ Row[1] }}, {{ ceil_div(1024, waves[0]) }}, {{ Row[0] }}
        v_lshrrev_b32 {{ Row[1] }}, 10, {{ Row[1] }}  // the wave's number, divided by waves_m
        v_mul_u32_u24 {{ V[0] }}, {{ waves[0] }}, {{ Row[1] }}
        v_sub_u32 {{ Row[0] }}, {{ Row[0] }}, {{ V[0] }}
    - for: {side: 2}
      steps:
        - asm: |
            v_mul_u32_u24 {{ Row[side] }}, {{ 16 * tiles[side] }}, {{ Row[side] }}
            v_and_or_b32 {{ Row[side] }}, {{ Thread }}, 15, {{ Row[side] }}
        - for: {chunk: "From.shape[0]"}
          steps:
            - asm: |
                v_and_b32 {{ V[0] }}, {{ one.k_groups - 1 }}, {{ Group }}
                v_or_b32 {{ V[0] }}, {{ chunk * one.k_groups }}, {{ V[0] }}
            - {use: in_lds, with: {row: "Row[side]", to: "From[chunk, side, 0]", more: "From[chunk, side, 1]"}}

  # The address of chunk V[0] of a row, in both buffers. Chunks change places, alike every `period` rows.
  in_lds:
    - let: {low: "3 - log2(min(chunks, 8))"}   # rows that share the 128 bytes of the banks
      when: period > 1
      asm: |
        v_bfe_u32 {{ V[1] }}, {{ row }}, {{ low }}, {{ log2(period) - low }}
        v_xor_b32 {{ V[0] }}, {{ V[0] }}, {{ V[1] }}
    - let: {tile: "[TileA, TileB][side]"}
      asm: |
        v_mul_u32_u24 {{ to }}, {{ pitch }}, {{ row }}
        v_lshl_add_u32 {{ to }}, {{ V[0] }}, 4, {{ to }}
        v_add_u32 {{ more }}, {{ tile[0, 0, 1] }}, {{ to }}
        v_add_u32 {{ to }}, {{ tile[0, 0, 0] }}, {{ to }}

  read:
    - for: {side: 2, t: "tiles[side]", c: words / 4}
      touches: buffer
      asm: ds_read_b128 {{ [PartA, PartB][side][t, turn][4 * c:4 * c + 4] }}, {{ From[part * words / 4 + c, side, buffer] }} offset:{{ 16 * t * pitch }}

  # While one slice is multiplied, the next is read. After the last read, the buffer is refilled.
  multiply:
    - for: {s: slices}
      let: {now: (buffer * slices + s) % 2, is_last: s == slices - 1}
      steps:
        - drain: [('lds')]
        - {when: is_last, use: barrier}
        - interleave:
            - {call: unit, bind: {C: Sum, A: "PartA[0:tiles[0], now]", B: "PartB[0:tiles[1], now]"}}
            - {use: read, with: {buffer: buffer ^ is_last, part: (s + 1) % slices, turn: 1 - now}}
            - {when: is_last, use: refill}
    - asm: s_sub_u32 {{ Left }}, {{ Left }}, {{ row_bytes }}

  # A lane holds runs of neighbours in a row. The resource drops the rows past M.
  store:
    - asm: |
        v_and_b32 {{ Row[1] }}, -16, {{ Row[1] }}
        v_mad_u32_u24 {{ Row[1] }}, {{ Group }}, {{ one.run_c }}, {{ Row[1] }}
    - use: finish
    - asm: s_mul_i32 {{ Depth }}, {{ Rows[1] }}, {{ sum_bytes }}
    - {use: describe, with: {x: 2, width: Depth, resource: Output}}
    - asm: |
        v_mul_lo_u32 {{ V[2] }}, {{ Row[0] }}, {{ Pitch[2] }}
        v_mad_u32_u24 {{ V[2] }}, {{ Row[1] }}, {{ sum_bytes }}, {{ V[2] }}
        s_lshl_b32 {{ Pitch[2] }}, {{ Pitch[2] }}, 4
        s_cmp_eq_u32 {{ Rows[1] }}, {{ block_n }}
        s_cbranch_scc0 ragged
    - {use: store_runs, with: {run: "min(one.run_c, 16 / sum_bytes)", is_ragged: false}}
    - asm: |
        s_endpgm
        ragged:
    - {use: store_runs, with: {run: 1, is_ragged: true}}

  store_runs:
    - for: {n: "tiles[1]", e: "range(0, len(columns), run)"}
      let:
        column: 16 * n + columns[e]
        first: e * sum_bytes / 4
        size: run * sum_bytes / 4
      steps:
        - asm: v_add_u32 {{ V[0] }}, {{ column * sum_bytes }}, {{ V[2] }}
        - {when: is_ragged, use: drop_past, with: {offset: "V[0]", here: "Row[1]", beyond: column, end: "Rows[1]"}}
        - for: {m: "tiles[0]"}
          steps:
            - {when: m > 0, asm: "v_add_u32 {{ V[0] }}, {{ Pitch[2] }}, {{ V[0] }}"}
            - asm: buffer_store_dword{{ 'x' + join(size) if size > 1 else '' }} {{ Sum[m, n][first:first + size] }}, {{ V[0] }}, {{ Output }}, {{ target.no_sgpr }} offen

  # Sets an offset's top bit, which puts it outside any resource, unless here + beyond < end.
  drop_past:
    - asm: |
        v_add_u32 {{ V[1] }}, {{ beyond + 1 }}, {{ here }}
        v_sub_u32 {{ V[1] }}, {{ end }}, {{ V[1] }}
        v_and_b32 {{ V[1] }}, 0x80000000, {{ V[1] }}
        v_or_b32 {{ offset }}, {{ offset }}, {{ V[1] }}

  finish: []   # where a child changes the sums; docs/gemm.md has an example

patterns:
  tdm:
    doc: The Tensor Data Mover fills LDS, with padded rows. Each wave has it fetch some of them.
    when: has('tdm')
    let:
      period: 1
      pitch: row_bytes + 16
      share: "[ceil_div(block_m, waves[0] * waves[1]), ceil_div(block_n, waves[0] * waves[1])]"
      rows: "[share[0] * waves[0] * waves[1], share[1] * waves[0] * waves[1]]"
    registers:
      Transfer: {file: s, shape: {word: 12, side: 2}, align: 4}
      Local:    {file: s, shape: {side: 2}, doc: Where this wave's rows lie in a buffer}
      Wave:     {file: s}
    snippets:
      start:
        - asm: |
            v_readfirstlane_b32 {{ Wave }}, {{ Thread }}
            s_lshr_b32 {{ Wave }}, {{ Wave }}, {{ log2(target.lanes) }}
        - for: {side: 2}
          steps:
            - asm: s_mul_i32 {{ Local[side] }}, {{ Wave }}, {{ share[side] }}
            - {use: advance, with: {pointer: "Pointer[side]", count: "Local[side]", step: "Pitch[side]"}}
            - asm: |
                s_sub_i32 {{ S[0] }}, {{ Rows[side] }}, {{ Local[side] }}
                s_max_i32 {{ S[0] }}, {{ S[0] }}, 0
                s_mul_i32 {{ Local[side] }}, {{ Local[side] }}, {{ pitch }}
            - pack:
                layout: tdm
                into: Transfer[0:12, side]
                scratch: S[1]
                set: {tile_dim0: row_bytes, tile_dim1: "share[side]", tensor_dim1: "S[0]", tensor_dim0_stride: "Pitch[side]", pad_interval: row_bytes / 4, pad_amount: 4}
        - {for: {buffer: 2}, use: refill}
      refill:
        - for: {side: 2}
          steps:
            - asm: |
                s_add_u32 {{ Output[0] }}, {{ Pointer[side][0] }}, {{ Next }}
                s_addc_u32 {{ Output[1] }}, {{ Pointer[side][1] }}, 0
                s_sub_u32 {{ Output[2] }}, {{ Depth }}, {{ Next }}
                s_add_u32 {{ Output[3] }}, {{ Local[side] }}, {{ [TileA, TileB][side][0, 0, buffer] }}
            - pack:
                layout: tdm
                into: Transfer[0:12, side]
                scratch: S[1]
                update: {global_address: "Output[0:2]", tensor_dim0: "Output[2]", lds_address: "Output[3]"}
            - touches: buffer
              asm: tensor_load_to_lds {{ Transfer[0:4, side] }}, {{ Transfer[4:12, side] }}
        - use: step_back
    steps: [use: all]

  staged:
    doc: Each thread loads chunks into registers, and a pass later writes them to LDS, swizzled.
    when: not has('tdm')
    let:
      pitch: row_bytes
      rows_a_load: threads // chunks
      period: min(rows_a_load & -rows_a_load, 8)
      loads: "[ceil_div(block_m, rows_a_load), ceil_div(block_n, rows_a_load)]"
      rows: "[loads[0] * rows_a_load, loads[1] * rows_a_load]"
    also_require:
      - that: threads % chunks == 0
        message: block_k is too long for {{ threads }} threads, which must load whole rows
    registers:
      Input:  {file: s, shape: {side: 2}, size: 4}
      Offset: {file: v, shape: {load: "loads[0] + loads[1]"}, doc: "Of each chunk, A's first"}
      Stage:  {file: v, shape: {load: "loads[0] + loads[1]"}, size: 4}
      To:     {file: v, shape: {side: 2, buffer: 2}}
    snippets:
      start:
        - for: {side: 2}
          steps:
            - {use: describe, with: {x: side, width: Depth, resource: "Input[side]"}}
            - asm: |
                v_lshrrev_b32 {{ V[2] }}, {{ log2(chunks) }}, {{ Thread }}
                v_and_b32 {{ V[0] }}, {{ chunks - 1 }}, {{ Thread }}
                v_lshlrev_b32 {{ Group }}, 4, {{ V[0] }}
            - {use: in_lds, with: {row: "V[2]", to: "To[side, 0]", more: "To[side, 1]"}}
            - for: {l: "range(side * loads[0], loads[0] + side * loads[1])"}
              asm: |
                v_mul_lo_u32 {{ Offset[l] }}, {{ V[2] }}, {{ Pitch[side] }}
                v_add_u32 {{ Offset[l] }}, {{ Offset[l] }}, {{ Group }}
                v_add_u32 {{ V[2] }}, {{ rows_a_load }}, {{ V[2] }}
        # Only the first step can be ragged.
        - asm: |
            s_sub_u32 {{ S[0] }}, {{ Depth }}, {{ Next }}
            v_mov_b32 {{ V[2] }}, 0
        - {use: drop_past, with: {offset: "V[2]", here: Group, beyond: 0, end: "S[0]"}}
        - for: {l: "Stage.shape[0]"}
          steps:
            - asm: v_or_b32 {{ V[0] }}, {{ V[2] }}, {{ Offset[l] }}
            - {use: load, with: {offset: "V[0]"}}
        - use: step_back
        - {for: {buffer: 2}, use: refill}
      load:
        - asm: buffer_load_dwordx4 {{ Stage[l] }}, {{ offset }}, {{ Input[l >= loads[0]] }}, {{ Next }} offen
      # The later load of a pair is written first, so that one wait serves both.
      refill:
        - for: {pair: "range(0, Stage.shape[0], 2)"}
          let: {both: "range(pair, min(pair + 2, Stage.shape[0]))"}
          steps:
            - for: {l: reversed(both)}
              let: {side: "l >= loads[0]"}
              asm: ds_write_b128 {{ To[side, buffer] }}, {{ Stage[l] }} offset:{{ (l - side * loads[0]) * rows_a_load * pitch }}
            - {for: {l: both}, use: load, with: {offset: "Offset[l]"}}
        - use: step_back
    steps: [use: all]

cases:
  staged: {params: {type: bf16, block_m: 32, block_n: 16, waves_m: 1, M: 37, N: 19, K: 72}}
  wmma:   {target: gfx1200, params: {type: i8, block_m: 16, block_n: 16, M: 5, N: 33, K: 16, ldc: 40}}
  tdm:    {target: gfx1250, params: {block_m: 32, block_n: 16, M: 37, N: 19, K: 72, lda: 80}}
