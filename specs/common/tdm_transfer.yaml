# yaml-language-server: $schema=../../schema/block.schema.json
version: 1
kind: block
doc: What a TDM load and store share. Parameters are the fields of tdm.yaml, which checks them.
target: gfx1250

params:
  element_bytes:      {default: 2}
  lds_address:        {default: 0}
  gather_rows:        {type: list}
  gather_index_bits:  {type: integer}
  tensor_dim0:        {default: 4096}
  tensor_dim1:        {default: 1024}
  tensor_dim2:        {type: integer}
  tensor_dim3:        {type: integer}
  tensor_dim4:        {type: integer}
  tile_dim0:          {default: 128}
  tile_dim1:          {type: integer, auto: len(gather_rows) if gather_rows else 64}
  tile_dim2:          {type: integer}
  tile_dim3:          {type: integer}
  tile_dim4:          {type: integer}
  tensor_dim0_stride: {type: integer, auto: tensor_dim0}
  tensor_dim1_stride: {type: integer}
  tensor_dim2_stride: {type: integer}
  tensor_dim3_stride: {type: integer}
  iterate_count:      {type: integer}
  lds_increment:      {type: integer}
  global_increment:   {type: integer}
  pad_interval:       {type: integer}
  pad_amount:         {type: integer}
  workgroup_mask:     {type: integer}
  early_timeout:      {type: flag}
  atomic_barrier_address: {type: integer}

let:
  four_groups: >
    tile_dim2 or tile_dim3 or tile_dim4 or tensor_dim2 or tensor_dim3 or tensor_dim4
    or tensor_dim2_stride or tensor_dim3_stride or iterate_count or gather_rows

registers:
  D:
    doc: The descriptor
    file: s
    symbol: sgprTdm
    shape: {word: 20 if four_groups else 12}
    align: 4
  Address:
    doc: The tile's address in global memory, which the caller sets
    file: s
    symbol: sgprTdmAddress
    size: 2

snippets:
  describe:
    - pack:
        layout: tdm
        into: D
        set:
          global_address: Address
          element_bytes: element_bytes
          lds_address: lds_address
          gather_rows: gather_rows
          gather_index_bits: gather_index_bits
          tensor_dim0: tensor_dim0
          tensor_dim1: tensor_dim1
          tensor_dim2: tensor_dim2
          tensor_dim3: tensor_dim3
          tensor_dim4: tensor_dim4
          tile_dim0: tile_dim0
          tile_dim1: tile_dim1
          tile_dim2: tile_dim2
          tile_dim3: tile_dim3
          tile_dim4: tile_dim4
          tensor_dim0_stride: tensor_dim0_stride
          tensor_dim1_stride: tensor_dim1_stride
          tensor_dim2_stride: tensor_dim2_stride
          tensor_dim3_stride: tensor_dim3_stride
          iterate_count: iterate_count
          lds_increment: lds_increment
          global_increment: global_increment
          pad_interval: pad_interval
          pad_amount: pad_amount
          workgroup_mask: workgroup_mask
          early_timeout: early_timeout
          atomic_barrier_address: atomic_barrier_address

  transfer:
    - when: not four_groups
      asm: "{{ op }} {{ D[0:4] }}, {{ D[4:12] }}"
    - when: four_groups
      asm: "{{ op }} {{ D[0:4] }}, {{ D[4:12] }}, {{ D[12:16] }}, {{ D[16:20] }}"
