# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: The hazards of gfx11.
declares: {tags: [cache]}

hazards:
  exec_to_permlane:
    before: a permute follows a vector instruction that wrote EXEC
    first: {is: [valu], uses: [write], files: [exec]}
    then: {is: [permlane]}
    any_registers: true
    counts: [valu, wmma]
    skips: [idle]
    wait: 1
    padding: {insert: "v_mov_b32 {{ then.A.text if then else 'v0' }}, {{ then.A.text if then else 'v0' }}"}
  transcendental_to_vector: &transcendental
    before: a vector instruction reads a transcendental result
    first: {is: [trans], uses: [write], files: [v]}
    then: {is: [valu, wmma], uses: [read, accumulate]}
    counts: [valu, wmma]
    ends_after: {trans: 2, memory: 1, cache: 1, drains_valu: 1}
    wait: 6
    padding: &drain {insert: s_waitcnt_depctr depctr_va_vdst(0), gives: missing}
  transcendental_kept_by_dpp:
    <<: *transcendental
    before: a DPP instruction may keep some lanes of a transcendental result
    then: {is: [dpp], uses: [write]}

  # Such a pair can lose the interlock on a result that is still on its way: LLVM's VOPDInterlockHazard.
  parity_of_first_sources:
    before: a dual issue whose two src0 are both even or both odd reads a new result
    first: &writes {is: [valu], uses: [write], files: [v]}
    then: {is: [valu], operands: [A]}
    when: then.partner and then.partner.A.file == 'v' and (then.A.number + then.partner.A.number) % 2 == 0
    wait: 1
    padding: *drain
  parity_of_second_sources:
    before: a dual issue whose two src1 are both even or both odd reads a new result
    first: *writes
    then: {is: [valu], operands: [B]}
    when: >   # a move has no src1, and fmamk reads its B as src2
      then.partner and then.mnemonic != 'v_dual_fmamk_f32' and then.partner.mnemonic not in ['v_dual_mov_b32', 'v_dual_fmamk_f32']
      and (then.B.number + then.partner.B.number) % 2 == 0
    wait: 1
    padding: *drain

  partial_forwarding:
    before: a vector instruction reads new results from both sides of a change of EXEC
    first: {is: [valu, wmma], uses: [write], files: [v]}
    then: {is: [valu, wmma], uses: [read, accumulate]}
    earlier: {within: 3, via: {is: [salu], uses: [write], files: [exec]}}
    counts: [valu, wmma]
    ends_after: {memory: 1, cache: 1, drains_valu: 1}
    wait: 5 if target.lanes == 64 else 0
    padding: *drain

# In wave64, once SGPRs have been read as a mask, nothing holds back a reader of their next value.
queues:
  salu_to_sgpr:
    what: &scalar scalar write
    files: [s]
    armed_by: &mask {is: [takes_mask], operands: [C], files: [s]}
    armed_once: true
    stops: &any_reader {is: [valu, salu, control], uses: [read, accumulate]}
    fix_up: &sa_sdst s_waitcnt_depctr depctr_sa_sdst(0)
  salu_to_vcc:
    what: *scalar
    files: [vcc]
    armed_by: &vcc_mask {is: [takes_mask, div_fmas], operands: [C, VCC], files: [vcc]}
    armed_once: true
    stops: *any_reader
    fix_up: *sa_sdst
  valu_to_sgpr:
    what: &vector vector instruction's write
    files: [s]
    armed_by: *mask
    armed_once: true
    stops: &vector_reader {is: [valu], uses: [read]}
    fix_up: s_waitcnt_depctr depctr_va_sdst(0)
  valu_to_vcc:
    what: *vector
    files: [vcc]
    armed_by: *vcc_mask
    armed_once: true
    stops: *vector_reader
    fix_up: s_waitcnt_depctr depctr_va_vcc(0)

instructions:
  cache: {tags: {cache: true}}   # it waits for vector results, as an access does
  salu:  {joins: {sgpr: {queue: salu_to_sgpr, when: &wave64 target.lanes == 64}, vcc: {queue: salu_to_vcc, when: *wave64}}}
  unary: {joins: {sgpr: {queue: valu_to_sgpr, when: *wave64}, vcc: {queue: valu_to_vcc, when: *wave64}}}
  s_wait_alu:
    waits:
      salu_to_sgpr: {queue: salu_to_sgpr, when: sa_sdst == 0}
      salu_to_vcc:  {queue: salu_to_vcc, when: sa_sdst == 0}
      valu_to_sgpr: {queue: valu_to_sgpr, when: va_sdst == 0}
      valu_to_vcc:  {queue: valu_to_vcc, when: va_vcc == 0}
