# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: |
  A whole GEMM for Hopper: C = A * B^T, all row-major, summed in f32.
  Each workgroup makes block after block of C. One thread has the TMA fetch, and warpgroups multiply.
target: sm_90a

params:
  type:      {default: bf16, choices: [bf16, f16], doc: "Of A, B and C"}
  block_m:   {default: 128, choices: [64, 128, 256], doc: Rows of C in a block}
  block_n:   {default: 256, choices: [64, 128, 192, 256], doc: Its columns}
  stages:    {type: integer, min: 2, doc: "Steps of k in shared memory; by default, all that fit"}
  cluster_m: {default: 2, choices: [1, 2, 4], doc: Workgroups down the rows that share each fetch of B}
  cluster_n: {default: 1, choices: [1, 2, 4], doc: "Those along the columns, which share A"}
  band:      {default: 8, min: 1, max: 128, doc: "The order of blocks: down this many clusters, then along"}
  groups:
    type: integer
    auto: target.multiprocessors * (10 if cluster_m * cluster_n > 2 else 11) // 11   # larger clusters leave some idle
    doc: The most workgroups to launch; by default, all that run at once

let:
  block: [block_m, block_n]   # by side: 0 is A and the rows of C, 1 is B and the columns
  cluster: [cluster_m, cluster_n]
  members: cluster_m * cluster_n
  share: [block_m / cluster_n, block_n / cluster_m]   # the rows that one member fetches for all
  warpgroups: min(block_m / 64, 2)
  tile_m: block_m / 64 / warpgroups
  pieces: tile_m * block_n / 64   # of 16 x 64, in a warp's part of C
  stage_bytes: 128 * (block_m + block_n)
  depth: stages or min((target.lds_bytes - 16384 * warpgroups - 256) // stage_bytes, 16)

require:
  - that: block_m * block_n <= 128 * 256
    message: the sums of a {{ block_m }} x {{ block_n }} block do not fit the registers
  - that: groups >= members
    message: groups must be at least the {{ members }} of one cluster

notes:
  - "Block:        {{ block_m }} x {{ block_n }} x 64, in {{ depth }} stages"

kernel:
  args:
    A: {type: "{{ type }}", shape: {k: lda, i: M}}
    B: {type: "{{ type }}", shape: {k: ldb, j: N}}
    C: {type: "{{ type }}", shape: {j: ldc, i: M}}
    M: {type: u32, default: 4096}
    N: {type: u32, default: 4096}
    K: {type: u32, default: 4096}
    lda: {type: u32, auto: K + -K % 8}
    ldb: {type: u32, auto: K + -K % 8}
    ldc: {type: u32, auto: N + -N % 8}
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
    Tile:    {type: u16, shape: {k: 64, row: block_m + block_n, stage: depth}, doc: "A's rows, then B's"}
    Outbox:  {type: u16, shape: {j: 64, i: 16, turn: 2, warp: 4 * warpgroups}}
    Full:    {type: u64, shape: {stage: depth}, doc: Barriers that say a stage has arrived}
    Empty:   {type: u64, shape: {stage: depth}, doc: And that the cluster is done with it}

computes:
  for: {i: M, j: N, k: K}
  formula: c += a * b
  values:
    a: {at: "A[k, i]"}
    b: {at: "B[k, j]"}
    c: {at: "C[j, i]", from: 0}

registers:
  Map:     {file: b64, shape: {matrix: 3}}
  Size:    {file: b32, shape: {n: 3}, doc: "M, N and K"}
  Count:   {file: b32, shape: {side: 2}, doc: Of clusters' blocks}
  Rank:    {file: b32, shape: {side: 2}, doc: This workgroup's place in its cluster}
  Block:   {file: b32, doc: The number of the cluster's block}
  Corner:  {file: b32, shape: {side: 2}, doc: The first row and column of this workgroup's}
  Depth:   {file: b32, doc: How far along k}
  Stage:   {file: b32}
  Phase:   {file: b32, doc: Flips each time that the stages go round}
  Barrier: {file: b32, doc: "The stage's Full, less that array's offset"}
  Last:    {file: b32, doc: The same of the step before}
  Lds:     {file: b32}
  Thread:  {file: b32}
  Warp:    {file: b32, doc: "Among those that multiply; negative in the others"}
  At:      {file: b32, shape: {side: 2}, doc: Addresses in shared memory}
  Box:     {file: b32, doc: This warp's Outbox}
  Slot:    {file: b32, doc: This lane's row in it}
  Piece:   {file: b32, shape: {side: 2}, doc: The first row and column of a piece of C}
  Element: {file: b32}
  Pointer: {file: b64, shape: {n: 2}}
  Half:    {file: b16}
  T:       {file: b32, shape: {n: 3}}
  Sharers: {file: b16, shape: {side: 2}, doc: A bit for each member that gets this one's fetch}
  P:       {file: pred}
  Signals: {file: pred, doc: This thread tells one member that a stage is empty}
  Stores:  {file: pred, doc: This lane has the TMA store}
  Owing:   {file: pred, doc: Rounded holds a block}
  Sum:     {file: b32, shape: {m: tile_m}, size: block_n / 2}
  Rounded: {file: b32, shape: {piece: pieces}, size: 16, doc: "The last block, two elements a register"}

snippets:
  start:
    - {use: thread_id, with: {to: Thread, axis: 0}}
    - for: {x: 3}
      steps:
        - {use: locate_argument, with: {to: "Map[x]", argument: "[MapA, MapB, MapC][x]"}}
        - {use: load_argument, with: {to: "Size[x]", argument: "[M, N, K][x]"}}
    - for: {side: 2}
      let: {span: "block[side] * cluster[side]"}
      asm: |
        add.u32 {{ Count[side] }}, {{ Size[side] }}, {{ span - 1 }};
        div.u32 {{ Count[side] }}, {{ Count[side] }}, {{ span }};
    - asm: |
        mov.u32 {{ T[0] }}, %cluster_ctarank;
        rem.u32 {{ Rank[0] }}, {{ T[0] }}, {{ cluster_m }};
        div.u32 {{ Rank[1] }}, {{ T[0] }}, {{ cluster_m }};
        mov.u32 {{ Block }}, %clusterid.x;
        mov.u32 {{ Lds }}, lds;
        mov.u32 {{ Stage }}, 0;
        shr.u32 {{ Warp }}, {{ Thread }}, 5;
        sub.s32 {{ Warp }}, {{ Warp }}, 4;
        shfl.sync.idx.b32 {{ Warp }}, {{ Warp }}, 0, 31, -1;  // so that ptxas knows it to be uniform
        setp.eq.u32 {{ P }}, {{ Thread }}, 32;
    - for: {x: 3}
      asm: "@{{ P }} prefetch.tensormap [{{ Map[x] }}];"
    - asm: |
        setp.ne.u32 {{ P }}, {{ Thread }}, 0;
        @{{ P }} bra ready;
    - for: {s: depth}
      asm: |
        mbarrier.init.shared::cta.b64 [{{ Lds }}+{{ Full[s] }}], 1;
        mbarrier.init.shared::cta.b64 [{{ Lds }}+{{ Empty[s] }}], {{ warpgroups * members }};
    - asm: |
        fence.mbarrier_init.release.cluster;
        ready:
    - {when: members == 1, use: barrier}
    - when: members > 1
      asm: |
        barrier.cluster.arrive.relaxed.aligned;
        barrier.cluster.wait.aligned;
    - asm: griddepcontrol.launch_dependents;

  # Blocks go down a band, then along it; and back along the next, to meet B while L2 has it.
  find_corner:
    - asm: |
        mul.lo.u32 {{ T[0] }}, {{ Count[1] }}, {{ band }};
        div.u32 {{ T[1] }}, {{ Block }}, {{ T[0] }};  // which band
        rem.u32 {{ T[0] }}, {{ Block }}, {{ T[0] }};
        mad.lo.s32 {{ T[2] }}, {{ T[1] }}, {{ -band }}, {{ Count[0] }};
        min.u32 {{ T[2] }}, {{ T[2] }}, {{ band }};  // its height
        rem.u32 {{ Corner[0] }}, {{ T[0] }}, {{ T[2] }};
        mad.lo.u32 {{ Corner[0] }}, {{ T[1] }}, {{ band }}, {{ Corner[0] }};
        div.u32 {{ Corner[1] }}, {{ T[0] }}, {{ T[2] }};
        and.b32 {{ T[1] }}, {{ T[1] }}, 1;
        setp.eq.u32 {{ P }}, {{ T[1] }}, 1;
        @{{ P }} not.b32 {{ Corner[1] }}, {{ Corner[1] }};
        @{{ P }} add.u32 {{ Corner[1] }}, {{ Corner[1] }}, {{ Count[1] }};
    - for: {side: 2}
      asm: |
        mad.lo.u32 {{ Corner[side] }}, {{ Corner[side] }}, {{ cluster[side] }}, {{ Rank[side] }};
        mul.lo.u32 {{ Corner[side] }}, {{ Corner[side] }}, {{ block[side] }};

  # P says whether there is one.
  next_block:
    - asm: |
        mov.u32 {{ T[0] }}, %nclusterid.x;
        add.u32 {{ Block }}, {{ Block }}, {{ T[0] }};
        mul.lo.u32 {{ T[0] }}, {{ Count[0] }}, {{ Count[1] }};
        setp.lt.u32 {{ P }}, {{ Block }}, {{ T[0] }};

  await_stage:
    - asm: |
        mad.lo.u32 {{ Barrier }}, {{ Stage }}, 8, {{ Lds }};
        waiting:
        mbarrier.try_wait.parity.shared::cta.b64 {{ P }}, [{{ Barrier }}+{{ until }}], {{ Phase }};
        @!{{ P }} bra.uni waiting;

  next_stage:
    - asm: |
        add.u32 {{ Depth }}, {{ Depth }}, 64;
        add.u32 {{ Stage }}, {{ Stage }}, 1;
        setp.eq.u32 {{ P }}, {{ Stage }}, {{ depth }};
        @{{ P }} mov.u32 {{ Stage }}, 0;
        @{{ P }} xor.b32 {{ Phase }}, {{ Phase }}, 1;

  fetch_all:
    - asm: |
        mov.u32 {{ Phase }}, 1;  // every stage starts empty
        shl.b32 {{ T[0] }}, {{ hex(((1 << members) - 1) / ((1 << cluster_m) - 1)) }}, {{ Rank[0] }};
        cvt.u16.u32 {{ Sharers[0] }}, {{ T[0] }};
        mul.lo.u32 {{ T[0] }}, {{ Rank[1] }}, {{ cluster_m }};
        shl.b32 {{ T[0] }}, {{ hex((1 << cluster_m) - 1) }}, {{ T[0] }};
        cvt.u16.u32 {{ Sharers[1] }}, {{ T[0] }};
        fetch_block:
        mov.u32 {{ Depth }}, 0;
    - use: find_corner
    - for: {side: 2}
      asm: |
        mad.lo.u32 {{ Corner[side] }}, {{ Rank[1 - side] }}, {{ share[side] }}, {{ Corner[side] }};
        mad.lo.u32 {{ At[side] }}, {{ Rank[1 - side] }}, {{ 128 * share[side] }}, {{ Lds }};
    - asm: |
        griddepcontrol.wait;  // for the kernel before this one
        fetch_step:
    - {use: await_stage, with: {until: Empty}}
    - asm: mbarrier.arrive.expect_tx.shared::cta.b64 _, [{{ Barrier }}+{{ Full }}], {{ stage_bytes }};
    - for: {side: 2}
      let:
        is_shared: cluster[1 - side] > 1
        kind: "'.multicast::cluster' if is_shared else ''"
        whom: "', ' + join(Sharers[side]) if is_shared else ''"
      asm: |
        mad.lo.u32 {{ T[0] }}, {{ Stage }}, {{ stage_bytes }}, {{ At[side] }};
        cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes{{ kind }} [{{ T[0] }}+{{ Tile[0, side * block_m, 0] }}], [{{ Map[side] }}, {{{ Depth }}, {{ Corner[side] }}}], [{{ Barrier }}+{{ Full }}]{{ whom }};
    - use: next_stage
    - asm: |
        setp.lt.u32 {{ P }}, {{ Depth }}, {{ Size[2] }};
        @{{ P }} bra fetch_step;
    - use: next_block
    - asm: "@{{ P }} bra fetch_block;"
    # The other members signal these barriers, so this workgroup must outlive that.
    - for: {s: depth if members > 1 else 0}
      steps: [{use: await_stage, with: {until: Empty}}, use: next_stage]

  multiply_all:
    - asm: |
        mov.u32 {{ Phase }}, 0;
        mov.pred {{ Owing }}, 0;
        and.b32 {{ T[0] }}, {{ Thread }}, 127;
        setp.lt.u32 {{ Signals }}, {{ T[0] }}, {{ members }};
        and.b32 {{ T[0] }}, {{ Thread }}, 31;
        setp.eq.u32 {{ Stores }}, {{ T[0] }}, 0;
        mad.lo.u32 {{ Box }}, {{ Warp }}, {{ Outbox.bytes / 4 / warpgroups }}, {{ Lds }};
        bfe.u32 {{ T[0] }}, {{ Thread }}, 4, 1;  // lanes 16 to 31 point to the next 8 columns
        xor.b32 {{ T[0] }}, {{ T[0] }}, {{ Thread }};
        and.b32 {{ T[0] }}, {{ T[0] }}, 7;  // swizzled
        and.b32 {{ T[1] }}, {{ Thread }}, 15;
        mad.lo.u32 {{ T[0] }}, {{ T[1] }}, 8, {{ T[0] }};
        mad.lo.u32 {{ Slot }}, {{ T[0] }}, 16, {{ Box }};
        multiply_block:
        mov.u32 {{ Depth }}, 0;
    # The last block is stored a piece a step, while the tensor cores work on this one.
    - for: {piece: pieces}
      steps:
        - {use: step, with: {is_first: piece == 0}}
        - use: store_piece
    - use: find_corner
    - asm: |
        and.b32 {{ T[0] }}, {{ Warp }}, 3;
        mad.lo.u32 {{ Corner[0] }}, {{ T[0] }}, 16, {{ Corner[0] }};
        shr.u32 {{ T[0] }}, {{ Warp }}, 2;
        mad.lo.u32 {{ Corner[0] }}, {{ T[0] }}, {{ 64 * tile_m }}, {{ Corner[0] }};
        multiply_step:
    - {use: step, with: {is_first: false}}
    - asm: |
        setp.lt.u32 {{ P }}, {{ Depth }}, {{ Size[2] }};
        @{{ P }} bra.uni multiply_step;
        wgmma.wait_group.sync.aligned 0;
    - use: release
    - use: finish
    - for: {m: tile_m, pair: block_n / 4}
      asm: cvt.rn.{{ type }}x2.f32 {{ Rounded[m * block_n / 64 + pair // 16][pair % 16] }}, {{ Sum[m][2 * pair + 1] }}, {{ Sum[m][2 * pair] }};
    - asm: mov.pred {{ Owing }}, 1;
    - use: next_block
    - asm: "@{{ P }} bra.uni multiply_block;"
    - {for: {piece: pieces}, use: store_piece}
    - asm: "@{{ Stores }} cp.async.bulk.wait_group.read 0;"

  step:
    - when: not is_first
      asm: |
        setp.ge.u32 {{ P }}, {{ Depth }}, {{ Size[2] }};
        @{{ P }} bra.uni stepped;
    - {use: await_stage, with: {until: Full}}
    - asm: |
        mad.lo.u32 {{ T[0] }}, {{ Stage }}, {{ stage_bytes }}, {{ Lds }};
        shr.u32 {{ T[1] }}, {{ Warp }}, 2;
        mad.lo.u32 {{ At[0] }}, {{ T[1] }}, {{ 128 * 64 * tile_m }}, {{ T[0] }};
        add.u32 {{ At[1] }}, {{ T[0] }}, {{ Tile[0, block_m, 0] }};
    - call: ptx_wgmma
      with: {type: type, tile_m: tile_m, n: block_n, adds: not is_first}
      bind: {C: Sum, A: "At[0]", B: "At[1]"}
    - when: not is_first
      steps:
        - asm: wgmma.wait_group.sync.aligned 1;
        - use: release
    - asm: mov.u32 {{ Last }}, {{ Barrier }};
    - use: next_stage
    - {when: not is_first, asm: "stepped:"}

  release:
    - asm: |
        and.b32 {{ T[0] }}, {{ Thread }}, {{ members - 1 }};
        mapa.shared::cluster.u32 {{ T[0] }}, {{ Last }}, {{ T[0] }};
        @{{ Signals }} mbarrier.arrive.shared::cluster.b64 _, [{{ T[0] }}+{{ Empty }}];

  # Each warp stores its own rows, so it needs no barrier with the others.
  store_piece:
    - let: {outbox: "Outbox[0, 0, piece % 2, 0]", across: block_n / 64}
      steps:
        - asm: |
            @!{{ Owing }} bra.uni stored;
            @{{ Stores }} cp.async.bulk.wait_group.read {{ piece > 0 or pieces % 2 == 0 }};
            bar.warp.sync -1;
        - for: {q: 4}
          asm: |
            xor.b32 {{ T[0] }}, {{ Slot }}, {{ 32 * q }};
            stmatrix.sync.aligned.m8n8.x4.shared.b16 [{{ T[0] }}+{{ outbox }}], {{ Rounded[piece][4 * q:4 * q + 4] }};
        - asm: |
            fence.proxy.async.shared::cta;
            bar.warp.sync -1;
            add.u32 {{ Piece[0] }}, {{ Corner[0] }}, {{ 64 * (piece // across) }};
            add.u32 {{ Piece[1] }}, {{ Corner[1] }}, {{ 64 * (piece % across) }};
            sub.u32 {{ T[0] }}, {{ Size[1] }}, {{ Piece[1] }};
            and.b32 {{ T[1] }}, {{ T[0] }}, 7;
            setp.lt.u32 {{ P }}, {{ T[0] }}, 64;
            setp.ne.and.u32 {{ P }}, {{ T[1] }}, 0, {{ P }};
            @{{ P }} bra.uni ragged;
            @{{ Stores }} cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [{{ Map[2] }}, {{{ Piece[1] }}, {{ Piece[0] }}}], [{{ Box }}+{{ outbox }}];
            bra.uni sent;
            ragged:
        - use: store_ragged
        - asm: |
            sent:
            @{{ Stores }} cp.async.bulk.commit_group;
            stored:

  # The TMA stores whole units of 16 bytes, so it cannot end a row inside one.
  store_ragged:
    - {use: load_argument, with: {to: "Pointer[0]", argument: C}}
    - {use: load_argument, with: {to: "T[2]", argument: ldc}}
    - asm: |
        mov.u32 {{ Element }}, 0;
        next_element:
        .pragma "nounroll";
        mov.u32 {{ T[1] }}, %laneid;
        add.u32 {{ T[1] }}, {{ T[1] }}, {{ Element }};
        bfe.u32 {{ T[0] }}, {{ Element }}, 6, 3;
        shl.b32 {{ T[0] }}, {{ T[0] }}, 3;
        xor.b32 {{ T[0] }}, {{ T[0] }}, {{ T[1] }};  // swizzled
        mad.lo.u32 {{ T[0] }}, {{ T[0] }}, 2, {{ Box }};
        ld.shared.b16 {{ Half }}, [{{ T[0] }}+{{ outbox }}];
        shr.u32 {{ T[0] }}, {{ Element }}, 6;
        and.b32 {{ T[1] }}, {{ T[1] }}, 63;
    - for: {side: 2}
      asm: add.u32 {{ T[side] }}, {{ T[side] }}, {{ Piece[side] }};
    - asm: |
        setp.lt.u32 {{ P }}, {{ T[0] }}, {{ Size[0] }};
        setp.lt.and.u32 {{ P }}, {{ T[1] }}, {{ Size[1] }}, {{ P }};
        mad.wide.u32 {{ Pointer[1] }}, {{ T[1] }}, 2, {{ Pointer[0] }};
        shl.b32 {{ T[0] }}, {{ T[0] }}, 1;
        mad.wide.u32 {{ Pointer[1] }}, {{ T[0] }}, {{ T[2] }}, {{ Pointer[1] }};
        @{{ P }} st.global.b16 [{{ Pointer[1] }}], {{ Half }};
        add.u32 {{ Element }}, {{ Element }}, 32;
        setp.lt.u32 {{ P }}, {{ Element }}, {{ 16 * 64 }};
        @{{ P }} bra.uni next_element;

  finish: []   # where a child changes the sums

patterns:
  persistent:
    steps:
      - use: start
      - asm: |
          setp.ge.s32 {{ P }}, {{ Warp }}, 0;
          @{{ P }} bra.uni multiply;
      - {when: warpgroups > 1, asm: setmaxnreg.dec.sync.aligned.u32 40;}
      - asm: |
          setp.ne.u32 {{ P }}, {{ Thread }}, 0;
          @{{ P }} ret;
      - use: fetch_all
      - asm: |
          ret;
          multiply:
      - {when: warpgroups > 1, asm: setmaxnreg.inc.sync.aligned.u32 232;}
      - use: multiply_all

cases:
  small: {params: {type: f16, block_m: 64, block_n: 64, stages: 2, cluster_m: 1}}
  pair:  {params: {block_n: 64, stages: 2}}
