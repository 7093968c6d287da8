# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: The wait states of every gfx9 chip. The CDNA chips add theirs, with their matrix instructions.
extends: amd_scalar_clauses

tables: {until_data_is_free: 1}

hazards:
  sgpr_to_memory:
    before: a memory instruction reads an SGPR that a vector instruction wrote
    first: &writes_sgpr {is: [valu], uses: [write], files: [s, vcc, m0, ttmp]}
    then: {is: [vmem], uses: [read]}
    wait: 5
  exec_to_memory:
    before: a memory or DPP instruction follows a vector instruction that wrote EXEC
    first: {is: [valu], uses: [write], files: [exec]}
    then: {is: [vmem, dpp]}
    any_registers: true
    wait: 5
  sgpr_to_lane_select:
    before: a lane is chosen by an SGPR that a vector instruction wrote
    first: *writes_sgpr
    then: {is: [one_lane], operands: [B]}
    wait: 4
  vcc_to_div_fmas:
    before: v_div_fmas reads a VCC that a vector instruction wrote
    first: *writes_sgpr
    then: {is: [div_fmas], operands: [VCC]}
    wait: 4
  vector_to_dpp:
    before: a DPP instruction uses a new value
    first: {is: [valu, memory], uses: [write], files: [v]}
    then: {is: [dpp]}
    wait: 2
  store_data_overwritten:
    before: the data of a store of over 64 bits is overwritten
    first: {is: [wide_store], operands: [Data]}
    then: {is: [valu, mfma], uses: [write]}
    wait: until_data_is_free - has_scalar_offset
  m0_to_its_user:
    before: a new M0 is used for an address, an index or a message
    first: {is: [salu], uses: [write], files: [m0]}
    then: {is: [needs_m0]}
    wait: 1
  setreg_to_getreg:
    before: a hardware register is used after s_setreg
    first: {is: [setreg]}
    then: {is: [setreg, getreg]}
    any_registers: true
    wait: 2

  # With XNACK, the same holds for a run of vector accesses as for one of scalar loads.
  vector_clause:
    before: a run of loads goes on with a store, or overwrites one of its inputs, if XNACK is on
    first: {is: [vmem], uses: [write]}
    then: {is: [vmem]}
    when: then.stores or 'atomic' in then.mnemonic or rewrites(then, 'vmem')
    any_registers: true
    wait: 0 if target.xnack == 'off' else 1
    assumed: target.xnack == 'any'
