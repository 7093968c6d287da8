# yaml-language-server: $schema=../../../schema/target.schema.json
version: 2
kind: target
doc: What all AMD chips share.
instruction_set: amdgpu
template: amdgpu
kernel_template: kernel
assembler: llvm-mc
triple: amdgcn-amd-amdhsa
isa:
  numbers: numbers
  scalar: amd_scalar
  vector: amd_vector
  lanes: amd_lanes
  memory: amd_memory
  counters: amd_counters
  hazards: amd_hazards_gfx9
  launch: amd_launch
  matrix: amd_matrix
  arithmetic: amd_arithmetic
packing: amd_packing
flags: {scc: scalar}

files:
  v: {bits: 32, count: 256, preset: 1 if has('packed_thread_ids') else 3}
  s: {bits: 32, count: 102, align: 4 if size > 2 else size, shared: true, preset: target.launch_sgprs}

# Offsets are folded before they are printed: the assembler reads v[2+1<<1] as v4.
operand:
  one: "{{ file }}[{{ symbol }}+{{ offset }}]"
  many: "{{ file }}[{{ symbol }}+{{ offset }}:{{ symbol }}+{{ offset + size - 1 }}]"
  one_fixed: "{{ file }}{{ number }}"
  many_fixed: "{{ file }}[{{ number }}:{{ number + size - 1 }}]"

named_registers:
  {m0: single, "null": zero, "off": zero, src_scc: "scc[0]",
   vcc: "vcc[0:1]", vcc_lo: "vcc[0]", vcc_hi: "vcc[1]", exec: "exec[0:1]", exec_lo: "exec[0]", exec_hi: "exec[1]"}

constants:
  # Beyond the inline ones, a 32-bit literal is the high half of a double.
  integer_bits: value << 32 if is_float and bits == 64 and 64 < value < 1 << 32 else value
  float_type: f{{ 64 if bits == 64 else 32 }}

tables:
  generation: 9
  lds_bytes: 65536   # the most that one workgroup can have
  most_lds_waits: 15
  xnack: any           # whether an access may be replayed after a page fault: on, off or any
  no_sgpr: 0           # in the place of a buffer access's scalar offset
  entry: []            # what a kernel must begin with
  code_end: []         # what follows it, as from clang 22, where the prefetch of code reads past the end
  launch_sgprs: 5      # a launch sets no more than these: s0 and s1 point to the arguments
  least_launch_sgprs: 0
  launch_snippets: [load_argument, group_id, thread_id]   # they read what it sets
  hidden_sgprs: 4      # those that a kernel's count includes: VCC, XNACK's and flat scratch's
  simd: {waves: 10, vgprs: 256, vgpr_step: 4}
  unit: {simds: 4, barriers: 16, lds_pools: 1}   # what shares LDS; each pool has lds_bytes

