# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: How `gemm` stores its sums, and rounds them to `type_c` on the way.
extends: gemm_fetch

tables:
  sum_types: {f16: f32, bf16: f32, i8: i32, fp8: f32, f32: f32, f64: f64, mxfp8: f32, mxfp4: f32}
  adds: {f32: v_add_f32, f64: v_add_f64, i32: v_add_u32}
  f32_bits: {sign: 0x80000000, infinity: 0x7f800000, nan: 0x7fc00000}

snippets:
  # A lane stores runs of neighbours in a row; or single elements, where the block passes the edge of N.
  store_block:
    registers: {Start: {file: v}, Apart: {file: s}}
    steps:
      - use: find_output
      - set: {Apart: "tile * Pitch[2]"}
      - use: branch_if_ragged
      - for: {is_ragged: [false, true]}
        let: {run: "1 if is_ragged else min(one.run_c, 4 / sum_words)"}
        steps:
          - {when: is_ragged, steps: [asm: s_endpgm, asm: "ragged:"]}
          - for: {n: "tiles[1]", e: "range(0, len(columns), run)"}
            let: {skip: "tile * n + columns[e]"}
            use: store_runs
  branch_if_ragged:
    - asm: |
        s_cmp_eq_u32 {{ Inside[1] }}, {{ block_n }}
        s_cbranch_scc0 ragged
  store_runs:
    let: {data: "Sum[0:tiles[0], n]", lines: "range(e * sum_words, data.size, Sum.size)"}
    use: store
    with: {apart: Apart, size: run * sum_words}

  # An option adds to these: what it loads for the runs of every m, and what it does to one sum, `x`,
  # which is the registers `first` to `last` of its run.
  fetch: []
  change: []
  narrow: []   # from `values`, a run in the type `work`, to the same in type_c
  widen: []    # and back

options:
  epilogue:   # The loop is over, so PartA and PartB are free to hold the runs.
    when: type_c != sum_types[type] or scaled or bias or activation != 'none'
    let: {work: "'f32' if bits[2] == 16 else type_c"}
    require:
      - that: type_c == one.c_type or one.c_type != 'f64' and type_c in ['f32', 'f16', 'bf16']
        message: "sums of {{ type }} are {{ one.c_type }}, and gemm does not convert those to {{ type_c }}"
    snippets:
      store_runs:
        let: {size: "run * bits[2] / 8", size_words: "ceil_div(size, 4)"}
        registers: {Offset: {file: v}}
        steps:
          - use: find_run
          - use: fetch
          - for: {m: "tiles[0]"}
            let: {values: "PartA[m, 0]", data: "values[0:size_words]"}
            steps:
              - for: {word: run * sum_words}
                set: {"values[word]": "Sum[m, n][e * sum_words + word]"}
              - for: {i: run}
                let: {first: i * sum_words, last: first + sum_words, x: "values[first:last]"}
                steps: [{when: one.c_type != work, use: to_float}, use: change]
              - use: narrow
              - {when: m, set: {Offset: Offset + Apart}}
              - let: {op: "buffer_store_{{ 'short' if size == 2 else widths[size] }}"}
                asm: "{{ op }} {{ data }}, {{ Offset }}, {{ Output }}, {{ target.no_sgpr }} offen"
      to_float:   # An integer too long for f32 is rounded to odd first, so that bf16 is rounded only once.
        - when: type_c == 'bf16'
          set: {x: "x if x + (1 << 24) < 1 << 25 else x & ~255 | (x % 256 != 0) << 8"}
        - asm: v_cvt_f32_i32 {{ x }}, {{ x }}

  halves:   # A run is stored as whole words, so rows that do not start at a word count as ragged.
    when: type_c in ['f16', 'bf16']
    snippets:
      branch_if_ragged:
        registers: {Odd: {file: s}}
        steps:
          - set: {Odd: "(Pointer[2][0] | Pitch[2]) % 4"}
          - asm: |
              s_cmp_eq_u32 {{ Odd }}, 0
              s_cbranch_scc0 ragged
          - use: super
      narrow:
        for: {i: "range(0, run, 2)"}
        let: {to: "values[i / 2]", low: "values[i]", high: "values[min(i + 1, run - 1)]"}
        steps:
          - when: has('cvt_pk')
            asm: v_cvt_pk_{{ type_c }}_f32 {{ to }}, {{ low }}, {{ high }}
          - when: not has('cvt_pk')
            steps:
              - {for: {x: "[low, high] if run > 1 else [low]"}, use: round}
              - {when: run > 1, set: {to: low & 0xffff | high << 16}}
      round:
        - when: type_c == 'f16'
          asm: v_cvt_f16_f32 {{ x }}, {{ x }}
        - when: type_c == 'bf16'   # Just under half a unit is added, or just half where the result is odd.
          set:
            x: (f32_bits.nan if x & ~f32_bits.sign > f32_bits.infinity else x + 0x7fff + (x >> 16) % 2) >> 16
      widen:
        for: {i: reversed(run)}
        let: {x: "values[i]", pair: "values[i // 2]"}
        steps:
          - {when: type_c == 'bf16', set: {x: pair & 0xffff0000 if i % 2 else pair << 16}}
          - {when: type_c == 'f16' and i % 2, set: {x: pair >> 16}}
          - {when: type_c == 'f16', asm: "v_cvt_f32_f16 {{ x }}, {{ x if i % 2 else pair }}"}
