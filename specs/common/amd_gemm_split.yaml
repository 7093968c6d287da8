# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: |
  How `gemm` splits k. Each wave becomes `split_k` waves, which take a part of every pass each.
  The first of them adds up their sums through LDS, always in the same order, and goes on alone.
extends: amd_gemm_layout

params:
  split_k: {max: 16}

options:
  split:
    when: split_k > 1
    require:
      - that: split_k & split_k - 1 == 0
        message: split_k must be a power of two, so that the parts share a pass evenly
    kernel:
      lds:
        Partial:
          type: b128
          shape: {lane: target.lanes, m: "tiles[0]", chunk: one.C.size / 4, wave: threads / target.lanes}
          shares: TileA
    snippets:
      finish: [use: add_parts, use: super]
      add_parts:
        registers: {Wave: {file: s}, Part: {file: s}, Own: {file: v}}
        steps:
          - set:
              Wave: first_lane(Thread) // target.lanes
              Part: Wave % split_k
              Own: Partial[Thread % target.lanes, 0, 0, Wave]
          - {for: {n: "tiles[1]"}, use: exchange}
          - asm: |
              s_cmp_eq_u32 {{ Part }}, 0
              s_cbranch_scc1 first_part
              s_endpgm
              first_part:

      # One column of tiles at a time, so that they fit where TileA and TileB were.
      exchange:
        - use: barrier
        - for: {chunk: one.C.size / 4, m: "tiles[0]"}
          let: {further: "Partial[0, m, chunk, 0] - Partial.offset"}
          asm: ds_write_b128 {{ Own }}, {{ Sum[m, n][4 * chunk:4 * chunk + 4] }} offset:{{ further }}
        - use: barrier
        - asm: |
            s_cmp_eq_u32 {{ Part }}, 0
            s_cbranch_scc0 added
        - {for: {chunk: one.C.size / 4}, use: add_chunk}
        - asm: "added:"

      add_chunk:   # PartA is free, and holds the total and the next part.
        - for: {part: split_k}
          registers: {Theirs: {file: v, doc: An offset reaches only 64 KiB}}
          steps:
            - set: {Theirs: "Own + (Partial[0, 0, chunk, part] - Partial.offset)"}
            - for: {m: "tiles[0]"}
              let: {further: "Partial[0, m, 0, 0] - Partial.offset"}
              asm: ds_read_b128 {{ PartA[m, part > 0][0:4] }}, {{ Theirs }} offset:{{ further }}
            - for: {m: "tiles[0]", first: "range(0, 4, sum_words)"}
              let: {last: first + sum_words, total: "PartA[m, 0][first:last]"}
              when: part > 0
              asm: "{{ adds[one.c_type] }} {{ total }}, {{ PartA[m, 1][first:last] }}, {{ total }}"
        - {for: {m: "tiles[0]", word: 4}, set: {"Sum[m, n][4 * chunk + word]": "PartA[m, 0][word]"}}

cases:
  double: {params: {block_m: 16, block_n: 16, M: 19, N: 18, type: f64, scaled: true, split_k: 2}}
