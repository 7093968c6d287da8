# yaml-language-server: $schema=../../../schema/target.schema.json
version: 1
kind: target
doc: What all AMD chips share.
instruction_set: amdgpu
template: amdgpu
assembler: llvm-mc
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
packing: amd_packing
flags: {scc: scalar}

files:
  v: {bits: 32, count: 256}
  s: {bits: 32, count: 102, align: 4 if size > 2 else size, shared: true}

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
  matrix: none   # what `on` calls this chip, in a row that a spec adds to matrix.yaml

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
  vop3_literal: false     # v_perm_b32 can take its selector as a literal
  zeroes_high_half: false # most 16-bit results clear the rest of their register
  pack_hl: false          # s_pack_hl_b32_b16
  split_waits: false      # s_wait_dscnt, in place of s_waitcnt lgkmcnt
  shared_vgprs: false     # AGPRs follow the VGPRs in one file
  wave_size_flag: false   # a kernel descriptor says which wave size
  tdm: false
  mx: false               # the f8f6f4 matrix instructions
  packed_hazard: false    # a packed result cannot be used by the next instruction
  packed_thread_ids: false  # a kernel starts with all three in v0
  sram_ecc: false           # a load of 16 bits clears the other half
  waits_at_barriers: false  # no access may be in flight at one

snippets:
  wait_for_sgprs: []   # between a scalar instruction and one that reads its result
  wait_for_lds:
    - asm: s_waitcnt lgkmcnt(0)
