# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: |
  A whole GEMM for Hopper: C = A * B^T, all row-major, summed in f32.
  One thread has the TMA fetch, and warpgroups multiply.
extends: ptx_gemm_split
target: sm_90a

params:
  type:      {default: bf16, choices: [bf16, f16, fp8], doc: Of A and B}
  type_c:    {choices: [bf16, f16, f32], auto: "'bf16' if type == 'fp8' else type"}
  promote:   {default: 2, min: 0, doc: "Steps of fp8 that the tensor cores sum, with fewer bits; 0 for all"}
  block_m:   {default: 128, choices: [8, 16, 32, 64, 128, 256], doc: Rows of C in a block}
  block_n:   {type: integer, min: 64, max: 256, auto: "128 if type == 'fp8' and promote else 256"}
  split_k:   {max: 8}
  swap:      {type: flag, auto: split_k > 1 or block_m < 64, doc: "B is wgmma's first factor"}
  stages:    {type: integer, min: 2, doc: "Steps of k in shared memory; by default, all that fit"}
  cluster_m: {choices: [1, 2, 4], auto: 1 if swap else 2, doc: Workgroups down the rows that share B}
  cluster_n: {default: 1, choices: [1, 2, 4], doc: "Those along the columns, which share A"}
  band:      {default: 8, min: 1, max: 128, doc: "The order of blocks: down this many clusters, then along"}
  groups:    {type: integer, doc: "The most workgroups to launch; by default, all that run at once"}
  prefetch:  {default: 0, min: 0, max: 64, doc: Steps of B to bring into L2 while the kernel before runs}
  early:     {default: true, doc: It may start before the kernel before it has ended}

let:
  types: [type, type, type_c]
  promotes: type == 'fp8' and promote > 0
  step_k: 128 if type == 'fp8' else 64   # a row of 128 bytes
  c_bytes: 4 if type_c == 'f32' else 2
  extents: [block_m, block_n]   # by side: 0 is A and the rows of C, 1 is B and the columns
  by_k: "[layout in ['tn', 'tt'], layout in ['nn', 'tn']]"   # its rows in memory are steps of k
  piece_bytes: 128 if block_n * c_bytes % 128 == 0 else 64 if block_n * c_bytes % 64 == 0 else 32   # in a row
  sharers: cluster_m * cluster_n
  members: sharers * split_k
  share:   # the rows that one member fetches for all
    - (64 if by_k[0] else block_m) // cluster_n
    - (64 if by_k[1] else block_n) // cluster_m
  one_batch: "[1] if batched else []"
  stage_bytes: 128 * (block_m + block_n)

require:
  - that: block_m * block_n <= 128 * 256
    message: the sums of a {{ block_m }} x {{ block_n }} block do not fit the registers
  - that: block_m >= (64 if by_k[0] else 8 * cluster_n)
    message: block_m must be at least 8 for each of cluster_n, and 64 where A is transposed
  - that: block_n % (64 if by_k[1] or swap else 8 * max(cluster_m, 2)) == 0
    message: block_n must be a multiple of 16, and of 8 * cluster_m; or of 64, with swap or a transposed B
  - that: type != 'fp8' or layout == 'nt'
    message: wgmma cannot transpose fp8, so the layout must be nt

notes:
  - "Block:        {{ block_m }} x {{ block_n }} x {{ step_k }}, in {{ depth }} stages"

