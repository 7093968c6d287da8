# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: |
  How `gemm` takes mxfp8 and mxfp4. Each 32 steps of k of a row are a group, and have one e8m0 scale.
  The scales go through registers into LDS, a byte for a thread, in step with their tiles.
extends: amd_gemm_split

tables:
  mx_formats: {mxfp8: fp8, mxfp4: fp4}

options:
  scales:
    when: type in mx_formats
    let:
      one: >
        callee('mx', format_a=mx_formats[type], format_b=mx_formats[type], shape=shape,
        accumulators=accumulators, priority=false)
      unit: callee(one, tile_m=tiles[0], tile_n=tiles[1], b_first=true)
      scales_a_pass: depth / 32
      scales_a_slice: one.K / 32
      scaled_rows: threads / scales_a_pass   # that one load serves
      scale_loads: "[ceil_div(block_m, scaled_rows), ceil_div(block_n, scaled_rows)]"
    require:
      - that: type == 'mxfp8' or layout == 'nt'
        message: mxfp4 needs layout = nt, since a byte holds two steps of k
      - that: threads % (depth / 32) == 0
        message: block_k is too long for {{ threads }} threads, which must load whole rows of scales
    kernel:
      args:
        ScaleA: {type: e8m0, shape: {group: K / 32, i: M}}
        ScaleB: {type: e8m0, shape: {group: K / 32, j: N}}
        K: {default: 160}
      require:
        - {that: K % 32 == 0, message: K must be a multiple of 32}
        - {that: K // 32 * max(extents) < 1 << 30, message: the scales of one workgroup must be under 1 GiB}
      lds:
        ScalesA: {type: u8, shape: {group: scales_a_pass, row: "scale_loads[0] * scaled_rows", buffer: 2}}
        ScalesB: {type: u8, shape: {group: scales_a_pass, row: "scale_loads[1] * scaled_rows", buffer: 2}}
    computes:
      formula: c += a * sa * b * sb
      values:
        sa: {at: "ScaleA[k // 32, i]"}
        sb: {at: "ScaleB[k // 32, j]"}
    registers:
      Groups:       {file: s, doc: In a row}
      NextGroup:    {file: s, doc: The first of the next step to fetch}
      ScalePointer: {file: s, shape: {side: 2}, size: 2}
      ScaleSource:  {file: s, shape: {side: 2}, size: 2, doc: "The same, moved on to that group"}
      ScaleAt:      {file: v, shape: &loads {load: max(scale_loads), side: 2}}
      ScaleStage:   {file: v, shape: *loads}
      ScaleTo:      {file: v, shape: {side: 2}}
      ScaleFrom:    {file: v, shape: {side: 2}}
      PartScaleA:   {file: v, shape: {m: "tiles[0]", turn: 2}}
      PartScaleB:   {file: v, shape: {n: "tiles[1]", turn: 2}}
    snippets:
      find_block:
        - use: super
        - set: {Groups: "Inside[2] // 32"}
        - for: {side: 2}
          steps:
            - {use: load_argument, with: {to: "ScalePointer[side]", argument: "[ScaleA, ScaleB][side]"}}
            - set: {"ScalePointer[side]": "ScalePointer[side] + Corner[side] * Groups"}

      # Past an edge, the last scale is loaded again. It meets only zeros, or sums that are never stored.
      aim_at_scales:
        for: {side: 2, n: "scale_loads[side]"}
        registers: {Row: {file: v}}
        set:
          Row: min(Thread // scales_a_pass + n * scaled_rows, Inside[side] - 1)
          ScaleAt[n, side]: Row * Groups + min(Thread % scales_a_pass, Groups - 1 - first)
      load_scales:
        - for: {side: 2}
          steps:
            - set: {"ScaleSource[side]": "ScalePointer[side] + NextGroup"}
            - for: {n: "scale_loads[side]"}
              let: {to: "ScaleStage[n, side]"}
              asm: global_load_ubyte {{ to }}, {{ ScaleAt[n, side] }}, {{ ScaleSource[side] }}
        - set: {NextGroup: "NextGroup - min(NextGroup, scales_a_pass)"}

      # An MFMA takes one scale from each group of lanes, and a WMMA all four from one word.
      find_places:
        registers: {Group: {file: v}}
        steps:
          - use: super
          - set:
              Group: >
                Thread // target.lanes % split_k * slices * scales_a_slice
                + (Thread // tile % one.groups if one.mfma else 0)
          - for: {side: 2}
            let: {scales: "[ScalesA, ScalesB][side]"}
            set: {"ScaleFrom[side]": "scales[Group, Place[side] // tile * tile + Thread % tile, 0]"}
      read:
        - use: super
        - for: {side: 2, t: "tiles[side]"}
          let:
            to: "[PartScaleA, PartScaleB][side][t, turn]"
            scales: "[ScalesA, ScalesB][side]"
            further: scales[part * scales_a_slice, tile * t, buffer] - scales.offset
          touches: ('scales')
          asm: ds_read_{{ 'u8' if one.mfma else 'b32' }} {{ to }}, {{ ScaleFrom[side] }} offset:{{ further }}
      product:
        - call: unit
          bind: {C: Sum, A: "PartA[0:tiles[0], now]", SA: "PartScaleA[0:tiles[0], now]",
                 B: "PartB[0:tiles[1], now]", SB: "PartScaleB[0:tiles[1], now]"}

    patterns:
      staged: &fetching
        snippets:
          start:
            - set:
                NextGroup: Next // row_bytes * scales_a_pass
                ScaleTo[0]: ScalesA.offset + Thread
                ScaleTo[1]: ScalesB.offset + Thread
            - {use: aim_at_scales, with: {first: NextGroup}}   # it may be ragged
            - use: load_scales
            - {use: aim_at_scales, with: {first: 0}}
            - use: super
          refill:
            - for: {side: 2, n: "scale_loads[side]"}
              let:
                scales: "[ScalesA, ScalesB][side]"
                further: scales[0, n * scaled_rows, buffer] - scales.offset
              touches: ('scales')
              asm: ds_write_b8 {{ ScaleTo[side] }}, {{ ScaleStage[n, side] }} offset:{{ further }}
            - use: load_scales
            - use: super
      tdm: *fetching

  batch_scales:
    when: batched and type in mx_formats
    kernel:
      args:
        ScaleA: {type: e8m0, shape: {group: K / 32, i: M, n: batch}, stride: stride_scale_a}
        ScaleB: {type: e8m0, shape: {group: K / 32, j: N, n: batch}, stride: stride_scale_b}
        stride_scale_a: {type: u64, auto: K // 32 * M}
        stride_scale_b: {type: u64, auto: K // 32 * N}
    computes: {values: {sa: {at: "ScaleA[k // 32, i, n]"}, sb: {at: "ScaleB[k // 32, j, n]"}}}
    snippets:
      find_block:
        - use: super
        - for: {side: 2}
          use: find_product
          with: {pointer: "ScalePointer[side]", stride: "[stride_scale_a, stride_scale_b][side]", width: 8}

cases:
  mx:
    target: gfx950
    params: {block_m: 32, block_n: 16, waves_m: 1, M: 19, N: 18, type: mxfp4, type_c: f16, scaled: true,
             batch: 2, activation: relu}
