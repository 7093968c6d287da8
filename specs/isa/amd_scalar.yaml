# yaml-language-server: $schema=../../schema/isa.schema.json
version: 1
kind: isa
doc: AMD's scalar instructions, waits and memory accesses.

flags: [scc]

instructions:
  s_setprio:   {operands: [N]}
  s_barrier:   {}
  s_delay_alu: {modifiers: {instid0: "", instskip: "", instid1: ""}}
  s_endpgm:    {require: [{that: not next, message: the code after s_endpgm never runs}]}
  s_nop:       {operands: [N], wait_states: (N.constant & 15) + 1}
  s_mov_b32:   {operands: [D, A], type: u32, formula: d = a}
  s_mov_b64:   {like: s_mov_b32, type: u64}
  s_movk_i32:  {like: s_mov_b32, values: {a: {type: i16}}}
  s_mul_i32:   {operands: [D, A, B], type: u32, formula: d = a * b}

  sets_scc:    {operands: [D, A, B], implicit: {SCC: scc}, type: u32}
  s_and_b32:   {like: sets_scc, formula: d = a & b; scc = a & b != 0}
  s_or_b32:    {like: sets_scc, formula: d = a | b; scc = a | b != 0}
  s_xor_b32:   {like: sets_scc, formula: d = a ^ b; scc = a != b}
  s_lshl_b32:  {like: sets_scc, formula: d = a << (b & 31); scc = a << (b & 31) & 0xffffffff != 0}
  s_lshr_b32:  {like: sets_scc, formula: d = a >> (b & 31); scc = a >> (b & 31) != 0}
  s_ashr_i32:  {like: s_lshr_b32, type: i32}
  s_add_u32:   {like: sets_scc, formula: d = a + b; scc = a + b >> 32}
  s_addc_u32:  {like: sets_scc, formula: d = a + b + scc; scc = a + b + scc >> 32}
  s_sub_u32:   {like: sets_scc, formula: d = a - b; scc = a < b}
  s_bfe_u32:
    like: sets_scc
    formula: >
      d = a >> (b & 31) & (1 << min(b >> 16 & 127, 32)) - 1;
      scc = a >> (b & 31) & (1 << min(b >> 16 & 127, 32)) - 1 != 0
  s_add_co_u32:    {like: s_add_u32}
  s_add_co_ci_u32: {like: s_addc_u32}
  s_sub_co_u32:    {like: s_sub_u32}
  s_add_nc_u64:    {like: s_mul_i32, type: u64, formula: d = a + b}

  s_pack_ll_b32_b16: {like: s_mul_i32, formula: d = a & 0xffff | b << 16}
  s_pack_lh_b32_b16: {like: s_mul_i32, formula: d = a & 0xffff | b & 0xffff0000}
  s_pack_hl_b32_b16: {like: s_mul_i32, formula: d = a >> 16 | b << 16}
  s_pack_hh_b32_b16: {like: s_mul_i32, formula: d = a >> 16 | b & 0xffff0000}
  s_ff1_i32_b32: {like: s_mov_b32, formula: d = log2(a & -a)}
  s_ctz_i32_b32: {like: s_ff1_i32_b32}

  # LDS accesses complete in order.
  lds:
    tags: {memory: true}
    modifiers: {offset: 0, offset0: 0, offset1: 0}
    joins: {queue: lds}
  ds_read_{width}:   {like: lds, operands: [D, Address], reads: [Address], writes: [D]}
  ds_read2_{width}:  {like: "ds_read_{width}"}
  ds_load_{width}:   {like: "ds_read_{width}"}
  ds_write_{width}:  {like: lds, operands: [Address, Data], reads: [Address, Data]}
  ds_write2_{width}: {like: lds, operands: [Address, Data, More], reads: [Address, Data, More]}
  ds_store_{width}:  {like: "ds_write_{width}"}
  s_waitcnt:
    modifiers: {vmcnt: 0, expcnt: 0, lgkmcnt: 256}   # a count that is left out waits for nothing
    waits: {lds: {queue: lds, leave: lgkmcnt}}
  s_wait_dscnt:
    operands: [N]
    waits: {lds: {queue: lds, leave: N.constant}}
  s_waitcnt_lgkmcnt:     {like: s_wait_dscnt, operands: [Extra, N], when: Extra.file == 'null'}
  s_wait_loadcnt_dscnt:  {like: s_wait_dscnt, waits: {lds: {leave: N.constant & 63}}}
  s_wait_storecnt_dscnt: {like: s_wait_loadcnt_dscnt}

  # The Tensor Data Mover takes two groups of its descriptor, or four.
  tensor_load_to_lds:
    operands: [Group0, Group1, Group2, Group3]
    optional: 2
    modifiers: {th: "", scope: ""}
    reads: [Group0, Group1, Group2, Group3]
    joins: {queue: tensor}
    require:
      - that: >
          not (overlap(Group0, Group1) or overlap(Group0, Group2) or overlap(Group0, Group3)
          or overlap(Group1, Group2) or overlap(Group1, Group3) or overlap(Group2, Group3))
        message: the groups of the descriptor overlap
  tensor_store_from_lds: {like: tensor_load_to_lds}
  s_wait_tensorcnt:
    operands: [N]
    waits: {tensor: {queue: tensor, leave: N.constant}}

queues:
  lds:
    what: LDS access
    counted: true
    cure: >
      {{ 's_wait_dscnt ' if has('split_waits') else 's_waitcnt lgkmcnt(' }}{{ min(leave, target.most_lds_waits) }}{{ '' if has('split_waits') else ')' }}
  tensor:
    what: tensor transfer
    cure: s_wait_tensorcnt {{ leave }}
