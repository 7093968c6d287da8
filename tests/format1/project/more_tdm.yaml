version: 1
kind: block
doc: Builds on the names of the shipped TDM blocks.
extends: tdm_store
params:
  count: {default: 3}
  tensor_dim2: {default: 4}
  tile_dim2: {auto: tensor_dim2 / 2}
  workgroup_mask: {max: 0}
snippets:
  transfer:
    - for: {n: count}
      asm: "{{ op }} {{ D[0:4] }}, {{ D[4:12] }} // {{ 4 if four_groups else 2 }}"
