# yaml-language-server: $schema=../../schema/isa.schema.json
version: 1
kind: isa
doc: The hazards of gfx11, without the two that only wave64 has.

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
    ends_after: {trans: 2, memory: 1, drains_valu: 1}
    wait: 6
    padding: &drain {insert: s_waitcnt_depctr depctr_va_vdst(0), gives: missing}
  transcendental_kept_by_dpp:
    <<: *transcendental
    before: a DPP instruction may keep some lanes of a transcendental result
    then: {is: [dpp], uses: [write]}

  # Such a pair loses the interlock on a result that is still on its way.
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
    when: then.partner and then.partner.mnemonic != 'v_dual_mov_b32' and (then.B.number + then.partner.B.number) % 2 == 0
    wait: 1
    padding: *drain
