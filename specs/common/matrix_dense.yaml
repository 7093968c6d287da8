# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: What the blocks of two dense factors share. Either factor may come first.
extends: matrix_tile

params:
  b_first: {default: false, doc: "B is the first factor, so that a lane holds neighbours along a row of C"}

computes:
  values:
    c:
      lane: i + M * order[j // run_c % groups] if b_first else j + M * order[i // run_c % groups]
      slot: >
        ((j if b_first else i) // (run_c * groups) * run_c + (j if b_first else i) % run_c)
        * c_bits / bits[c_type]
