# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: |
  How `gemm` fetches a matrix whose lines run along M or N: it is turned on its way into LDS.
  A patch is a word, or one f64, from each of the lines that make a chunk. It gives each of its rows a chunk.
extends: amd_gemm_batch

tables:
  selectors:   # for v_perm_b32, by the bits of an element: each joins the same element of two words
    16: [0x05040100, 0x07060302]
    8:  [0x0c0c0400, 0x0c0c0501, 0x0c0c0602, 0x0c0c0703]

let:
  straight: [0, 1]   # the sides whose lines run along k

options:
  turned:
    when: layout != 'nt'
    let:
      straight: "[0] if layout == 'nn' else [1] if layout == 'tt' else []"
      turned: "[1] if layout == 'nn' else [0] if layout == 'tt' else [0, 1]"
      patch_rows: ceil_div(32, bits[0])
      patch_words: ceil_div(bits[0], 32)
      abreast: "[block_m / patch_rows, block_n / patch_rows]"
      rounds: ceil_div(chunks * max(abreast), threads)
      patches: "[ceil_div(chunks * abreast[0], threads), ceil_div(chunks * abreast[1], threads)]"
    registers:
      Skip:     {file: s, shape: {line: chunk_size, t: len(turned)}, doc: Bytes from a patch's first line}
      Selector: {file: s, shape: {row: patch_rows if patch_rows > 1 else 0}}
      Patch:    {file: v, shape: {p: rounds, t: len(turned)}, doc: The offset of each}
      Lines:    {file: v, shape: {p: rounds, t: len(turned)}, size: chunk_size * patch_words}
      PatchTo:  {file: v, shape: {row: patch_rows, p: rounds, t: len(turned)}}
    snippets:
      # The resource of a turned side holds one step, so a pass may be any distance into the matrix.
      describe_step:
        registers: {Base: {file: s, size: 2}, Bytes: {file: s}}
        steps:
          - set:
              Base: Pointer[side] + Next // bytes * Pitch[side]
              Bytes: 0 if Left < 0 else depth * Pitch[side] + spare
          - pack:
              layout: buffer_resource
              into: Input[side]
              set: {base_address: Base, num_records: Bytes}
      load_line:
        let:
          to: Lines[p, t][line * patch_words:(line + 1) * patch_words]
          op: buffer_load_{{ widths[4 * patch_words] }}
        asm: |
          {{ op }} {{ to }}, {{ at }}, {{ Input[side] }}, {{ Skip[line, t] }} offen

      # Where threads outnumber patches, the last is fetched several times.
      start_patch:
        registers: {Number: {file: v}, Row: {file: v}, Column: {file: v}, Remaining: {file: v, signed: true}}
        steps:
          - set:
              Number: min(Thread + p * threads, chunks * abreast[side] - 1)
              Row: Number % abreast[side] * patch_rows
              Column: Number // abreast[side]
              Patch[p, t]: Column * chunk_size * Pitch[side] + Row * bytes if Row < Inside[side] else outside
              Remaining: Inside[2] - Next // bytes - Column * chunk_size
          - for: {row: patch_rows}
            set: {"PatchTo[row, p, t]": "[TileA, TileB][side][Column, Row + row, 0]"}
          - for: {line: chunk_size}
            registers: {Offset: {file: v}}
            steps:
              - set: {Offset: "Patch[p, t] if line < Remaining else outside"}   # it may be ragged
              - {use: load_line, with: {at: Offset}}

      # The last lines are taken first, so that one wait serves them all.
      write_row:
        let: {lines: "Lines[p, t]", further: "[TileA, TileB][side].down[buffer * rows[side]]"}
        registers: {Turned: {file: v, size: 4 if patch_rows > 1 else 0}}
        steps:
          - for: {word: reversed(Turned.size)}
            let: {to: "Turned[word]", of: "lines[word * patch_rows:(word + 1) * patch_rows]"}
            steps:
              - asm: v_perm_b32 {{ to }}, {{ of[1] }}, {{ of[0] }}, {{ Selector[row] }}
              - when: patch_rows == 4
                registers: {High: {file: v}}
                asm: |
                  v_perm_b32 {{ High }}, {{ of[3] }}, {{ of[2] }}, {{ Selector[row] }}
                  v_lshl_or_b32 {{ to }}, {{ High }}, 16, {{ to }}
          - let: {chunk: Turned if patch_rows > 1 else lines}
            asm: ds_write_b128 {{ PatchTo[row, p, t] }}, {{ chunk }} offset:{{ further }}

    patterns:
      tdm: null   # it cannot turn a tile
      staged:
        when: true
        snippets:
          start:
            - {for: {row: "Selector.shape[0]"}, set: {"Selector[row]": "selectors[bits[0]][row]"}}
            - for: {t: len(turned)}
              let: {side: "turned[t]"}
              steps:
                - {for: {line: chunk_size}, set: {"Skip[line, t]": "line * Pitch[side]"}}
                - use: describe_step
                - {for: {p: "patches[side]"}, use: start_patch}
            - use: super
          refill:
            - for: {t: len(turned)}
              let: {side: "turned[t]"}
              steps:
                - use: describe_step
                - for: {p: "patches[side]"}
                  steps:
                    - {for: {row: patch_rows}, use: write_row}
                    - {for: {line: chunk_size}, use: load_line, with: {at: "Patch[p, t]"}}
            - use: super

cases:
  turned:
    target: gfx1200
    params: {block_m: 16, block_n: 16, M: 19, N: 18, type: i8, type_c: f16, layout: tn, activation: silu}
