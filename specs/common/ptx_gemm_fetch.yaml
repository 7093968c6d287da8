# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: How `ptx_gemm` starts, finds its blocks, and has the TMA fill the stages.
extends: ptx_gemm_store

registers:
  Map:    {file: b64, shape: {matrix: 3}}
  Size:   {file: b32, shape: {axis: 3}, doc: "M, N and K"}
  Count:  {file: b32, shape: {side: 2}, doc: Of clusters' blocks}
  Rank:   {file: b32, shape: {side: 2}, doc: This workgroup's place in its cluster}
  Block:  {file: b32, doc: The number of the cluster's block}
  Corner: {file: b32, shape: {side: 2}, doc: The first row and column of this workgroup's}
  Depth:  {file: b32, doc: How far along k}
  Stage:  {file: b32}
  Phase:  {file: b32, doc: Flips each time that the stages go round}
  Lds:    {file: b32}
  More:   {file: pred, doc: "There is another step, or another block"}

snippets:
  start:
    registers: {Prefetches: {file: pred}}
    steps:
      - for: {x: 3}
        steps:
          - {use: locate_argument, with: {to: "Map[x]", argument: "[MapA, MapB, MapC][x]"}}
          - {use: load_argument, with: {to: "Size[x]", argument: "[M, N, K][x]"}}
      - asm: |
          mov.u32 {{ Member }}, %cluster_ctarank;
          mov.u32 {{ Block }}, %clusterid.x;
          mov.u32 {{ Lds }}, lds;
      - set:
          Count[0]: ceil_div(Size[0], block_m * cluster_m)
          Count[1]: ceil_div(Size[1], block_n * cluster_n)
          Rank[0]: Member % cluster_m
          Rank[1]: Member // cluster_m
          Stage: 0
          Prefetches: Thread == 32
      - {for: {x: 3}, asm: "@{{ Prefetches }} prefetch.tensormap [{{ Map[x] }}];"}
      - asm: "@!{{ Fetches }} bra ready;"
      - for: {s: depth}
        let: {readers: warpgroups * (cluster_m + cluster_n - 1)}
        asm: |
          mbarrier.init.shared::cta.b64 [{{ Lds }}+{{ Full[s] }}], 1;
          mbarrier.init.shared::cta.b64 [{{ Lds }}+{{ Empty[s] }}], {{ readers }};
      - {when: members > 1, asm: fence.mbarrier_init.release.cluster;}
      - asm: "ready:"
      - {when: members == 1, use: barrier}
      - when: members > 1
        asm: |
          barrier.cluster.arrive.relaxed.aligned;
          barrier.cluster.wait.aligned;
      - asm: griddepcontrol.launch_dependents;

  # Blocks go down a band, then along it; and back along the next, to meet B while L2 has it.
  find_corner:
    registers: {Band: {file: b32}, Within: {file: b32}, Height: {file: b32}, Row: {file: b32},
                Column: {file: b32}}
    set:
      Band: Block // (band * Count[1])
      Within: Block % (band * Count[1])
      Height: min(Count[0] - band * Band, band)
      Row: band * Band + Within % Height
      Column: Count[1] - 1 - Within // Height if Band % 2 else Within // Height
      Corner[0]: (Row * cluster_m + Rank[0]) * block_m
      Corner[1]: (Column * cluster_n + Rank[1]) * block_n

  next_block:
    registers: {Clusters: {file: b32}}
    steps:
      - asm: mov.u32 {{ Clusters }}, %nclusterid.x;
      - set: {Block: Block + Clusters, More: "Block < Count[0] * Count[1]"}

  await_stage:
    registers: {Barrier: {file: b32}, Over: {file: pred}}
    steps:
      - set: {Barrier: "Lds + until[Stage]"}
      - asm: |
          waiting:
          mbarrier.try_wait.parity.shared::cta.b64 {{ Over }}, [{{ Barrier }}], {{ Phase }};
          @!{{ Over }} bra.uni waiting;

  next_stage:
    set:
      Depth: Depth + 64
      Phase: 1 - Phase if Stage == depth - 1 else Phase
      Stage: 0 if Stage == depth - 1 else Stage + 1

  fetch_all:
    registers:
      Sharers: {file: b16, shape: {side: 2}, doc: A bit for each member that gets this one's fetch}
    steps:
      - set: {Phase: 1, "Sharers[0]": 0, "Sharers[1]": 0}   # every stage starts empty
      - {for: {n: cluster_n}, set: {"Sharers[0]": "Sharers[0] | 1 << Rank[0] + cluster_m * n"}}
      - {for: {m: cluster_m}, set: {"Sharers[1]": "Sharers[1] | 1 << m + cluster_m * Rank[1]"}}
      - asm: "fetch_block:"
      - set: {Depth: 0}
      - use: find_corner
      - asm: |
          griddepcontrol.wait;  // for the kernel before this one
          fetch_step:
      - {use: await_stage, with: {until: Empty}}
      - use: fetch
      - use: next_stage
      - set: {More: "Depth < Size[2]"}
      - asm: "@{{ More }} bra fetch_step;"
      - use: next_block
      - asm: "@{{ More }} bra fetch_block;"
      # The other members signal these barriers, so this workgroup must outlive that.
      - for: {s: depth if members > 1 else 0}
        steps: [{use: await_stage, with: {until: Empty}}, use: next_stage]

  # Each member fetches its share of the rows, for all that need them.
  fetch:
    registers: {Barrier: {file: b32}, To: {file: b32}, Row: {file: b32}}
    steps:
      - set: {Barrier: "Lds + Full[Stage]"}
      - asm: mbarrier.arrive.expect_tx.shared::cta.b64 _, [{{ Barrier }}], {{ stage_bytes }};
      - for: {side: 2}
        let:
          is_shared: cluster[1 - side] > 1
          copy: ('cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes')
          op: copy + '.multicast::cluster' if is_shared else copy
          whom: "', ' + join(Sharers[side]) if is_shared else ''"
        steps:
          - set:
              Row: Corner[side] + Rank[1 - side] * share[side]
              To: Lds + Tile[0, side * block_m + Rank[1 - side] * share[side], Stage]
          - asm: |
              {{ op }} [{{ To }}], [{{ Map[side] }}, {{{ Depth }}, {{ Row }}}], [{{ Barrier }}]{{ whom }};
