# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: How `ptx_gemm` stores a block. Each warp stores its own rows, so it needs no barrier with the others.
extends: gemm_problem

registers:
  Stores:  {file: pred, doc: This lane has the TMA store}
  Owing:   {file: pred, doc: Rounded holds a block}
  Rounded: {file: b32, shape: {piece: pieces}, size: 16, doc: "The last block, two elements a register"}

snippets:
  round_sums:
    - for: {m: tile_m, pair: block_n / 4}
      let: {to: "Rounded[m * block_n / 64 + pair // 16][pair % 16]"}
      asm: cvt.rn.{{ type }}x2.f32 {{ to }}, {{ Sum[m][2 * pair + 1] }}, {{ Sum[m][2 * pair] }};
    - set: {Owing: true}

  # A piece goes through one half of the warp's Outbox, while the TMA may still read the other.
  store_piece:
    let: {turn: piece % 2, follows_the_other: piece > 0 or pieces % 2 == 0}
    registers: {Slot: {file: b32}, Top: {file: b32}, Left: {file: b32}, IsRagged: {file: pred}}
    steps:
      - asm: |
          @!{{ Owing }} bra.uni stored;
          @{{ Stores }} cp.async.bulk.wait_group.read {{ 1 if follows_the_other else 0 }};
          bar.warp.sync -1;
      - for: {q: 4}
        steps:
          - set:
              Slot: Lds + Outbox[16 * q + Thread // 16 % 2 * 8, Thread % 16, turn, Warp]
          - asm: stmatrix.sync.aligned.m8n8.x4.shared.b16 [{{ Slot }}], {{ Rounded[piece][4 * q:4 * q + 4] }};
      - asm: |
          fence.proxy.async.shared::cta;
          bar.warp.sync -1;
      - set:
          Top: Corner[0] + piece // (block_n / 64) * 64
          Left: Corner[1] + piece % (block_n / 64) * 64
          Slot: Lds + Outbox[0, 0, turn, Warp]
          IsRagged: Size[1] - Left < 64 and Size[1] % 8 != 0
      - let: {op: ('cp.async.bulk.tensor.2d.global.shared::cta.bulk_group')}
        asm: |
          @{{ IsRagged }} bra.uni ragged;
          @{{ Stores }} {{ op }} [{{ Map[2] }}, {{{ Left }}, {{ Top }}}], [{{ Slot }}];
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
      Matrix:  {file: b64}
      Address: {file: b64}
      Pitch:   {file: b32}
      Element: {file: b32, doc: Of the piece}
      Row:     {file: b32}
      Column:  {file: b32}
      Half:    {file: b16}
      Exists:  {file: pred}
    steps:
      - {use: load_argument, with: {to: Matrix, argument: C}}
      - {use: load_argument, with: {to: Pitch, argument: ldc}}
      - set: {Element: Thread % 32}
      - asm: |
          next_element:
          .pragma "nounroll";
      - set:
          Slot: Lds + Outbox[Element % 64, Element // 64, turn, Warp]
          Row: Top + Element // 64
          Column: Left + Element % 64
          Exists: Row < Size[0] and Column < Size[1]
          Address: Matrix + 2 * (Row * Pitch + Column)
          Element: Element + 32
          More: Element < 16 * 64
      - asm: |
          ld.shared.b16 {{ Half }}, [{{ Slot }}];
          @{{ Exists }} st.global.b16 [{{ Address }}], {{ Half }};
          @{{ More }} bra next_element;
