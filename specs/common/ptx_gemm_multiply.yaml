# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: |
  How the warpgroups of `ptx_gemm` multiply. A pattern gives `sides`, of wgmma's first factor and its second;
  `warpgroups`, which each take `tile_m` runs of 64 rows of the first; and the snippet `multiply_all`.
extends: ptx_gemm_fetch

registers:
  Warp:    {file: b32, doc: "At first in the workgroup; then among those that multiply"}
  Last:    {file: b32, doc: The stage of the step before}
  Sharer:  {file: b32}
  Signals: {file: pred, doc: "This thread tells that sharer, which fetches for it, that a stage is empty"}
  Sum:     {file: b32, shape: {m: tile_m}, size: "extents[sides[1]] / 2"}

snippets:
  all:
    registers: {Multiplies: {file: pred}, Fetches: {file: pred}}
    steps:
      - {use: thread_id, with: {to: Thread, axis: 0}}
      - set:
          Warp: first_lane(Thread // 32)   # so that ptxas knows it to be the same in each lane
          Multiplies: Warp >= 4
          Fetches: Thread == 0
      - use: start
      - asm: "@{{ Multiplies }} bra.uni multiply;"
      - {when: moves_registers, asm: setmaxnreg.dec.sync.aligned.u32 40;}
      - asm: "@!{{ Fetches }} ret;"
      - use: fetch_all
      - asm: |
          ret;
          multiply:
      - {when: moves_registers, asm: setmaxnreg.inc.sync.aligned.u32 232;}
      - set:
          Warp: Warp - 4
          Phase: 0
          Sharer: Thread % 128
          Signals: Sharer < sharers and (Sharer % cluster_m == Rank[0] or Sharer // cluster_m == Rank[1])
      - use: multiply_all

  step:
    registers: {At: {file: b32, shape: {factor: 2}}}
    steps:
      - when: not is_first
        steps:
          - set: {More: "Depth < Range[1]"}
          - asm: "@!{{ More }} bra.uni stepped;"
      - {use: await_stage, with: {until: Full}}
      - set:
          At[0]: Lds + Tile[0, sides[0] * block_m + Warp // 4 * 64 * tile_m, Stage]
          At[1]: Lds + Tile[0, sides[1] * block_m, Stage]
      - use: multiply
      - use: next_stage
      - {when: not is_first, asm: "stepped:"}

  other_steps:
    - asm: "next_step:"
    - {use: step, with: {is_first: false}}
    - set: {More: "Depth < Range[1]"}
    - asm: "@{{ More }} bra.uni next_step;"
    - use: end_multiplying

  # The step before this one is released while this one runs.
  multiply:
    - call: ptx_wgmma
      with: {type: type, tile_m: tile_m, n: 2 * Sum.size, adds: not is_first,
             a_by_k: "by_k[sides[0]]", b_by_k: "by_k[sides[1]]"}
      bind: {C: Sum, A: "At[0]", B: "At[1]"}
    - when: not is_first
      steps: [asm: wgmma.wait_group.sync.aligned 1;, use: release]
    - set: {Last: Stage}

  end_multiplying:
    - asm: wgmma.wait_group.sync.aligned 0;
    - use: release

  release:
    registers: {Whose: {file: b32}, Barrier: {file: b32}}
    steps:
      - set: {Whose: Part * sharers + Sharer % sharers, Barrier: "Lds + Empty[Last]"}
      - asm: |
          mapa.shared::cluster.u32 {{ Barrier }}, {{ Barrier }}, {{ Whose }};
          @{{ Signals }} mbarrier.arrive.shared::cluster.b64 _, [{{ Barrier }}];

options:
  promote:
    doc: The tensor cores keep few bits of a sum of fp8, so every few steps theirs is added up apart.
    when: type == 'fp8' and promote > 0
    require:
      - that: block_m * block_n <= 128 * 192
        message: the sums of a {{ block_m }} x {{ block_n }} block fit the registers only with promote = 0
    registers:
      Short: {file: b32, shape: {m: tile_m}, size: "extents[sides[1]] / 2"}
      Steps: {file: b32, doc: Until Short is added up}
      Adds:  {file: pred, doc: Short holds some}
    snippets:
      multiply:
        - when: is_first
          steps:   # The warpgroups add up at different steps, so that one keeps the tensor cores busy.
            - {for: {m: tile_m, e: Sum.size}, set: {"Sum[m][e]": 0}}
            - set: {Steps: promote - Warp // 4 % 2 * (promote // 2), Adds: false}
        - call: ptx_wgmma
          with: {type: type, tile_m: tile_m, n: 2 * Sum.size, guarded: true}
          bind: {C: Short, A: "At[0]", B: "At[1]", Adds: Adds}
        - when: not is_first
          steps: [asm: wgmma.wait_group.sync.aligned 1;, use: release]
        - set: {Last: Stage, Steps: Steps - 1, Adds: "Steps > 0 and Depth + step_k < Range[1]"}
        - asm: |
            @{{ Adds }} bra.uni promoted;
            wgmma.wait_group.sync.aligned 0;
        - for: {m: tile_m, e: Sum.size}
          asm: add.f32 {{ Sum[m][e] }}, {{ Sum[m][e] }}, {{ Short[m][e] }};
        - set: {Steps: promote}
        - asm: "promoted:"

