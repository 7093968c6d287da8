# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: |
  A whole GEMM for Hopper: C = A * B^T, all row-major, summed in f32.
  Each workgroup makes block after block of C. One thread has the TMA fetch, and warpgroups multiply.
extends: ptx_gemm_fetch
target: sm_90a

params:
  type:      {default: bf16, choices: [bf16, f16], doc: "Of A, B and C"}
  block_m:   {default: 128, choices: [64, 128, 256], doc: Rows of C in a block}
  block_n:   {default: 256, choices: [64, 128, 192, 256], doc: Its columns}
  stages:    {type: integer, min: 2, doc: "Steps of k in shared memory; by default, all that fit"}
  cluster_m: {default: 2, choices: [1, 2, 4], doc: Workgroups down the rows that share each fetch of B}
  cluster_n: {default: 1, choices: [1, 2, 4], doc: "Those along the columns, which share A"}
  band:      {default: 8, min: 1, max: 128, doc: "The order of blocks: down this many clusters, then along"}
  groups:    # Clusters of over two leave one multiprocessor in eleven idle.
    type: integer
    auto: target.multiprocessors * 10 // 11 if cluster_m * cluster_n > 2 else target.multiprocessors
    doc: The most workgroups to launch; by default, all that run at once

let:
  types: [type, type, type]
  extents: [block_m, block_n]   # by side: 0 is A and the rows of C, 1 is B and the columns
  cluster: [cluster_m, cluster_n]
  members: cluster_m * cluster_n
  share: [block_m / cluster_n, block_n / cluster_m]   # the rows that one member fetches for all
  warpgroups: min(block_m / 64, 2)
  tile_m: block_m / 64 / warpgroups
  pieces: tile_m * block_n / 64   # of 16 x 64, in a warp's part of C
  stage_bytes: 128 * (block_m + block_n)
  other_bytes: 16384 * warpgroups + 256   # for Outbox and the barriers
  depth: stages or min((target.lds_bytes - other_bytes) // stage_bytes, 16)

require:
  - that: block_m * block_n <= 128 * 256
    message: the sums of a {{ block_m }} x {{ block_n }} block do not fit the registers
  - that: groups >= members
    message: groups must be at least the {{ members }} of one cluster

notes:
  - "Block:        {{ block_m }} x {{ block_n }} x 64, in {{ depth }} stages"

kernel:
  args:
    M: {default: 4096, checked: 150}
    N: {default: 4096, checked: 331}
    K: {default: 4096, checked: 330}
    lda: {auto: "8 * ceil_div(K, 8)"}
    ldb: {auto: "8 * ceil_div(K, 8)"}
    ldc: {auto: "8 * ceil_div(N, 8)"}
    MapA: {tensor_map: {of: A, bounds: [K, M], box: [64, "share[0]"], swizzle: 128}}
    MapB: {tensor_map: {of: B, bounds: [K, N], box: [64, "share[1]"], swizzle: 128}}
    MapC: {tensor_map: {of: C, bounds: [N, M], box: [64, 16], swizzle: 128}}
  require:
    - that: min(M, N, K) > 0 and max(M, N, K) < 1 << 30 and M * N < 1 << 40
      message: M, N and K must be at least 1 and below 2^30, and C below 2^40 elements
  let:
    blocks: ceil_div(M, block_m * cluster_m) * ceil_div(N, block_n * cluster_n)   # of whole clusters
    rounds: ceil_div(blocks, groups // members)
  threads: 128 * (warpgroups + 1)
  cluster: members
  grid: members * ceil_div(blocks, rounds)   # more would end no sooner, and draw more power
  starts_early: true
  lds:
    Tile:
      type: u16
      shape: {k: 64, row: block_m + block_n, stage: depth}
      swizzle: &of_the_maps {bytes: 16, rows: 8}
      doc: A's rows, then B's
    Outbox: {type: u16, shape: {j: 64, i: 16, turn: 2, warp: 4 * warpgroups}, swizzle: *of_the_maps}
    Full:   {type: u64, shape: {stage: depth}, doc: Barriers that say a stage has arrived}
    Empty:  {type: u64, shape: {stage: depth}, doc: And that the cluster is done with it}

registers:
  Thread:  {file: b32}
  Warp:    {file: b32, doc: "At first in the workgroup; then among those that multiply"}
  Last:    {file: b32, doc: The stage of the step before}
  Member:  {file: b32}
  Signals: {file: pred, doc: "This thread tells that member, which fetches for it, that a stage is empty"}
  Sum:     {file: b32, shape: {m: tile_m}, size: block_n / 2}

snippets:
  multiply_all:
    - set:
        Warp: Warp - 4
        Phase: 0
        Member: Thread % 128
        Signals: Member < members and (Member % cluster_m == Rank[0] or Member // cluster_m == Rank[1])
        Stores: Thread % 32 == 0
        Owing: false
    - asm: "multiply_block:"
    - set: {Depth: 0}
    # The last block is stored a piece a step, while the tensor cores work on this one.
    - for: {piece: pieces}
      steps: [{use: step, with: {is_first: piece == 0}}, use: store_piece]
    - use: find_corner
    - set: {"Corner[0]": "Corner[0] + Warp // 4 * 64 * tile_m + Warp % 4 * 16"}   # now this warp's
    - asm: "multiply_step:"
    - {use: step, with: {is_first: false}}
    - set: {More: "Depth < Size[2]"}
    - asm: |
        @{{ More }} bra.uni multiply_step;
        wgmma.wait_group.sync.aligned 0;
    - use: release
    - use: finish
    - use: round_sums
    - use: next_block
    - asm: "@{{ More }} bra.uni multiply_block;"
    - {for: {piece: pieces}, use: store_piece}
    - asm: "@{{ Stores }} cp.async.bulk.wait_group.read 0;"

  step:
    registers: {At: {file: b32, shape: {side: 2}}}
    steps:
      - when: not is_first
        steps:
          - set: {More: "Depth < Size[2]"}
          - asm: "@!{{ More }} bra.uni stepped;"
      - {use: await_stage, with: {until: Full}}
      - set:
          At[0]: Lds + Tile[0, Warp // 4 * 64 * tile_m, Stage]
          At[1]: Lds + Tile[0, block_m, Stage]
      - call: ptx_wgmma
        with: {type: type, tile_m: tile_m, n: block_n, adds: not is_first}
        bind: {C: Sum, A: "At[0]", B: "At[1]"}
      - when: not is_first
        steps: [asm: wgmma.wait_group.sync.aligned 1;, use: release]
      - set: {Last: Stage}
      - use: next_stage
      - {when: not is_first, asm: "stepped:"}

  release:
    registers: {Whose: {file: b32}, Barrier: {file: b32}}
    steps:
      - set: {Whose: Member % members, Barrier: "Lds + Empty[Last]"}
      - asm: |
          mapa.shared::cluster.u32 {{ Barrier }}, {{ Barrier }}, {{ Whose }};
          @{{ Signals }} mbarrier.arrive.shared::cluster.b64 _, [{{ Barrier }}];

  finish: []   # where a child changes the sums

patterns:
  persistent:
    registers: {Multiplies: {file: pred}, Fetches: {file: pred}}
    steps:
      - {use: thread_id, with: {to: Thread, axis: 0}}
      - set:
          Warp: first_lane(Thread // 32)   # so that ptxas knows it to be the same in each lane
          Multiplies: Warp >= 4
          Fetches: Thread == 0
      - use: start
      - asm: "@{{ Multiplies }} bra.uni multiply;"
      - {when: warpgroups > 1, asm: setmaxnreg.dec.sync.aligned.u32 40;}
      - asm: "@!{{ Fetches }} ret;"
      - use: fetch_all
      - asm: |
          ret;
          multiply:
      - {when: warpgroups > 1, asm: setmaxnreg.inc.sync.aligned.u32 232;}
      - use: multiply_all

cases:
  small: {params: {type: f16, block_m: 64, block_n: 64, stages: 2, cluster_m: 1}}
  pair:  {params: {block_n: 64, stages: 2}}
