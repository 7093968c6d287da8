# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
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
  one_pass: tile_dim0 * (tile_dim1 or 1) * (tile_dim2 or 1) * (tile_dim3 or 1) * (tile_dim4 or 1)
  tile_bytes: element_bytes * (one_pass + ((iterate_count or 1) - 1) * (lds_increment or 0))
  # From the tile's first byte in LDS to its last.
  lds_span: tile_bytes + ((tile_bytes - 1) // (4 * pad_interval) * 4 * pad_amount if pad_interval and pad_amount else 0)
  lds_end: lds_address + lds_span
  lds_limit: target.lds_bytes if has('tdm') else 0

require:
  - that: not lds_limit or lds_end <= lds_limit
    message: this reaches byte {{ lds_end }} of LDS, and {{ target.name }} has {{ lds_limit }}
  - that: not lds_limit or (atomic_barrier_address or 0) < lds_limit
    message: atomic_barrier_address lies past the {{ lds_limit }} bytes of LDS
  - that: not gather_rows or max(gather_rows) < tensor_dim1 or gather_rows == sorted(gather_rows)
    message: gather_rows goes beyond tensor_dim1, which works only if the list never falls; sort it
  - that: tile_dim0 != 0
    message: with tile_dim0 = 0, the transfer moves nothing
    warn: true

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
