# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: |
  How `ptx_gemm` starts, finds its blocks, and has the TMA fill the stages.
  A cluster has `sharers` workgroups, which share their fetches, for each part of k.
extends: ptx_gemm_finish

kernel:
  lds:
    Tile:
      type: u16
      shape: {k: 64, row: block_m + block_n, stage: depth}
      swizzle: {bytes: 16, rows: 8}
      doc: A's rows, then B's; or where one is transposed, 64 steps of k for each 64 of them
    Full:  {type: u64, shape: {stage: depth}, doc: Barriers that say a stage has arrived}
    Empty: {type: u64, shape: {stage: depth}, doc: And that the sharers are done with it}

registers:
  Thread: {file: b32}
  Map:    {file: b64, shape: {matrix: 3}}
  Size:   {file: b32, shape: {axis: 4}, doc: "M, N, K and the batch"}
  Count:  {file: b32, shape: {side: 2}, doc: Of clusters' blocks}
  Rank:   {file: b32, shape: {side: 2}, doc: This workgroup's place among the sharers}
  Part:   {file: b32, doc: And its part of k}
  Range:  {file: b32, shape: {end: 2}, doc: Where that starts and ends}
  Block:  {file: b32, doc: The number of the cluster's block}
  Corner: {file: b32, shape: {axis: 3}, doc: "This workgroup's first row and column; and which of the batch"}
  Depth:  {file: b32, doc: How far along k}
  Stage:  {file: b32}
  Phase:  {file: b32, doc: Flips each time that the stages go round}
  Lds:    {file: b32}
  More:   {file: pred, doc: "There is another step, or another block"}

snippets:
  start:
    registers: {Member: {file: b32}, Length: {file: b32}, Prefetches: {file: pred}}
    steps:
      - for: {x: 3}
        steps:
          - {use: locate_argument, with: {to: "Map[x]", argument: "[MapA, MapB, MapC][x]"}}
          - {use: load_argument, with: {to: "Size[x]", argument: "[M, N, K][x]"}}
      - {when: batched, use: load_argument, with: {to: "Size[3]", argument: batch}}
      - asm: |
          mov.u32 {{ Member }}, %cluster_ctarank;
          mov.u32 {{ Block }}, %clusterid.x;
          mov.u32 {{ Lds }}, lds;
      - set:
          Count[0]: ceil_div(Size[0], block_m * cluster_m)
          Count[1]: ceil_div(Size[1], block_n * cluster_n)
          Rank[0]: Member % cluster_m
          Rank[1]: Member // cluster_m % cluster_n
          Part: Member // sharers % split_k
          Length: ceil_div(Size[2], step_k * split_k) * step_k   # what lies past K is read as zeros
          Range[0]: Part * Length
          Range[1]: Range[0] + Length
          Stage: 0
          Prefetches: Thread == 32
      - {for: {x: 3}, asm: "@{{ Prefetches }} prefetch.tensormap [{{ Map[x] }}];"}
      - asm: "@!{{ Fetches }} bra ready;"
      - use: set_up_barriers
      - {when: members > 1, asm: fence.mbarrier_init.release.cluster;}
      - asm: "ready:"
      - {when: members == 1, use: barrier}
      - when: members > 1
        asm: |
          barrier.cluster.arrive.relaxed.aligned;
          barrier.cluster.wait.aligned;

  set_up_barriers:
    for: {s: depth}
    let: {readers: warpgroups * (cluster_m + cluster_n - 1)}
    asm: |
      mbarrier.init.shared::cta.b64 [{{ Lds }}+{{ Full[s] }}], 1;
      mbarrier.init.shared::cta.b64 [{{ Lds }}+{{ Empty[s] }}], {{ readers }};

  # Blocks go down a band, then along it; and back along the next, to meet B while L2 has it.
  find_corner:
    registers: {Band: {file: b32}, Within: {file: b32}, Height: {file: b32}, Row: {file: b32},
                Column: {file: b32}}
    set:
      Corner[2]: Block // (Count[0] * Count[1]) if batched else 0
      Band: (Block - Corner[2] * Count[0] * Count[1]) // (band * Count[1])
      Within: (Block - Corner[2] * Count[0] * Count[1]) % (band * Count[1])
      Height: min(Count[0] - band * Band, band)
      Row: band * Band + Within % Height
      Column: Count[1] - 1 - Within // Height if Band % 2 else Within // Height
      Corner[0]: (Row * cluster_m + Rank[0]) * block_m
      Corner[1]: (Column * cluster_n + Rank[1]) * block_n

  next_block:
    registers: {Clusters: {file: b32}}
    steps:
      - asm: mov.u32 {{ Clusters }}, %nclusterid.x;
      - set: {Block: Block + Clusters, More: "Block < Count[0] * Count[1] * (Size[3] if batched else 1)"}

  await:
    registers: {Over: {file: pred}}
    asm: |
      waiting:
      mbarrier.try_wait.parity.shared::cta.b64 {{ Over }}, [{{ barrier }}], {{ phase }};
      @!{{ Over }} bra.uni waiting;

  await_stage:
    registers: {Barrier: {file: b32}}
    steps:
      - set: {Barrier: "Lds + until[Stage]"}
      - {use: await, with: {barrier: Barrier, phase: Phase}}

  next_stage:
    set:
      Depth: Depth + step_k
      Phase: 1 - Phase if Stage == depth - 1 else Phase
      Stage: 0 if Stage == depth - 1 else Stage + 1

  fetch_all:
    registers:
      Sharers: {file: b16, shape: {side: 2}, doc: A bit for each member that gets this one's fetch}
    steps:
      - set: {Phase: 1, "Sharers[0]": 0, "Sharers[1]": 0}   # every stage starts empty
      - for: {n: cluster_n}
        set: {"Sharers[0]": "Sharers[0] | 1 << Part * sharers + Rank[0] + cluster_m * n"}
      - for: {m: cluster_m}
        set: {"Sharers[1]": "Sharers[1] | 1 << Part * sharers + m + cluster_m * Rank[1]"}
      - use: find_corner
      - {when: prefetch > 0 and early, use: prefetch}
      - asm: |
          griddepcontrol.wait;  // for the kernel before this one
          fetch_block:
      - set: {Depth: "Range[0]"}
      - asm: "fetch_step:"
      - {use: await_stage, with: {until: Empty}}
      - use: fetch

      - use: next_stage
      - set: {More: "Depth < Range[1]"}
      - asm: "@{{ More }} bra fetch_step;"
      - use: next_block
      - use: find_corner
      - asm: |
          @{{ More }} bra fetch_block;
          griddepcontrol.launch_dependents;  // only now, or L2 would lose what they prefetch
      # The other sharers signal these barriers, so this workgroup must outlive that.
      - for: {s: depth if sharers > 1 else 0}
        steps: [{use: await_stage, with: {until: Empty}}, use: next_stage]

  # L2 sees every store, so this is right even if the kernel before is still writing B.
  prefetch:
    registers: {At: {file: b32, shape: {axis: 2}}}
    steps:
      - set: {Depth: "Range[0]"}
      - asm: "next:"
      - for: {side: [1], box: "block_n / 64 if by_k[1] else 1"}
        let: {at: "[At[0], At[1], Corner[2]][0:2 + batched]"}
        steps:
          - use: find_box
          - asm: cp.async.bulk.prefetch.tensor.{{ len(at) }}d.L2.global [{{ Map[1] }}, {{{ join(at) }}}];
      - set: {Depth: Depth + step_k, More: "Depth < min(Range[1], Range[0] + prefetch * step_k)"}
      - asm: "@{{ More }} bra next;"

  # Each sharer fetches some rows of a box, for all that need them.
  find_box:
    set:
      At[0]: Corner[side] + 64 * box if by_k[side] else Depth
      At[1]: (Depth if by_k[side] else Corner[side]) + Rank[1 - side] * share[side]

  fetch:
    registers: {Barrier: {file: b32}, To: {file: b32}, At: {file: b32, shape: {axis: 2}}}
    steps:
      - set: {Barrier: "Lds + Full[Stage]"}
      - asm: mbarrier.arrive.expect_tx.shared::cta.b64 _, [{{ Barrier }}], {{ stage_bytes }};
      - for: {side: 2, box: "extents[side] / 64 if by_k[side] else 1"}
        let:
          at: "[At[0], At[1], Corner[2]][0:2 + batched]"
          is_shared: "[cluster_n, cluster_m][side] > 1"
          copy: cp.async.bulk.tensor.{{ len(at) }}d.shared::cluster.global.mbarrier::complete_tx::bytes
          op: copy + '.multicast::cluster' if is_shared else copy
          whom: "', ' + join(Sharers[side]) if is_shared else ''"
        steps:
          - use: find_box
          - set: {To: "Lds + Tile[0, side * block_m + 64 * box + Rank[1 - side] * share[side], Stage]"}
          - asm: "{{ op }} [{{ To }}], [{{ Map[side] }}, {{{ join(at) }}}], [{{ Barrier }}]{{ whom }};"
