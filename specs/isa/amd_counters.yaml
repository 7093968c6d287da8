# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: AMD's counters of unfinished accesses, and the instructions that wait on them.

padding: {insert: "s_nop {{ min(missing, 16) - 1 }}", gives: "min(missing, 16)"}

queues:
  lds:   # before the waits were split, scalar loads count here too
    what: "{{ 'scalar load' if 's_load' in mnemonic and mnemonic[0] == 's' else 'LDS access' }}"
    counted: true
    before_barrier: &old has('waits_at_barriers')
    fix_up: "{{ 's_wait_dscnt ' if has('split_waits') else 's_waitcnt lgkmcnt(' }}{{ min(leave, target.most_lds_waits - 1) }}{{ '' if has('split_waits') else ')' }}"
  load:   # on gfx9, stores count here too
    what: "{{ 'store' if stores else 'load' }}"
    counted: true
    overtakes: has('split_waits')
    before_barrier: *old
    shares_order: target.generation == 9   # a workgroup has one vector cache there
    fix_up: "{{ 's_wait_loadcnt ' if has('split_waits') else 's_waitcnt vmcnt(' }}{{ min(leave, 62) }}{{ '' if has('split_waits') else ')' }}"
  store:
    what: store
    fix_up: "{{ 's_wait_storecnt' if has('split_waits') else 's_waitcnt_vscnt null,' }} {{ min(leave, 62) }}"
  scalar:
    what: scalar load
    fix_up: s_wait_kmcnt 0
  tensor:
    what: tensor transfer
    most: 11
    fix_up: s_wait_tensorcnt {{ leave }}
  async:   # one for each direction
    what: asynchronous {{ index }}
    fix_up: s_wait_asynccnt {{ min(leave, 62) }}

# Two waits that one instruction can do. Those that name their counters are joined anyway.
merges:
  - {queues: [load, lds], when: has('split_waits'), into: "s_wait_loadcnt_dscnt {{ hex(load << 8 | lds) }}"}
  - {queues: [store, lds], when: has('split_waits'), into: "s_wait_storecnt_dscnt {{ hex(store << 8 | lds) }}"}

kinds: {matrix: [mfma, wmma], nop: [idle], vector: [valu], LDS: [lds], memory: [memory, smem], wait: [wait], barrier: [barrier], scalar: [salu, control]}

instructions:
  wait: {like: hint, tags: {wait: true}}
  s_waitcnt:
    like: wait
    operands: []
    modifiers: {vmcnt: 256, expcnt: 256, lgkmcnt: 256}   # a count that is left out waits for nothing
    waits:
      lds:  {queue: lds, leave: lgkmcnt}
      load: {queue: load, leave: vmcnt}
  s_waitcnt number:
    like: s_waitcnt
    operands: [N]
    let:
      vmcnt: N.constant >> 10 & 63 if target.generation == 11 else N.constant & 15 | N.constant >> 10 & 48
      lgkmcnt: N.constant >> (4 if target.generation == 11 else 8) & target.most_lds_waits
  s_wait_dscnt:     {like: wait, waits: {lds: {queue: lds, leave: N.constant}}}
  s_wait_loadcnt:   {like: wait, waits: {load: {queue: load, leave: N.constant}}}
  s_wait_storecnt:  {like: wait, waits: {store: {queue: store, leave: N.constant}}}
  s_wait_kmcnt:     {like: wait, waits: {scalar: {queue: scalar, leave: N.constant}}}
  s_wait_tensorcnt: {like: wait, waits: {tensor: {queue: tensor, leave: N.constant}}}
  s_wait_asynccnt:  {like: wait, waits: {async: {queue: async, index: none, leave: N.constant}}}
  s_wait_loadcnt_dscnt:  {like: s_wait_dscnt, waits: {lds: {leave: N.constant & 63}, load: {queue: load, leave: N.constant >> 8 & 63}}}
  s_wait_storecnt_dscnt: {like: s_wait_dscnt, waits: {lds: {leave: N.constant & 63}, store: {queue: store, leave: N.constant >> 8 & 63}}}
  s_waitcnt_lgkmcnt: {like: s_wait_dscnt, operands: &with_null [Extra, N], when: &is_null Extra.file == 'null'}
  s_waitcnt_vmcnt:   {like: s_wait_loadcnt, operands: *with_null, when: *is_null}
  s_waitcnt_vscnt:   {like: s_wait_storecnt, operands: *with_null, when: *is_null}

  # Nothing that has a row counts in these.
  s_waitcnt_expcnt: {like: wait, operands: *with_null}
  s_wait_expcnt:    {like: wait}
  s_wait_samplecnt: {like: wait}
  s_wait_bvhcnt:    {like: wait}

  # For the ALUs. The assembler prints its fields by name where it can, and else as one number.
  s_wait_alu:
    like: wait
    optional: 1
    modifiers: {depctr_sa_sdst: -1, depctr_va_vcc: -1, depctr_va_sdst: -1, depctr_va_vdst: -1, depctr_va_ssrc: -1, depctr_vm_vsrc: -1, depctr_hold_cnt: -1}
    let:
      by_name: max(depctr_sa_sdst, depctr_va_vcc, depctr_va_sdst, depctr_va_vdst, depctr_va_ssrc, depctr_vm_vsrc, depctr_hold_cnt) >= 0
      sa_sdst: depctr_sa_sdst if by_name else N.constant & 1
      va_vcc:  depctr_va_vcc if by_name else N.constant >> 1 & 1
      va_sdst: depctr_va_sdst if by_name else N.constant >> 9 & 7
      va_vdst: depctr_va_vdst if by_name else N.constant >> 12 & 15
    tags: {drains_valu: va_vdst == 0}
  s_waitcnt_depctr: {like: s_wait_alu}
