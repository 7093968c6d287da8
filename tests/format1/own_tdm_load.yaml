# yaml-language-server: $schema=../schema/block.schema.json
version: 1
kind: block
doc: Loads tiles from a run-time address into LDS with the Tensor Data Mover, and waits.
extends: tdm_transfer

params:
  tiles: {default: 1, min: 1, doc: How many tiles to load}
  along: {default: 0, choices: [0, 1], doc: The dimension in which the next tile lies}

let:
  global_step: element_bytes * (tile_dim1 * tensor_dim0_stride if along else tile_dim0)
  one_pass: tile_dim0 * (tile_dim1 or 1) * (tile_dim2 or 1) * (tile_dim3 or 1) * (tile_dim4 or 1)
  tile_bytes: element_bytes * (one_pass + ((iterate_count or 1) - 1) * (lds_increment or 0))
  lds_step: tile_bytes + (tile_bytes // (4 * pad_interval) * 4 * pad_amount if pad_interval and pad_amount else 0)

require:
  - that: not (along and gather_rows)
    message: gather_rows names the rows itself, so tiles can only follow along dimension 0
  - that: tiles == 1 or 0 <= global_step < 1 << 57
    message: the next tile would be {{ global_step }} bytes on, which no address can be

registers:
  Next: {file: s, symbol: sgprTdmNext, size: 2 if tiles > 1 else 0, clobbered: true}
  T:    {file: s, symbol: sgprTdmScratch, size: 1 if tiles > 1 else 0, clobbered: true}

patterns:
  load:
    doc: The tiles follow each other in LDS.
    when: has('tdm')
    steps:
      - use: describe
      - for: {t: tiles}
        steps:
          - when: t > 0
            steps:
              - asm: s_add_nc_u64 {{ Next }}, {{ Next if t > 1 else Address }}, {{ global_step }}
              # Bounds count from the address, so the tensor shrinks as the address moves on.
              - pack:
                  layout: tdm
                  into: D
                  scratch: T
                  update:
                    global_address: Next
                    lds_address: lds_address + t * lds_step
                    tensor_dim0: none if along else max(0, tensor_dim0 - t * tile_dim0)
                    tensor_dim1: max(0, tensor_dim1 - t * tile_dim1) if along else none
          - use: transfer
            with: {op: ('tensor_load_to_lds')}
      - asm: s_wait_tensorcnt 0

cases:
  one_tile:  {}
  two_tiles: {params: {tiles: 2, pad_interval: 64, pad_amount: 4}}
  gather:    {params: {gather_rows: [7, 300, 9]}}
