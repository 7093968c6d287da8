# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: The two ways in which `gemm` fills TileA and TileB, a step of k at a time.
extends: amd_gemm

patterns:
  tdm:
    doc: The Tensor Data Mover fills LDS, with padded rows. Each wave has it fetch some of them.
    when: has('tdm')
    let:
      ahead: 2
      row_pad: 16
      swizzled_rows: 1
      all_waves: threads / target.lanes
      share: "[ceil_div(block_m, all_waves), ceil_div(block_n, all_waves)]"
      rows: "[share[0] * all_waves, share[1] * all_waves]"
    require:
      - {that: row_bytes <= 1024, message: "the TDM pads rows of up to 1 KiB; lower block_k or split_k"}
    registers:
      Transfer: {file: s, shape: {word: 12, side: 2}, align: 4}
      First:    {file: s, shape: {side: 2}, doc: Of the rows that this wave fetches}
    snippets:
      start:
        - for: {side: 2}
          let: {pad: "[TileA, TileB][side].down[1] - row_bytes"}
          registers: {Rows: {file: s, signed: true}}
          steps:
            - set:
                First[side]: first_lane(Thread) // target.lanes * share[side]
                Pointer[side]: Pointer[side] + First[side] * Pitch[side]
                Rows: max(Inside[side] - First[side], 0)
            - pack:
                layout: tdm
                into: Transfer[0:12, side]
                set: {tile_dim0: row_bytes, tile_dim1: "share[side]", tensor_dim1: Rows,
                      tensor_dim0_stride: "Pitch[side]", pad_amount: pad / 4 if pad else none,
                      pad_interval: row_bytes / 4 if pad else none}
        - {for: {buffer: 2}, use: refill}
      refill:
        - for: {side: 2}
          registers: {Source: {file: s, size: 2}, Width: {file: s}, To: {file: s}}
          steps:
            - set:
                Source: Pointer[side] + Next
                Width: Inside[2] * bytes // per_byte - Next
                To: "[TileA, TileB][side][0, First[side], buffer]"
            - pack:
                layout: tdm
                into: Transfer[0:12, side]
                update: {global_address: Source, tensor_dim0: Width, lds_address: To}
            - touches: buffer
              asm: tensor_load_to_lds {{ Transfer[0:4, side] }}, {{ Transfer[4:12, side] }}
        - use: step_back
    steps: [use: all]

  staged:
    doc: Each thread loads chunks into registers, and a pass later writes them to LDS, swizzled.
    when: not has('tdm')
    let:
      ahead: 3
      row_pad: 0
      rows_a_load: threads // chunks
      is_wide: has('wide_lds') and (tile == 32 or split_k > 1)   # the reads then reach all of its banks
      swizzled_rows: 1 if rows_a_load % 8 else 16 if is_wide and rows_a_load % 16 == 0 else 8
      loads:
        - ceil_div(block_m, rows_a_load) if 0 in straight else 0
        - ceil_div(block_n, rows_a_load) if 1 in straight else 0
      rows: "[loads[0] * rows_a_load or block_m, loads[1] * rows_a_load or block_n]"
    require:
      - that: threads % chunks == 0
        message: block_k is too long for {{ threads }} threads, which must load whole rows
    registers:
      Input:  {file: s, shape: {side: 2}, size: 4}
      Chunk:  {file: v, shape: {load: "loads[0] + loads[1]"}, doc: "The offset of each, A's first"}
      Stage:  {file: v, shape: {load: "loads[0] + loads[1]"}, size: 4}
      To:     {file: v, shape: {side: 2, buffer: 2}}
    snippets:
      start:
        registers: {Row: {file: v}, Column: {file: v}, Offset: {file: v}}
        steps:
          - set: {Row: Thread // chunks, Column: Thread % chunks}
          - {for: {x: straight}, use: describe, with: {resource: "Input[x]"}}
          - for: {side: straight, buffer: 2}
            set: {"To[side, buffer]": "[TileA, TileB][side][Column, Row, buffer]"}
          - for: {side: 2, n: "loads[side]"}
            let: {l: "side * loads[0] + n"}
            steps:
              - set:   # This step may be ragged.
                  Chunk[l]: Chunk[l - 1] + rows_a_load * Pitch[side] if n else Row * Pitch[side] + 16 * Column
                  Offset: Chunk[l] if Next + 16 * Column < Inside[2] * bytes // per_byte else outside
              - {use: load, with: {offset: Offset}}
          - use: step_back
          - {for: {buffer: 2}, use: refill}
      load:
        - asm: buffer_load_dwordx4 {{ Stage[l] }}, {{ offset }}, {{ Input[l >= loads[0]] }}, {{ Next }} offen
      refill:   # The later load of a pair is written first, so that one wait serves both.
        - for: {pair: "range(0, Stage.shape[0], 2)"}
          let: {both: "range(pair, min(pair + 2, Stage.shape[0]))"}
          steps:
            - for: {l: reversed(both)}
              let:
                side: l >= loads[0]
                further: "[TileA, TileB][side].down[(l - side * loads[0]) * rows_a_load]"
              asm: ds_write_b128 {{ To[side, buffer] }}, {{ Stage[l] }} offset:{{ further }}
            - {for: {l: both}, use: load, with: {offset: "Chunk[l]"}}
        - use: step_back
    steps: [use: all]
