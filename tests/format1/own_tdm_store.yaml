# yaml-language-server: $schema=../schema/block.schema.json
version: 1
kind: block
doc: Stores a tile from LDS to a run-time address with the Tensor Data Mover, and waits.
extends: tdm_transfer

also_require:
  - that: pad_interval == none and pad_amount == none
    message: pad_interval and pad_amount apply to loads only; leave them out of a store
  - that: not workgroup_mask
    message: workgroup_mask (multicast) applies to loads only; leave it out of a store

patterns:
  store:
    when: has('tdm')
    steps:
      - use: describe
      - use: transfer
        with: {op: ('tensor_store_from_lds')}
      - asm: s_wait_tensorcnt 0

cases:
  rank2: {}
  rank3: {params: {tensor_dim2: 16, tile_dim2: 2, tensor_dim1_stride: 4194304}}
