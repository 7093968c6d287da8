# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: The pattern of `ptx_gemm` for thin matrices, and for those with too few blocks to fill the chip.
extends: ptx_gemm_store

patterns:
  split:
    doc: |
      A cluster makes one block, and its members each take a part of k. B is the first factor,
      so a block may have as few as 8 rows.
    when: swap
    let:
      sides: [1, 0]
      warpgroups: 2 if block_n % 128 == 0 else block_n / 64
      tile_m: block_n / 64 / warpgroups
      words: (1 + promotes) * tile_m * block_m / 2   # of sums, in each lane
      moves_registers: warpgroups == 2 and words > 128
      warps: 4 * warpgroups
      rows: [0, 1]
      span: 16
      patches: block_m * block_n / 128   # of 8 x 16, which one warp holds in four registers
      slots: ceil_div(patches, split_k)
      depth: stages or min((target.lds_bytes - 512 * slots * split_k - 512) // stage_bytes, 16)
    require:
      - that: warpgroups < 3 or words <= 96
        message: the sums of a {{ block_m }} x 192 block do not fit the registers
      - {that: not groups, message: "with swap, each block has its own workgroups, so leave out groups"}
    kernel:
      grid: members * blocks
      lds:
        Inbox:  {type: f32, shape: {e: 4, lane: 32, part: split_k, slot: slots}, doc: Its patches to add up}
        Landed: {type: u64, shape: {one: 1}, doc: The barrier that says they have all come}
    registers: {Total: {file: b32, size: 4}}
    snippets:
      set_up_barriers:
        - use: super
        - when: split_k > 1
          registers: {Bytes: {file: b32, doc: "Of its own patches: the members take them in turn"}}
          steps:
            - set: {Bytes: "512 * split_k * ((patches - 1 + split_k - Part) // split_k)"}
            - asm: |
                mbarrier.init.shared::cta.b64 [{{ Lds }}+{{ Landed[0] }}], 1;
                mbarrier.arrive.expect_tx.shared::cta.b64 _, [{{ Lds }}+{{ Landed[0] }}], {{ Bytes }};

      multiply_all:
        - use: find_corner
        - set: {Depth: "Range[0]"}
        - {use: step, with: {is_first: true}}
        - use: other_steps
        - {for: {m: tile_m, q: block_m / 8}, use: send_patch}
        - when: split_k > 1
          registers: {Barrier: {file: b32}}
          steps:
            - set: {Barrier: "Lds + Landed[0]"}
            - {use: await, with: {barrier: Barrier, phase: 0}}
        - use: add_up

      send_patch:
        registers: {Patch: {file: b32}, Owner: {file: b32}, To: {file: b32}, Barrier: {file: b32}}
        let: {words: "Sum[m][4 * q:4 * q + 4]"}
        steps:
          - set:
              Patch: (m * block_m / 8 + q) * warps + Warp
              Owner: Patch % split_k * sharers + Rank[0] + cluster_m * Rank[1]
              To: Lds + Inbox[0, Thread % 32, Part, Patch // split_k]
              Barrier: Lds + Landed[0]
          - {when: split_k == 1, asm: "st.shared.v4.b32 [{{ To }}], {{ words }};"}
          - when: split_k > 1
            let: {op: ('st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.b32')}
            asm: |
              mapa.shared::cluster.u32 {{ To }}, {{ To }}, {{ Owner }};
              mapa.shared::cluster.u32 {{ Barrier }}, {{ Barrier }}, {{ Owner }};
              {{ op }} [{{ To }}], {{ words }}, [{{ Barrier }}];

      # The parts are added in their order, so every run gives the same bits.
      add_up:
        registers: {Patch: {file: b32}, From: {file: b32}, Other: {file: b32, size: 4}, Run: {file: b32}}
        steps:
          - set: {Patch: Warp * split_k + Part}
          - asm: "next_patch:"
          - set:
              More: Patch < patches
              From: Lds + Inbox[0, Thread % 32, 0, Patch // split_k]
              Run: Patch % warps // 4 * tile_m + Patch // (warps * block_m / 8)   # of 64 columns
              Place[0]: Corner[0] + Patch // warps % (block_m / 8) * 8 + Thread % 4 * 2
              Left: Corner[1] + Run * 64 + Patch % 4 * 16
              Place[1]: Left + Thread % 32 // 4
          - asm: "@!{{ More }} ret;"
          - use: look_ahead
          - asm: ld.shared.v4.b32 {{ Total }}, [{{ From }}];
          - for: {part: "range(1, split_k)"}
            steps:
              - asm: ld.shared.v4.b32 {{ Other }}, [{{ From }}+{{ Inbox.down[32 * part] }}];
              - {for: {e: 4}, asm: "add.f32 {{ Total[e] }}, {{ Total[e] }}, {{ Other[e] }};"}
          - use: finish
          - use: store_patch
          - set: {Patch: Patch + warps * split_k}
          - asm: bra.uni next_patch;

      finish:
        for: {column: [0, 8]}
        steps:
          - use: for_column
          - {for: {r: 2}, let: {row: r, x: "Total[column / 4 + r]"}, use: for_sum}

      store_patch:
        for: {row: 2, column: [0, 8]}
        registers: {Half: {file: b16}}
        let: {x: "Total[column / 4 + row]"}
        steps:
          - use: find_element
          - {when: c_bytes == 4, asm: "@{{ Exists }} st.global.b32 [{{ Address }}], {{ x }};"}
          - when: c_bytes == 2
            asm: |
              cvt.rn.{{ type_c }}.f32 {{ Half }}, {{ x }};
              @{{ Exists }} st.global.b16 [{{ Address }}], {{ Half }};
    steps: [use: all]
