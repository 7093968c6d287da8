# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: The chip with the Tensor Data Mover.
extends: gfx11
cpu: gfx1250
isa: {hazards: amd_hazards_gfx125, matrix: amd_wmma125, expert_mode: amd_expert_mode}
layouts: {buffer_resource: buffer_resource_gfx125}
tables:
  generation: 125
  lds_bytes: 327680
  simd: {vgprs: 1024, vgpr_step: 16}
  unit: {barriers: 16, lds_pools: 1}
  entry:   # three lines avoid a fault of the hardware; the last chooses the replay that s_wait_xcnt is for
    - s_mov_b64 s[64:65], 0
    - v_nop
    - global_prefetch_b8 v0, s[64:65] scope:SCOPE_SE th:TH_LOAD_RT
    - s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
# It assembles v_dual_dot2acc_f32_f16, but has no dot2.
features: {fmac_f64: true, pk_fma_f32: true, mix_bf16: true, wave_size_flag: false, mx: true, tdm: true, split_waits: true,
           lshl_add_u64: true, split_l2: true, cvt_pk: true}
files:
  v:
    align: min(size, 2)
    hint: the chip has 1,024, in sets of 256, and tilegen does not yet switch between them
snippets:
  wait_for_lds:
    - asm: s_wait_dscnt 0