kernel:
  args:
    M: {default: 4096, checked: block_m + 22}
    N: {default: 4096, checked: block_n + 75}
    K: {default: 4096, checked: 330}
    lda: {auto: "step_k / 8 * ceil_div(K, step_k / 8)"}
    ldb: {auto: "step_k / 8 * ceil_div(K, step_k / 8)"}
    ldc: {auto: "8 * ceil_div(N, 8)"}
    MapA: {tensor_map: {of: A, bounds: [K, M], box: "[step_k, share[0]] + one_batch", swizzle: 128}}
    MapB: {tensor_map: {of: B, bounds: [K, N], box: "[step_k, share[1]] + one_batch", swizzle: 128}}
    MapC:
      tensor_map:
        {of: C, bounds: [N, M], box: "[piece_bytes / c_bytes, 16] + one_batch", swizzle: piece_bytes}
  require:
    - that: min(M, N, K) > 0 and max(M, N, K) < 1 << 30 and M * N < 1 << 40
      message: M, N and K must be at least 1 and below 2^30, and C below 2^40 elements
  let:
    products: 1
    blocks: products * ceil_div(M, block_m * cluster_m) * ceil_div(N, block_n * cluster_n)   # of clusters
    # Clusters of over two leave one multiprocessor in eleven idle.
    most_groups: groups or (multiprocessors * 10 // 11 if members > 2 else multiprocessors)
    rounds: ceil_div(blocks, max(most_groups // members, 1))
    # For `choose`. Blocks of 128 rows go in pairs, unless that leaves one of a few half empty.
    squares: products * ceil_div(M, 64) * ceil_div(N, 64)
    is_paired: M <= 128 or M > 1408 or ceil_div(M, 128) % 2 == 0
    down: products * ceil_div(M, 256 if is_paired else 128)
    at_once: max(multiprocessors // 2, 1) if is_paired else multiprocessors
    fewest_rounds: ceil_div(down * ceil_div(N, 192 if promotes else 256), at_once)
    narrowest: ceil_div(N, fewest_rounds * at_once // down)   # of the blocks that need no more rounds
  threads: 128 * (warpgroups + 1)
  cluster: members
  grid: members * ceil_div(blocks, rounds)   # more would end no sooner, and draw more power
  starts_early: early

options:
  a_by_k: {kernel: {args: {MapA: {tensor_map: {bounds: [M, K]}}}}}
  b_by_k: {kernel: {args: {MapB: {tensor_map: {bounds: [N, K]}}}}}
  batch:
    kernel:
      args:
        MapA: {tensor_map: {bounds: [K, M, batch]}}
        MapB: {tensor_map: {bounds: [K, N, batch]}}
        MapC: {tensor_map: {bounds: [N, M, batch]}}
      require:
        - that: batch * ceil_div(M, block_m) * ceil_div(N, block_n) < 1 << 27
          message: the batch has too many blocks
      let: {products: batch}
  batch_a_by_k: {kernel: {args: {MapA: {tensor_map: {bounds: [M, K, batch]}}}}}
  batch_b_by_k: {kernel: {args: {MapB: {tensor_map: {bounds: [N, K, batch]}}}}}

choose:
  # Memory sets the pace of a thin matrix, so k is split until each multiprocessor has a share of B.
  # With 8 stages, the next kernel fits beside this one.
  - when: M <= 16 and 3 * squares <= multiprocessors
    params: {block_m: 16, block_n: 64, prefetch: 4, stages: 8, split_k: 4}
  - when: M <= 16 and 2 * squares <= multiprocessors
    params: {block_m: 16, block_n: 64, prefetch: 8, split_k: 2}
  - when: M <= 16
    params: {block_m: 16, block_n: 64, prefetch: 4, stages: 8}
  - when: M <= 32 and 3 * squares <= multiprocessors
    params: {block_m: 32, block_n: 64, prefetch: 4, stages: 8, split_k: 4}
  - when: M <= 32 and 2 * squares <= multiprocessors
    params: {block_m: 32, block_n: 64, prefetch: 4, stages: 8, split_k: 2}
  - when: M <= 32
    params: {block_m: 32, block_n: 64, prefetch: 4, stages: 8}
  - when: K >= 4096 and 16 * squares <= multiprocessors
    params: {block_m: 64, block_n: 64, prefetch: 4, split_k: 8}
  - when: K >= 4096 and 8 * squares <= multiprocessors
    params: {block_m: 64, block_n: 64, prefetch: 4, split_k: 6}
  - when: K >= 1024 and 4 * squares <= multiprocessors
    params: {block_m: 64, block_n: 64, prefetch: 4, stages: 5, split_k: 4}
  - when: K >= 1024 and 2 * squares <= multiprocessors
    params: {block_m: 64, block_n: 64, prefetch: 4, split_k: 2}
  - when: M <= 64
    params: {block_m: 64, block_n: 64, prefetch: 4, cluster_m: 1}
  - when: M <= 128 and narrowest <= 64 or squares <= multiprocessors
    params: {block_m: 64, block_n: 64, prefetch: 4}
  # A larger one takes the narrowest block that needs no more rounds than the widest.
  - {when: M <= 128 and narrowest <= 96,  params: {block_m: 64, block_n: 96, prefetch: 4}}
  - {when: M <= 128 and narrowest <= 128, params: {block_m: 64, block_n: 128, prefetch: 4}}
  - {when: M <= 128 and narrowest <= 192, params: {block_m: 64, block_n: 192, prefetch: 4}}
  - {when: M <= 128,                      params: {block_m: 64, prefetch: 4}}
  - {when: not is_paired and narrowest <= 64,  params: {cluster_m: 1, block_n: 64}}
  - {when: not is_paired and narrowest <= 96,  params: {cluster_m: 1, block_n: 96}}
  - {when: not is_paired and narrowest <= 128, params: {cluster_m: 1, block_n: 128}}
  - {when: not is_paired and narrowest <= 160, params: {cluster_m: 1, block_n: 160}}
  - {when: not is_paired and narrowest <= 192, params: {cluster_m: 1, block_n: 192}}
  - {when: not is_paired,                      params: {cluster_m: 1}}
  - {when: narrowest <= 64,  params: {block_n: 64}}
  - {when: narrowest <= 96,  params: {block_n: 96}}
  - {when: narrowest <= 112, params: {block_n: 112}}
  - {when: narrowest <= 128, params: {block_n: 128}}
  - {when: narrowest <= 144, params: {block_n: 144}}
  - {when: narrowest <= 160, params: {block_n: 160}}
  - {when: narrowest <= 176, params: {block_n: 176}}
  - {when: narrowest <= 192, params: {block_n: 192}}
  - {when: narrowest <= 208, params: {block_n: 208}}
  - {when: narrowest <= 224, params: {block_n: 224}}
  - {when: narrowest <= 240, params: {block_n: 240}}

cases:
  small: {params: {type: f16, block_m: 64, block_n: 64, stages: 2, cluster_m: 1}}
  pair:  {params: {block_n: 64, stages: 2}}
  thin:  {params: {<<: &few {block_n: 64, stages: 2, M: 13, N: 50}, block_m: 16, split_k: 2, prefetch: 2}}
  float: {params: {<<: *few, block_m: 8, type_c: f32, activation: silu, K: 70}}
  fp8:   {params: {<<: *few, block_m: 64, cluster_m: 1, type: fp8, type_c: f32, activation: relu}}
  fused:
    params: {<<: *few, block_m: 64, swap: true, layout: tn, batch: 2, K: 70, scaled: true, bias: true,
             activation: gelu}
