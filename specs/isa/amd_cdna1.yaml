# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: gfx908's wait states.
extends: amd_mfma

tables:
  sums_in: [agpr]

instructions:
  mfma:
    let:
      passes: M / 2
      until_overlap: 2
      until_factor: 4
      until_read: passes + 2
      until_write: passes - 1
      until_c_is_free: passes - 3

hazards:
  vector_to_matrix:
    then: {uses: [read]}
    wait: 3 if mnemonic == 'v_accvgpr_write_b32' else 2
  write_to_sum:
    before: a matrix instruction adds to an AGPR that was just written
    first: {is: [valu], uses: [write]}
    then: {is: [mfma], uses: [accumulate]}
    wait: 1
  vector_to_agpr:
    before: a vector instruction's result is copied to an AGPR
    first: {is: [valu], uses: [write]}
    then: {is: [to_agpr], uses: [read]}
    wait: 2
  agpr_round_trip:
    before: an AGPR that was just written is copied from, or to
    first: {is: [to_agpr], uses: [write]}
    then: {is: [from_agpr, to_agpr]}
    wait: 3
  agpr_to_memory:
    before: a copy from an AGPR is stored
    first: {is: [from_agpr], uses: [write]}
    then: {is: [memory], uses: [read]}
    wait: 2
  vector_past_copy_to_memory:
    before: a vector instruction's result is stored, with a copy to or from an AGPR between
    first: {is: [valu], uses: [write], files: [v]}
    via: [to_agpr, from_agpr]
    then: {is: [memory], uses: [read]}
    wait: 2
  result_to_memory: null   # only VGPRs can be stored