# As LLVM works them out. v, a, s and vcc are how many registers of that file are used.
costs:
  user_sgprs: max(2, target.least_launch_sgprs - grid_axes) if grid_axes else max(0, target.least_launch_sgprs - 1)
  s: max(s, user_sgprs + grid_axes * (target.generation < 12))
  v: max(v, 1 if has('packed_thread_ids') else thread_axes)
  agprs_start: ceil_div(v, 4) * 4
  vgprs: agprs_start + a if a and has('shared_vgprs') else max(v, a)
  sgprs: s + max(0 if target.xnack == 'off' and not has('scratch_by_hardware') else target.hidden_sgprs, 2 * min(vcc, 1))
  by_vgprs: >
    target.simd.vgprs // target.simd.vgpr_step
    // ceil_div(vgprs * (target.lanes / 32 if target.generation > 9 else 1), target.simd.vgpr_step)
  by_sgprs: 99 if target.generation > 9 or sgprs <= 80 else 9 if sgprs <= 88 else 8 if sgprs <= 100 else 7
  group_waves: ceil_div(threads, target.lanes)
  groups: >
    min(target.simd.waves * target.unit.simds // group_waves, target.unit.barriers if group_waves > 1 else 999,
    max(target.lds_bytes * target.unit.lds_pools // lds, 1) if lds else 999)
  waves: max(min(target.simd.waves, by_vgprs, by_sgprs, ceil_div(groups * group_waves, target.unit.simds)), 1)

features:
  fmac_f32: true
  fmac_f64: false
  pk_fma_f32: false
  dual_issue: false
  dot4: false
  dot2_f16: false
  dot2_bf16: false
  dual_dot2: false
  mix_bf16: false
  cvt_pk: false           # v_cvt_pk_f16_f32 and v_cvt_pk_bf16_f32, which round to even
  vop3_literal: false     # v_perm_b32 can take its selector as a literal
  zeroes_high_half: false # most 16-bit results clear the rest of their register
  lshl_add_u64: false     # v_lshl_add_u64
  pack_hl: false          # s_pack_hl_b32_b16
  split_waits: false      # s_wait_dscnt, in place of s_waitcnt lgkmcnt
  shared_vgprs: false     # AGPRs follow the VGPRs in one file
  wave_size_flag: false   # a kernel descriptor says which wave size
  wide_lds: false         # reads of LDS have 64 banks
  tdm: false
  mx: false               # the f8f6f4 matrix instructions
  packed_hazard: false    # a packed result cannot be used by the next instruction
  packed_thread_ids: false  # a kernel starts with all three in v0
  scratch_by_hardware: false  # a kernel needs no registers to find its scratch memory
  sram_ecc: false           # a load of 16 bits clears the other half
  split_l2: false           # the device has several L2 caches, which hold stores until they are written back
  waits_at_barriers: false  # no access may be in flight at one

# `-t gfx942:xnack+` chooses one, as in ROCm.
modes:
  xnack+:   {when: &gfx9 target.generation == 9, attributes: [+xnack], tables: {xnack: "on"}}
  xnack-:   {when: *gfx9, attributes: [-xnack], tables: {xnack: "off"}}
  sramecc+: {when: &ecc target.generation == 9 and has('dot4'), attributes: [+sramecc], features: {sram_ecc: true}}
  sramecc-: {when: *ecc, attributes: [-sramecc], features: {sram_ecc: false}}
  wave64:
    when: 10 <= target.generation <= 12
    auto: target.lanes == 64
    attributes: [+wavefrontsize64]
    lanes: 64
    features: {dual_issue: false, dual_dot2: false}

require:
  - that: target.lanes in ([64] if target.generation == 9 else [32] if target.generation > 12 else [32, 64])
    message: this chip has no waves of {{ target.lanes }} lanes
  - that: target.xnack in ['on', 'off', 'any']
    message: xnack is on, off or any, and not {{ target.xnack }}

snippets:
  wait_for_sgprs: []   # between a scalar instruction and one that reads its result
  wait_for_lds:
    - asm: s_waitcnt lgkmcnt(0)

  # For the start of a kernel, before anything overwrites the registers that the launch set.
  load_argument:
    - asm: s_load_dword{{ 'x' + join(to.size) if to.size > 1 else '' }} {{ to }}, s[0:1], {{ argument.offset }}
  group_id:
    - when: target.generation < 12
      asm: s_mov_b32 {{ to }}, s{{ max(2, target.least_launch_sgprs - grid_axes) + range(grid_axes)[axis] }}
    - when: target.generation >= 12
      asm: "{{ ['s_mov_b32', 's_and_b32', 's_lshr_b32'][0:grid_axes][axis] }} {{ to }}, {{ ['ttmp9', 'ttmp7, 0xffff', 'ttmp7, 16'][axis] }}"
  thread_id:
    - when: has('packed_thread_ids')
      asm: v_bfe_u32 {{ to }}, v0, {{ [0, 10, 20][axis] }}, 10
    - when: not has('packed_thread_ids')
      asm: v_mov_b32 {{ to }}, {{ ['v0', 'v1', 'v2'][axis] }}
  # `mask` has a bit for each lane that is to stay on. It then holds those that were, for `restore_lanes`.
  only_lanes:
    - asm: s_and_saveexec_b{{ target.lanes }} {{ mask }}, {{ mask }}
  restore_lanes:
    - asm: s_mov_b{{ target.lanes }} {{ 'exec' if target.lanes == 64 else 'exec_lo' }}, {{ mask }}
  barrier:
    - when: not has('split_waits')
      asm: s_barrier
    - when: has('split_waits')
      asm: |
        s_barrier_signal -1
        s_barrier_wait -1
