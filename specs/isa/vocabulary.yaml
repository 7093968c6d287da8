# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: The names that any target or row may use without declaring them. docs/isa.md says what the tags mean.

declares:
  tags:
    [valu, salu, memory, smem, mfma, wmma, control,
     vmem, store, wide_store, lds,
     atomic, coherent, writes_back, invalidates,
     trans, dot, fma64, mfma64, div_fmas, dpp, permlane, one_lane, takes_mask,
     to_agpr, from_agpr, needs_m0, setreg, getreg,
     idle, wait, barrier, drains_valu,
     matrix, acquires, releases, in_workgroup, in_cluster, async_proxy, held, read_only, unaligned,
     chained, needs_token]
  let: [late, stores]   # what a row sets to true for the hazards
  files: [v, s, a, scc, vcc, vcc_lo, vcc_hi, exec, exec_lo, exec_hi, m, m0, ttmp, "off", "null", arguments, carry]
  isa: [expert_mode, arithmetic]
  snippets: [word, dot4, dot2_f16, dot2_bf16]
  tables:
    [lds_bytes, entry, code_end, reserved, capability, largest_cluster, largest_threads, largest_grid, multiprocessors,   # of a target
     word_bits, any_file,                                                                           # of a packing
     double, offset_type, until_data_is_free]   # which one file of rows sets for another
