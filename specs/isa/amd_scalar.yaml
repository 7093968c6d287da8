# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: AMD's scalar instructions, branches and barriers.

flags: [scc, vcc]
enables: exec
units: [valu, salu, memory, smem, mfma, wmma, control]

tables:
  # A bit for each outcome that passes: 1 less, 2 equal, 4 greater, 8 unordered.
  tests: {f: 0, lt: 1, eq: 2, le: 3, gt: 4, lg: 5, ne: 5, ge: 6, o: 7, t: 7, u: 8, nge: 9, nlg: 10, ngt: 11, nle: 12, neq: 13, nlt: 14, tru: 15}
  # A bit for each pair of bits that gives 1: 8 both, 4 only a, 2 only b, 1 neither.
  truths: {and: 8, or: 14, xor: 6, nand: 7, nor: 1, xnor: 9, andn2: 4, and_not1: 4, orn2: 13, or_not1: 13, andn1: 2, and_not0: 2, orn1: 11, or_not0: 11}

instructions:
  control:          {tags: {control: true}}
  hint:             {like: control, operands: [N]}
  s_setprio:        {like: hint}
  s_sleep:          {like: hint}
  s_clause:         {like: hint}
  s_denorm_mode:    {like: hint}   # denormals are always kept here
  s_inst_prefetch:  {like: hint}
  s_set_inst_prefetch_distance: {like: hint}
  s_delay_alu:      {like: hint, optional: 1, modifiers: {instid0: "", instskip: "", instid1: ""}}
  s_nop:            {like: hint, wait_states: (N.constant & 15) + 1, tags: {idle: true}}
  s_sendmsg:        {like: control, modifiers: {sendmsg: ""}, when: sendmsg == 'MSG_DEALLOC_VGPRS'}
  s_sendmsg others: {like: s_sendmsg, when: true, implicit: {M0: m0}, reads: [M0], tags: {needs_m0: true}}
  s_setreg_imm32_b32: {like: hint, modifiers: {hwreg: ""}, tags: {setreg: true}}
  s_setreg_b32:     {like: s_setreg_imm32_b32, reads: [N]}
  s_getreg_b32:     {like: control, operands: [D], modifiers: {hwreg: ""}, writes: [D], tags: {getreg: true}}
  .p2alignl:        {like: control, operands: [Power, Fill], when: Fill.constant == 0xbf800000, wait_states: 0}

  s_barrier:        {like: control, barrier: [arrive, wait], tags: &barrier {barrier: true}}
  s_barrier_signal: {like: hint, when: N.constant == -1, barrier: [arrive], tags: *barrier}
  s_barrier_wait:   {like: hint, when: N.constant & 0xffff == 0xffff, barrier: [wait], tags: *barrier}

  # Branches
  s_endpgm:         {like: hint, optional: 1, branch: {}}
  s_branch:         {like: control, operands: [Label], branch: {to: Label}}
  conditional:      {like: s_branch, tags: {salu: true}, type: "u{{ target.lanes }}"}
  s_cbranch_scc0:   {like: conditional, implicit: {SCC: scc}, type: u32, branch: {if: not scc}}
  s_cbranch_scc1:   {like: s_cbranch_scc0, branch: {if: scc}}
  s_cbranch_vccz:   {like: conditional, implicit: {VCC: vcc}, branch: {if: not vcc}}
  s_cbranch_vccnz:  {like: s_cbranch_vccz, branch: {if: vcc}}
  s_cbranch_execz:  {like: conditional, implicit: {EXEC: exec}, branch: {if: not exec}}
  s_cbranch_execnz: {like: s_cbranch_execz, branch: {if: exec}}
  s_getpc_b64:      {like: s_mov_b64, operands: [D], formula: d = pc}
  s_setpc_b64:      {like: salu, operands: [A], type: u64, branch: {address: a}}
  s_swappc_b64:     {like: s_mov_b64, formula: d = pc, branch: {address: a, returns: true}}
  s_get_pc_i64:     {like: s_getpc_b64}
  s_set_pc_i64:     {like: s_setpc_b64}
  s_swap_pc_i64:    {like: s_swappc_b64}

  # These leave SCC alone.
  salu:           {operands: [D, A, B], type: u32, tags: {salu: true}}
  s_mov_b32:      {like: salu, operands: [D, A], formula: d = a}
  s_mov_b64:      {like: s_mov_b32, type: u64}
  s_movk_i32:     {like: s_mov_b32, values: {a: {type: i16}}}
  s_sext_i32_i{n}: {like: s_mov_b32, values: {a: {type: "i{{ n }}"}}}
  s_cselect_b{n}: {like: salu, implicit: {SCC: scc}, type: "u{{ n }}", formula: d = a if scc else b, values: {scc: {type: u32}}}
  s_cmov_b{n}:    {like: "s_cselect_b{n}", operands: [D, A], formula: d = a if scc else d}
  s_cmovk_i32:    {like: "s_cmov_b{n}", type: u32, values: {a: {type: i16}}}
  s_mul_i32:      {like: salu, formula: d = a * b}
  s_mulk_i32:     {like: s_movk_i32, formula: d = d * a}
  s_mul_hi_u32:   {like: salu, formula: d = a * b >> 32}
  s_mul_hi_i32:   {like: s_mul_hi_u32, type: i32}
  s_mul_u64:      {like: s_mul_i32, type: u64}
  s_add_nc_u64:   {like: s_mul_u64, formula: d = a + b}
  s_sub_nc_u64:   {like: s_mul_u64, formula: d = a - b}
  s_bfm_b{n}:     {like: salu, formula: d = (1 << (a & n - 1)) - 1 << (b & n - 1), values: {d: {type: "u{{ n }}"}}}
  s_bitset0_b32:  {like: s_mov_b32, formula: d = d & ~(1 << (a & 31))}
  s_bitset1_b32:  {like: s_mov_b32, formula: d = d | 1 << (a & 31)}
  s_bitset0_b64:  {like: s_mov_b32, formula: d = d & ~(1 << (a & 63)), values: {d: {type: u64}}}
  s_bitset1_b64:  {like: s_bitset0_b64, formula: d = d | 1 << (a & 63)}
  s_brev_b64:     {like: s_mov_b64, for: {n: 64}, formula: d = a >> 63 - n, values: {d: {type: u1, slot: n}}}
  s_brev_b32:     {like: s_mov_b32, for: {n: 32}, formula: d = a >> 31 - n, values: {d: {type: u1, slot: n}}}
  s_ff1_i32_b32:  {like: s_mov_b32, formula: d = log2(a & -a)}
  s_ff1_i32_b64:  {like: s_ff1_i32_b32, values: {a: {type: u64}}}
  s_ctz_i32_b32:  {like: s_ff1_i32_b32}
  s_ctz_i32_b64:  {like: s_ff1_i32_b64}
  s_flbit_i32_b{n}: {like: s_mov_b32, formula: d = n - 1 - log2(a) if a else -1, values: {a: {type: "u{{ n }}"}}}
  s_clz_i32_u{n}: {like: "s_flbit_i32_b{n}"}
  s_ff0_i32_b{n}: {like: "s_flbit_i32_b{n}", formula: d = log2(~a & a + 1), values: {a: {type: "i{{ n }}"}}}
  s_flbit_i32:    {like: s_mov_b32, type: i32, let: {top: 31}, with: {r: a ^ a >> 63}, formula: d = top - log2(r) if r else -1}
  s_flbit_i32_i64: {like: s_flbit_i32, let: {top: 63}, values: {a: {type: i64}}}
  s_cls_i32:      {like: s_flbit_i32}
  s_cls_i32_i64:  {like: s_flbit_i32_i64}
  s_pack_ll_b32_b16: {like: salu, formula: d = a & 0xffff | b << 16}
  s_pack_lh_b32_b16: {like: salu, formula: d = a & 0xffff | b & 0xffff0000}
  s_pack_hl_b32_b16: {like: salu, formula: d = a >> 16 | b << 16}
  s_pack_hh_b32_b16: {like: salu, formula: d = a >> 16 | b & 0xffff0000}

  scalar_float:   {like: salu, type: "f{{ n }}", values: {d: {clears: n == 16}}}
  s_add_f{n}:     {like: scalar_float, formula: d = a + b}
  s_sub_f{n}:     {like: scalar_float, formula: d = a - b}
  s_mul_f{n}:     {like: scalar_float, formula: d = a * b}
  s_fmac_f{n}:    {like: scalar_float, formula: d += a * b}
  s_min_f{n}:     {like: scalar_float, formula: "d = min(a, b)"}
  s_max_f{n}:     {like: scalar_float, formula: "d = max(a, b)"}
  s_min_num_f{n}: {like: "s_min_f{n}"}
  s_max_num_f{n}: {like: "s_max_f{n}"}
  s_minimum_f{n}: {like: scalar_float, formula: "d = min(a, b) if a == a and b == b else a + b"}
  s_maximum_f{n}: {like: scalar_float, formula: "d = max(a, b) if a == a and b == b else a + b"}
  s_fmamk_f32:    {like: salu, type: f32, operands: [D, A, B, C], formula: d = a * b + c}
  s_fmaak_f32:    {like: s_fmamk_f32}
  s_floor_f{n}:   {like: scalar_float, operands: [D, A], formula: d = floor(a)}
  s_ceil_f{n}:    {like: "s_floor_f{n}", formula: d = -floor(-a)}
  s_trunc_f{n}:   {like: "s_floor_f{n}", formula: d = floor(a) if a > 0 else -floor(-a)}
  s_rndne_f{n}:   {like: "s_floor_f{n}", formula: d = round(a)}
  s_cvt_f16_f32:  {like: s_mov_b32, type: f32, values: {d: {type: f16, clears: true}}}
  s_cvt_hi_f32_f16: {like: s_mov_b32, type: f32, values: {a: {type: f16, slot: 1}}}
  s_cvt_pk_rtz_f16_f32: {like: [salu, toward_zero], type: f32}
  s_cvt_f32_{kind}: {like: s_mov_b32, type: f32, values: {a: {type: "{{ kind }}"}}}
  s_cvt_u32_f32:  {like: s_mov_b32, formula: "d = min(max(a, 0), 0xffffffff)", values: {a: {type: f32}}}
  s_cvt_i32_f32:  {like: s_cvt_u32_f32, formula: "d = min(max(a, -0x80000000), 0x7fffffff) if a == a else 0"}

  # SCC is the carry, or the overflow.
  sets_scc:       {like: salu, implicit: {SCC: scc}, values: {scc: {type: u32}}}
  s_add_u32:      {like: sets_scc, formula: d = a + b; scc = a + b >> 32}
  s_addc_u32:     {like: sets_scc, formula: d = a + b + scc; scc = a + b + scc >> 32}
  s_sub_u32:      {like: sets_scc, formula: d = a - b; scc = a < b}
  s_subb_u32:     {like: sets_scc, formula: d = a - b - scc; scc = a < b + scc}
  s_add_i32:      {like: sets_scc, type: i32, with: {r: a + b}, formula: d = r; scc = r >> 31 != r >> 32}
  s_sub_i32:      {like: s_add_i32, with: {r: a - b}}
  s_addk_i32:     {like: s_add_i32, operands: [D, A], with: {r: d + a}, values: {a: {type: i16}}}
  s_lshl{n}_add_u32: {like: sets_scc, with: {r: (a << n) + b}, formula: d = r; scc = r >> 32 != 0}
  s_min_{kind}:   {like: sets_scc, type: "{{ kind }}", formula: "d = min(a, b); scc = a < b"}
  s_max_{kind}:   {like: sets_scc, type: "{{ kind }}", formula: "d = max(a, b); scc = a >= b"}
  s_add_co_u32:    {like: s_add_u32}
  s_add_co_ci_u32: {like: s_addc_u32}
  s_sub_co_u32:    {like: s_sub_u32}
  s_sub_co_ci_u32: {like: s_subb_u32}
  s_add_co_i32:    {like: s_add_i32}
  s_sub_co_i32:    {like: s_sub_i32}
  s_addk_co_i32:   {like: s_addk_i32}

  # SCC says whether the result, r, is not zero.
  nonzero:        {like: sets_scc, let: {top: 31}, formula: d = r; scc = r << 63 - top != 0}
  nonzero_of_n:   {like: nonzero, let: {top: n - 1}, type: "u{{ n }}"}
  s_and_b32:      {like: nonzero, with: {r: a & b}}
  s_or_b32:       {like: nonzero, with: {r: a | b}}
  s_xor_b32:      {like: nonzero, with: {r: a ^ b}}
  s_not_b{n}:     {like: nonzero_of_n, operands: [D, A], with: {r: ~a}}
  s_abs_i32:      {like: nonzero, operands: [D, A], type: i32, with: {r: abs(a)}}
  s_absdiff_i32:  {like: nonzero, with: {r: abs(a - b << 32 >> 32)}}
  s_lshl_b32:     {like: nonzero, with: {r: a << (b & top)}, values: {b: {type: u32}}}
  s_lshr_b32:     {like: s_lshl_b32, with: {r: a >> (b & top)}}
  s_ashr_i32:     {like: s_lshr_b32, type: i32}
  s_lshl_b64:     {like: s_lshl_b32, type: u64, let: {top: 63}}
  s_lshr_b64:     {like: s_lshl_b64, with: {r: "lsr(a, b & 63)"}}
  s_ashr_i64:     {like: s_lshl_b64, with: {r: a >> (b & 63)}}
  s_bcnt1_i32_b{n}: {like: nonzero, operands: [D, A], with: {r: count_bits(a)}, values: {a: {type: "u{{ n }}"}}}
  s_bcnt0_i32_b{n}: {like: "s_bcnt1_i32_b{n}", with: {r: n - count_bits(a)}}
  s_bfe_u32:      {like: s_lshl_b32, with: {ones: "(1 << min(b >> 16 & 127, top + 1)) - 1", r: "lsr(a, b & top) & ones"}}
  s_bfe_i32:      {like: s_bfe_u32, type: i32, with: {sign: "ones ^ lsr(ones, 1)", r: (a >> (b & top) & ones ^ sign) - sign}}
  s_bfe_u64:      {like: s_bfe_u32, type: u64, let: {top: 63}}
  s_bfe_i64:      {like: s_bfe_i32, type: i64, let: {top: 63}}
  s_{op:truths}_b{n}:
    like: nonzero_of_n
    let: {truth: "truths[op]"}
    with:
      r: >
        (a & b if truth & 8 else 0) | (a & ~b if truth & 4 else 0)
        | (~a & b if truth & 2 else 0) | (~(a | b) if truth & 1 else 0)
  s_{op:truths}_saveexec_b{n}:
    like: s_{op:truths}_b{n}
    operands: [D, A]
    implicit: {B: exec}
    formula: d = b; b = r; scc = r << 63 - top != 0
  s_{op:truths}_wrexec_b{n}: {like: "s_{op:truths}_saveexec_b{n}", formula: d = r; b = r; scc = r << 63 - top != 0}

  # Compares
  s_cmp_{test:tests}_{kind}:
    like: sets_scc
    operands: [A, B]
    type: "{{ kind }}"
    formula: scc = tests[test] & (1 if a < b else 2 if a == b else 4 if a > b else 8) != 0
  s_cmpk_{test:tests}_{kind}: {like: "s_cmp_{test:tests}_{kind}", values: {b: {type: "{{ kind[0] }}16"}}}
  s_bitcmp{bit}_b{n}:
    like: sets_scc
    operands: [A, B]
    formula: scc = a >> (b & n - 1) & 1 == bit
    values: {a: {type: "u{{ n }}"}}
