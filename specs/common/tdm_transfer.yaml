# yaml-language-server: $schema=../../schema/block.schema.json
version: 1
kind: block
doc: What a TDM load and store share. Parameters are the fields of tdm.yaml, which checks them.
target: gfx1250

params_from: {layout: tdm, except: [count, global_address]}

params:
  element_bytes:      {default: 2}
  lds_address:        {default: 0}
  tensor_dim0:        {default: 4096}
  tensor_dim1:        {default: 1024}
  tile_dim0:          {default: 128}
  tile_dim1:          {auto: len(gather_rows) if gather_rows else 64}
  tensor_dim0_stride: {auto: tensor_dim0}

let:
  four_groups: words() > 12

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
    - pack: {layout: tdm, into: D, with_params: true, set: {global_address: Address}}

  transfer:
    - when: not four_groups
      asm: "{{ op }} {{ D[0:4] }}, {{ D[4:12] }}"
    - when: four_groups
      asm: "{{ op }} {{ D[0:4] }}, {{ D[4:12] }}, {{ D[12:16] }}, {{ D[16:20] }}"
