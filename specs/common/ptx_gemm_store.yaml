# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: |
  The pattern of `ptx_gemm` for large matrices, and its stores.
  Each warp stores its own rows, so it needs no barrier with the others.
extends: ptx_gemm_multiply

patterns:
  persistent:
    doc: Each workgroup makes block after block of C.
    when: not swap
    let:
      sides: [0, 1]
      warpgroups: min(ceil_div(block_m, 64), 2)
      moves_registers: warpgroups > 1
      tile_m: ceil_div(block_m, 64) / warpgroups
      rows: "[0, 8, 64, 72][0:2 * tile_m]"
      span: block_n
      width: piece_bytes / c_bytes   # of a piece, which is 16 rows of a warp's part of C
      pieces: tile_m * block_n / width
      defers: (1 + promotes) * tile_m * block_n / 2 + pieces * piece_bytes / 8 <= 192
      depth: stages or min((target.lds_bytes - 128 * piece_bytes * warpgroups - 1024) // stage_bytes, 16)
    require:
      - that: block_m >= 64 and split_k == 1
        message: with split_k, or a block_m below 64, swap must be true
      - that: (groups or members) >= members and groups != 0
        message: groups must be at least the {{ members }} of one cluster
    kernel:
      lds:
        Outbox:
          type: u{{ 8 * c_bytes }}
          shape: {j: width, i: 16, turn: 2, warp: 4 * warpgroups}
          swizzle: {bytes: 16, rows: 8, shift: log2(128 / piece_bytes)}
          align: 1024
    registers:
      Stores:  {file: pred, doc: This lane has the TMA store}
      Owing:   {file: pred, doc: Rounded holds a block}
      Rounded: {file: b32, shape: {piece: pieces}, size: piece_bytes / 8, doc: The last block}
    snippets:
      multiply_all:
        - set: {Stores: Thread % 32 == 0, Owing: false}
        - asm: "multiply_block:"
        - set: {Depth: 0}
        # Where registers allow, the last block is stored a piece a step, while this one is multiplied.
        - for: {piece: pieces if defers else 1}
          steps: [{use: step, with: {is_first: piece == 0}}, {when: defers, use: store_piece}]
        - use: find_corner
        - set:
            Corner[0]: Corner[0] + Warp // 4 * 64 * tile_m + Warp % 4 * 16   # now this warp's
            Left: Corner[1]
            Place[0]: Corner[0] + Thread % 32 // 4
            Place[1]: Left + Thread % 4 * 2
        - use: look_ahead
        - use: other_steps
        - use: finish
        - use: round_sums
        - {for: {piece: 0 if defers else pieces}, use: store_piece}
        - use: next_block
        - asm: "@{{ More }} bra.uni multiply_block;"
        - {for: {piece: pieces if defers else 0}, use: store_piece}
        - asm: "@{{ Stores }} cp.async.bulk.wait_group.read 0;"

      finish:
        for: {c: block_n / 4}
        let: {column: c // 2 * 8 + c % 2}
        steps:
          - use: for_column
          - for: {r: len(rows)}
            let: {row: "rows[r]", x: "Sum[r // 2][c // 2 * 4 + r % 2 * 2 + c % 2]"}
            use: for_sum
    steps: [use: all]

snippets:
  round_sums:
    - for: {piece: pieces, word: Rounded.size}
      let:
        sums: Sum[piece // (block_n / width)]
        first: (piece % (block_n / width) * Rounded.size + word) * 4 / c_bytes
        to: Rounded[piece][word]
      steps:
        - when: c_bytes == 2
          asm: cvt.rn.{{ type_c }}x2.f32 {{ to }}, {{ sums[first + 1] }}, {{ sums[first] }};
        - {when: c_bytes == 4, asm: "mov.b32 {{ to }}, {{ sums[first] }};"}
    - set: {Owing: true}

  # A piece goes through one half of the warp's Outbox, while the TMA may still read the other.
  store_piece:
    let: {turn: piece % 2, follows_the_other: piece > 0 or pieces % 2 == 0}
    registers: {Slot: {file: b32}, Top: {file: b32}, IsRagged: {file: pred}}
    steps:
      - asm: |
          @!{{ Owing }} bra.uni stored;
          @{{ Stores }} cp.async.bulk.wait_group.read {{ 1 if follows_the_other else 0 }};
          bar.warp.sync -1;
      - for: {q: width / 16 if c_bytes == 2 else 0}
        let: {words: "Rounded[piece][4 * q:4 * q + 4]"}
        steps:
          - set: {Slot: "Lds + Outbox[16 * q + Thread // 16 % 2 * 8, Thread % 16, turn, Warp]"}
          - asm: stmatrix.sync.aligned.m8n8.x4.shared.b16 [{{ Slot }}], {{ words }};
      - for: {q: width / 4 if c_bytes == 4 else 0}
        steps:
          - set: {Slot: "Lds + Outbox[q // 2 * 8 + Thread % 4 * 2, q % 2 * 8 + Thread % 32 // 4, turn, Warp]"}
          - asm: st.shared.v2.b32 [{{ Slot }}], {{ Rounded[piece][2 * q:2 * q + 2] }};
      - asm: |
          fence.proxy.async.shared::cta;
          bar.warp.sync -1;
      - set:
          Top: Corner[0] + piece // (block_n / width) * 64
          Left: Corner[1] + piece % (block_n / width) * width
          Slot: Lds + Outbox[0, 0, turn, Warp]
          IsRagged: Size[1] - Left < width and Size[1] * c_bytes % 16 != 0
      - let:
          at: "[Left, Top, Corner[2]][0:2 + batched]"
          op: cp.async.bulk.tensor.{{ len(at) }}d.global.shared::cta.bulk_group
        asm: |
          @{{ IsRagged }} bra.uni ragged;
          @{{ Stores }} {{ op }} [{{ Map[2] }}, {{{ join(at) }}}], [{{ Slot }}];
          bra.uni sent;
          ragged:
      - use: store_ragged
      - asm: |
          sent:
          @{{ Stores }} cp.async.bulk.commit_group;
          stored:

  # The TMA stores whole units of 16 bytes, so it cannot end a row inside one.
  store_ragged:
    registers:
      Element: {file: b32, doc: Of the piece}
      Value:   {file: "b{{ 8 * c_bytes }}"}
    steps:
      - set: {Element: Thread % 32}
      - asm: |
          next_element:
          .pragma "nounroll";
      - set:
          Slot: Lds + Outbox[Element % width, Element // width, turn, Warp]
          Place[0]: Top + Element // width
          Place[1]: Left + Element % width
          Element: Element + 32
          More: Element < 16 * width
      - {use: find_element, with: {row: 0, column: 0}}
      - asm: |
          ld.shared.b{{ 8 * c_bytes }} {{ Value }}, [{{ Slot }}];
          @{{ Exists }} st.global.b{{ 8 * c_bytes }} [{{ Address }}], {{ Value }};
          @{{ More }} bra next_element;
