# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: |
  In scheduling mode 2 of gfx12, nothing orders a vector instruction and an access that share a VGPR:
  s_wait_alu must. The rules follow LLVM's SIInsertWaitcnts.cpp.

declares: {tags: [expert_on, expert_off, xdl, double, maybe_double, buffer]}

queues:
  va_vdst:
    what: vector instruction, in expert scheduling mode
    on_after: expert_on
    off_after: expert_off
    counted: true
    holds_sources: true   # as in newer LLVM; llc 22 lets a load overwrite one
    in_order_by: [trans, xdl, double, maybe_double]
    stops: {is: [memory], files: [v]}
    fix_up: s_wait_alu depctr_va_vdst({{ min(leave, 14) }})
  vm_vsrc:
    what: memory instruction, in expert scheduling mode
    on_after: expert_on
    off_after: expert_off
    counted: true
    holds_sources: true
    holds_results: false
    overtakes: true
    until_done: true
    in_order_by: [lds, buffer]
    stops: {is: [valu, wmma, memory], uses: [write], files: [v]}
    fix_up: s_wait_alu depctr_vm_vsrc({{ min(leave, 6) }})

instructions:
  # Only the write that compilers use turns the mode off. Any other that may reach the register may turn it on.
  s_setreg_imm32_b32:
    let:
      is_off: mnemonic == 's_setreg_imm32_b32' and join(hwreg) == 'HW_REG_WAVE_SCHED_MODE, 0, 2' and not (N.file or N.constant)
      register: hwreg[0] if ',' in join(hwreg) else hwreg
      is_another: >
        ('SCHED_MODE' not in join(register) if 'HW_REG_' in join(register) else register in range(64) and register != 26)
        or ',' in join(hwreg) and hwreg[1] >= 2
    tags: {expert_off: is_off, expert_on: not (is_off or is_another)}
  s_setreg_imm32_b32 number: &by_number
    like: s_setreg_imm32_b32
    operands: [Register, N]
    let: {register: Register.file or Register.constant & 63}
  s_setreg_b32 number: {<<: *by_number, like: s_setreg_b32}

  s_wait_alu:
    let: {vm_vsrc: depctr_vm_vsrc if by_name else N.constant >> 2 & 7}
    waits:   # the largest count waits for nothing
      va_vdst: {queue: va_vdst, when: 0 <= va_vdst < 15, leave: va_vdst}
      vm_vsrc: {queue: vm_vsrc, when: 0 <= vm_vsrc < 7, leave: vm_vsrc}

  unary:
    joins: &vector {va_vdst: {queue: va_vdst}}
    tags:
      double: "'f64' in mnemonic and 'cvt_f64' not in mnemonic"
      # llc 22 orders these with 32-bit arithmetic, and AMD's stinkytofu gives most of them to the f64 unit.
      maybe_double: "'f64' in mnemonic and ('add' in mnemonic or 'mul' in mnemonic or 'fmac' in mnemonic or 'cmp' in mnemonic)"
  v_nop:          {joins: {va_vdst: {when: false}}}   # it is added as padding, after the counts are chosen
  transcendental: {tags: {double: false}}
  v_dot4c_i32_i8: {tags: {xdl: "'dual' not in mnemonic"}}
  wmma:           {joins: *vector, tags: {xdl: type != 'f32'}}

  vmem:   &access {joins: {vm_vsrc: {queue: vm_vsrc}}}
  buffer: {tags: {buffer: true}}
  lds:    *access
  ds_{load:lds_loads}_{width:widths}: *access
