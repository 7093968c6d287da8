# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: AMD's vector instructions. The assembler decides which of them a chip has.

tables:
  late: false   # a row sets it for a result that gfx942 and gfx950 cannot forward to the next instruction
  saturating: {add: [1, 1], add_nc: [1, 1], sub: [1, -1], sub_nc: [1, -1], subrev: [-1, 1], subrev_nc: [-1, 1]}   # the signs of a and b
  clamping: [add, sub, mul, max, max_num]
  floats: {f16: {fraction: 10, bias: 15}, f32: {fraction: 23, bias: 127}, f64: {fraction: 52, bias: 1023}}
  wide_floats: [f32, f16, bf16]
  byte_floats: [fp8, bf8]

types:
  mask: {bits: 1, signed: false, mask: true}

instructions:
  unary:   {operands: [D, A], type: u32, tags: {valu: true}}
  binary:  {like: unary, operands: [D, A, B]}
  ternary: {like: unary, operands: [D, A, B, C]}
  v_nop:   {like: unary, operands: [], tags: {idle: true}}

  # Moves and bits
  v_mov_b32:      {like: unary, formula: d = a}
  v_mov_b64:      {like: v_mov_b32, type: u64}
  v_accvgpr_read_b32:  {like: v_mov_b32, tags: {from_agpr: true}}
  v_accvgpr_write_b32: {like: v_mov_b32, tags: {to_agpr: true}}
  v_accvgpr_mov_b32:   {like: v_mov_b32}
  v_swap_b32:     {like: unary, formula: d = a; a = d}
  indexed:        {like: v_mov_b32, implicit: {M0: m0}, tags: {needs_m0: true}}
  v_movrels_b32:  {like: indexed, values: {a: {index: m0}}}
  v_movreld_b32:  {like: indexed, values: {d: {index: m0}}}
  v_not_b32:      {like: unary, formula: d = ~a}
  v_and_b32:      {like: binary, formula: d = a & b}
  v_or_b32:       {like: binary, formula: d = a | b}
  v_xor_b32:      {like: binary, formula: d = a ^ b}
  v_xnor_b32:     {like: binary, formula: d = ~(a ^ b)}
  v_lshlrev_b32:  {like: binary, formula: d = b << (a & 31)}
  v_lshrrev_b32:  {like: binary, formula: d = b >> (a & 31)}
  v_ashrrev_i32:  {like: v_lshrrev_b32, type: i32}
  v_lshlrev_b64:  {like: binary, type: u64, formula: d = b << (a & 63), values: {a: {type: u32}}}
  v_lshrrev_b64:  {like: v_lshlrev_b64, formula: "d = lsr(b, a & 63)"}
  v_ashrrev_i64:  {like: v_lshlrev_b64, formula: d = b >> (a & 63)}
  v_bfm_b32:      {like: binary, formula: d = (1 << (a & 31)) - 1 << (b & 31)}
  v_bfrev_b32:    {like: unary, for: {n: 32}, formula: d = a >> 31 - n, values: {d: {type: u1, slot: n}}}
  v_bcnt_u32_b32: {like: binary, formula: d = count_bits(a) + b}
  v_ffbl_b32:     {like: unary, formula: d = log2(a & -a)}
  v_ffbh_u32:     {like: unary, formula: d = 31 - log2(a) if a else -1}
  v_ffbh_i32:     {like: unary, type: i32, with: {r: a ^ a >> 31}, formula: d = 31 - log2(r) if r else -1}
  v_ctz_i32_b32:  {like: v_ffbl_b32}
  v_clz_i32_u32:  {like: v_ffbh_u32}
  v_cls_i32:      {like: v_ffbh_i32}
  v_xor3_b32:     {like: ternary, formula: d = a ^ b ^ c}
  v_xad_u32:      {like: ternary, formula: d = (a ^ b) + c}
  v_add_lshl_u32: {like: ternary, formula: d = a + b << (c & 31)}
  v_lshl_add_u64: {like: ternary, type: u64, formula: d = (a << (b & 7)) + c, values: {b: {type: u32}}}
  v_alignbyte_b32: {like: ternary, formula: d = (a << 32 | b) >> 8 * (c & 3)}
  v_and_or_b32:   {like: ternary, formula: d = a & b | c}
  v_or3_b32:      {like: ternary, formula: d = a | b | c}
  v_lshl_or_b32:  {like: ternary, formula: d = a << (b & 31) | c}
  v_lshl_add_u32: {like: ternary, formula: d = (a << (b & 31)) + c}
  v_alignbit_b32: {like: ternary, formula: d = (a << 32 | b) >> (c & 31)}
  v_bfi_b32:      {like: ternary, formula: d = a & b | ~a & c}
  v_bfe_u32:      {like: ternary, formula: d = a >> (b & 31) & (1 << (c & 31)) - 1}
  v_bfe_i32:
    like: ternary
    type: i32
    formula: d = (a >> (b & 31) & (1 << (c & 31)) - 1 ^ 1 << (c & 31) >> 1) - (1 << (c & 31) >> 1)
  v_perm_b32:
    like: ternary
    for: {n: 4}
    formula: >
      d = (a << 32 | b) >> 8 * c if c < 8
      else -((a << 32 | b) >> 16 * (c - 8) + 15 & 1) if c < 12
      else 0 if c == 12 else 255
    values:
      c: {type: u8, slot: n}
      d: {type: u8, slot: n}
  v_bitop3_b32:   # bit 4a + 2b + c of the table
    like: ternary
    modifiers: {bitop3: 0}
    formula: &lookup >
      d = ~a & ~b & (~c & -(bitop3 & 1) | c & -(bitop3 >> 1 & 1)) | ~a & b & (~c & -(bitop3 >> 2 & 1) | c & -(bitop3 >> 3 & 1))
      | a & ~b & (~c & -(bitop3 >> 4 & 1) | c & -(bitop3 >> 5 & 1)) | a & b & (~c & -(bitop3 >> 6 & 1) | c & -(bitop3 >> 7))

  # Compares and selects. A mask has a bit for each lane.
  v_cmp_{test:tests}_{kind}:
    like: binary
    type: "{{ kind }}"
    with:
      less: ult(a, b) if kind == 'u64' else a < b
      greater: ult(b, a) if kind == 'u64' else a > b
      holds: tests[test] & (1 if less else 2 if a == b else 4 if greater else 8) != 0
    modifiers: {op_sel: [0, 0, 0]}
    formula: d = holds
    values: {d: {type: mask}, a: {slot: "op_sel[0]"}, b: {slot: "op_sel[1]"}}
  v_cmpx_{test:tests}_{kind}: {like: "v_cmp_{test:tests}_{kind}", operands: [A, B], implicit: {D: exec}}
  v_cmpx_{test:tests}_{kind} vcc:
    like: v_cmp_{test:tests}_{kind}
    implicit: {EXEC: exec}
    formula: d = holds; exec = holds
    values: {exec: {type: mask}}
  # B has a bit for each class: the two kinds of NaN, and then from -inf, by normal, denormal and 0, to inf.
  classify:
    with:
      rank: 3 if a - a != 0 else 2 if abs(a) >= exp2(1 - floats[kind].bias) else a != 0
      holds: b >> (raw >> floats[kind].fraction - 1 & 1 if a != a else 5 - rank if a < 0 or 1 / a < 0 else 6 + rank) & 1
    values: {b: {type: u16}, raw: {at: A, type: "u{{ bits[kind] }}", slot: "op_sel[0]"}}
  v_cmp_class_{kind}:      {like: ["v_cmp_{test:tests}_{kind}", classify]}
  v_cmpx_class_{kind}:     {like: ["v_cmpx_{test:tests}_{kind}", classify]}
  v_cmpx_class_{kind} vcc: {like: ["v_cmpx_{test:tests}_{kind} vcc", classify]}
  v_cndmask_b32: {like: ternary, formula: d = b if c else a, values: {c: {type: mask}}, tags: &takes_mask {takes_mask: true}}
  # People may leave VCC unwritten.
  v_cndmask_b32 vcc: {like: v_cndmask_b32, operands: [D, A, B], implicit: {C: vcc}}
  v_cmp_{test:tests}_{kind} vcc: {like: "v_cmp_{test:tests}_{kind}", operands: [A, B], implicit: {D: vcc}}

  # Integers
  v_add_u32:       {like: binary, formula: d = a + b}
  v_sub_u32:       {like: binary, formula: d = a - b}
  v_subrev_u32:    {like: binary, formula: d = b - a}
  v_add_i32:       {like: v_add_u32}
  v_sub_i32:       {like: v_sub_u32}
  v_add_nc_u32:    {like: v_add_u32}
  v_sub_nc_u32:    {like: v_sub_u32}
  v_subrev_nc_u32: {like: v_subrev_u32}
  v_add_nc_i32:    {like: v_add_u32}
  v_sub_nc_i32:    {like: v_sub_u32}
  v_add_nc_u64:    {like: v_add_u32, type: u64}
  v_sub_nc_u64:    {like: v_sub_u32, type: u64}
  v_add3_u32:      {like: ternary, formula: d = a + b + c}
  v_mul_lo_u32:    {like: binary, formula: d = a * b}
  v_mul_hi_u32:    {like: binary, formula: d = a * b >> 32}
  v_mul_hi_i32:    {like: v_mul_hi_u32, type: i32}
  v_mul_i32_i24:   {like: v_mul_lo_u32, values: {a: {type: i24}, b: {type: i24}}}
  v_mul_u32_u24:   {like: v_mul_lo_u32, values: {a: {type: u24}, b: {type: u24}}}
  v_mad_i32_i24:   {like: v_mul_i32_i24, operands: [D, A, B, C], formula: d = a * b + c}
  v_mad_u32_u24:   {like: v_mul_u32_u24, operands: [D, A, B, C], formula: d = a * b + c}
  v_mul_hi_i32_i24: {like: v_mul_i32_i24, formula: d = a * b >> 32}
  v_mul_hi_u32_u24: {like: v_mul_u32_u24, formula: d = a * b >> 32}
  v_mul_u64:       {like: v_mul_lo_u32, type: u64}
  v_mad_u32:       {like: ternary, formula: d = a * b + c}
  v_mad_nc_u64_u32: {like: v_mad_u32, values: {c: {type: u64}, d: {type: u64}}}
  v_mad_nc_i64_i32: {like: v_mad_nc_u64_u32, type: i32}
  v_sad_u32:       {like: ternary, formula: d = abs(a - b) + c}

  carries:          {like: binary, operands: [D, Carry, A, B], formula: d = r; carry = r >> 32, values: {carry: {type: mask}}}
  carries_on:       {like: carries, operands: [D, Carry, A, B, C], values: {c: {type: mask}}, tags: *takes_mask}
  v_add_co_u32:     {like: carries, with: {r: a + b}}
  v_sub_co_u32:     {like: carries, with: {r: a - b}}
  v_subrev_co_u32:  {like: carries, with: {r: b - a}}
  v_addc_co_u32:    {like: carries_on, with: {r: a + b + c}}
  v_subb_co_u32:    {like: carries_on, with: {r: a - b - c}}
  v_subbrev_co_u32: {like: carries_on, with: {r: b - a - c}}
  v_add_co_ci_u32:    {like: v_addc_co_u32}
  v_sub_co_ci_u32:    {like: v_subb_co_u32}
  v_subrev_co_ci_u32: {like: v_subbrev_co_u32}
  v_mad_u64_u32:
    like: carries_on
    formula: d = a * b + c; carry = ult(a * b + c, c)
    values: {c: {type: u64}, d: {type: u64}}
  v_mad_i64_i32:    {like: v_mad_u64_u32, type: i32, formula: "d = a * b + c; carry = (a * b < 0) ^ (c < 0) ^ ult(a * b + c, c)"}
  v_mad_co_u64_u32: {like: v_mad_u64_u32}
  v_mad_co_i64_i32: {like: v_mad_i64_i32}

  # Of any type
  ordering:           {like: half, type: "{{ kind }}"}
  v_{op:saturating}_{kind} clamp:
    like: ordering
    modifiers: {clamp: false}
    when: clamp and kind[0] != 'f' and bits[kind] <= 32
    let: {least: "-(1 << bits[kind] - 1) if kind[0] == 'i' else 0"}
    formula: d = min(max(saturating[op][0] * a + saturating[op][1] * b, least), least + (1 << bits[kind]) - 1)
  v_min_{kind}:       {like: ordering, formula: "d = (a if ult(a, b) else b) if kind == 'u64' else min(a, b)", values: &old {d: {clears: "bits[kind] == 16 and has('zeroes_high_half')"}}}
  v_max_{kind}:       {like: ordering, formula: "d = (b if ult(a, b) else a) if kind == 'u64' else max(a, b)", values: *old}
  v_min3_{kind}:      {like: ordering, operands: [D, A, B, C], formula: "d = min(min(a, b), c)"}
  v_max3_{kind}:      {like: "v_min3_{kind}", formula: "d = max(max(a, b), c)"}
  v_med3_{kind}:      {like: "v_min3_{kind}", formula: "d = max(min(a, b), min(max(a, b), c))"}
  v_minmax_{kind}:    {like: "v_min3_{kind}", formula: "d = max(min(a, b), c)"}
  v_maxmin_{kind}:    {like: "v_min3_{kind}", formula: "d = min(max(a, b), c)"}
  v_add_min_{kind}:   {like: "v_min3_{kind}", with: {r: "(a + b << 32 >> 32 if kind == 'i32' else a + b & 0xffffffff)"}, formula: "d = min(r, c)"}
  v_add_max_{kind}:   {like: "v_add_min_{kind}", formula: "d = max(r, c)"}
  v_min_num_{kind}:   {like: "v_min_{kind}"}
  v_max_num_{kind}:   {like: "v_max_{kind}"}
  v_med3_num_{kind}:  {like: "v_med3_{kind}"}
  v_min3_num_{kind}:  {like: "v_min3_{kind}"}
  v_max3_num_{kind}:  {like: "v_max3_{kind}"}
  v_minmax_num_{kind}: {like: "v_minmax_{kind}"}
  v_maxmin_num_{kind}: {like: "v_maxmin_{kind}"}

  # These give NaN if any source is NaN.
  v_minimum_{kind}:   {like: ordering, formula: &minimum "d = min(a, b) if a == a and b == b else a + b"}
  v_maximum_{kind}:   {like: ordering, formula: &maximum "d = max(a, b) if a == a and b == b else a + b"}
  keeps_nan:          {operands: [D, A, B, C], formula: d = r if a == a and b == b and c == c else a + b + c}
  v_minimum3_{kind}:  {like: [ordering, keeps_nan], with: &least {r: "min(min(a, b), c)"}}
  v_maximum3_{kind}:  {like: [ordering, keeps_nan], with: &most {r: "max(max(a, b), c)"}}
  v_minimummaximum_{kind}: {like: [ordering, keeps_nan], with: {r: "max(min(a, b), c)"}}
  v_maximumminimum_{kind}: {like: [ordering, keeps_nan], with: {r: "min(max(a, b), c)"}}

  # A float is clamped to between 0 and 1.
  v_{op:clamping}_{kind:floats} clamp:
    like: v_max_{kind}
    modifiers: {clamp: false}
    when: clamp
    with: {r: "a + b if op == 'add' else a - b if op == 'sub' else a * b if op == 'mul' else max(a, b)"}
    formula: d = min(max(r, 0), 1)
  v_fma_f32 clamp: {like: v_fma_f32, modifiers: {clamp: false}, formula: "d = min(max(a * b + c, 0), 1)"}

  # Floats
  v_add_f32:    {like: binary, type: f32, formula: d = a + b}
  v_sub_f32:    {like: binary, type: f32, formula: d = a - b}
  v_subrev_f32: {like: binary, type: f32, formula: d = b - a}
  v_mul_f32:    {like: binary, type: f32, formula: d = a * b}
  v_fmac_f32:   {like: binary, type: f32, formula: d += a * b}
  v_fma_f32:    {like: ternary, type: f32, formula: d = a * b + c}
  v_mac_f32:    {like: v_fmac_f32}
  v_mad_f32:    {like: v_fma_f32}
  v_add_f64:    {like: v_add_f32, type: f64}
  v_mul_f64:    {like: v_mul_f32, type: f64}
  v_fmac_f64:   {like: v_fmac_f32, type: f64, tags: {fma64: true}}
  v_fma_f64:    {like: v_fma_f32, type: f64, tags: {fma64: true}}
  v_fmamk_f32:  {like: v_fma_f32}
  v_fmaak_f32:  {like: v_fma_f32}
  v_madmk_f32:  {like: v_fma_f32}
  v_madak_f32:  {like: v_fma_f32}
  v_ldexp_f32:  {like: v_mul_f32, formula: d = a * exp2(b), values: {b: {type: i32}}}
  v_ldexp_f64:  {like: v_ldexp_f32, type: f64}
  of_a_float:   {like: unary, type: "f{{ n }}"}
  v_floor_f{n}: {like: of_a_float, formula: d = floor(a)}
  v_ceil_f{n}:  {like: of_a_float, formula: d = -floor(-a)}
  v_trunc_f{n}: {like: of_a_float, formula: d = floor(a) if a > 0 else -floor(-a)}
  v_rndne_f{n}: {like: of_a_float, formula: d = round(a)}
  v_fract_{kind}:
    like: unary
    type: "{{ kind }}"
    formula: d = min(a - floor(a), 1 - exp2(-1 - floats[kind].fraction)) if a - a == 0 else a - a
  v_frexp_mant_f{n}:   {like: of_a_float, with: {e: log2(a) + 1}, formula: d = a * exp2(-(e // 2)) * exp2(e // 2 - e)}
  v_frexp_exp_{kind}_f{n}: {like: of_a_float, formula: d = log2(a) + 1, values: {d: {type: "{{ kind }}"}}}

  transcendental:
    like: of_a_float
    tags: {trans: true}
    caveat: transcendental instructions are taken as rounding correctly, and the hardware's may be a unit off
  v_rcp_f{n}:       {like: transcendental, formula: d = 1 / a}
  v_rcp_iflag_f{n}: {like: "v_rcp_f{n}"}
  v_s_rcp_f{n}:     {like: "v_rcp_f{n}", all_lanes: true}
  v_sqrt_f{n}:      {like: transcendental, formula: d = sqrt(a)}
  v_rsq_f{n}:       {like: transcendental, formula: d = 1 / sqrt(a)}
  v_exp_f{n}:       {like: transcendental, formula: d = exp2(a)}
  v_log_f{n}:       {like: transcendental, formula: d = ln(a) / ln(2)}
  v_tanh_f{n}:      {like: transcendental, formula: d = a if abs(a) * 100000 < 1 else 1 - 2 / (exp2(2 * a / ln(2)) + 1)}
  # Angles are in turns. This is the series of the sine, within a quarter turn of 0.
  v_sin_f{n}:
    like: transcendental
    with:
      turns: a - round(a)
      quarters: 4 * turns if 4 * abs(turns) <= 1 else (2 if turns > 0 else -2) - 4 * turns
      y: quarters * 1570796326794897 / 1000000000000000
      z: y * y
    formula: d = y * (1 - z / 6 * (1 - z / 20 * (1 - z / 42 * (1 - z / 72 * (1 - z / 110 * (1 - z / 156 * (1 - z / 210)))))))
  v_cos_f{n}:       {like: "v_sin_f{n}", with: {quarters: 1 - 4 * abs(turns)}}
  v_s_sqrt_f{n}:    {like: "v_sqrt_f{n}", all_lanes: true}
  v_s_rsq_f{n}:     {like: "v_rsq_f{n}", all_lanes: true}
  v_s_exp_f{n}:     {like: "v_exp_f{n}", all_lanes: true}
  v_s_log_f{n}:     {like: "v_log_f{n}", all_lanes: true}
  v_rcp_bf16:       {like: "v_rcp_f{n}", type: bf16}
  v_sqrt_bf16:      {like: "v_sqrt_f{n}", type: bf16}
  v_rsq_bf16:       {like: "v_rsq_f{n}", type: bf16}
  v_exp_bf16:       {like: "v_exp_f{n}", type: bf16}
  v_log_bf16:       {like: "v_log_f{n}", type: bf16}
  v_tanh_bf16:      {like: "v_tanh_f{n}", type: bf16}
  v_sin_bf16:       {like: "v_sin_f{n}", type: bf16}
  v_cos_bf16:       {like: "v_cos_f{n}", type: bf16}

  # The steps of c / b, as rocjitsu's shared/division.h has them. The first scales a, which is one of those two, away
  # from the ends of the range. Its carry says that only one is scaled, so that the second must scale the quotient back.
  division:
    type: "{{ kind }}"
    let: {bias: "floats[kind].bias", fraction: "floats[kind].fraction", step: "2 * bits[kind]"}
    with: {of_b: "max(log2(b) + bias, 0)", of_c: "max(log2(c) + bias, 0)", gap: of_c - of_b}
  v_div_scale_{kind}:
    like: [carries, division]
    operands: [D, Carry, A, B, C]
    let: {far: 96 if kind == 'f32' else 768}
    with:
      steps: >
        a == b if gap >= far else 1 if of_b == 0
        else -(gap > -far or a == b) if of_b >= 2 * bias - 1
        else a != b if gap <= -far else of_c <= fraction + 1
    formula: d = a * exp2(step * steps) if b and c else b * c / 0; carry = abs(gap) >= far
  v_div_fmas_{kind}:
    like: ternary
    type: "{{ kind }}"
    implicit: {VCC: vcc}
    tags: {div_fmas: true}
    formula: d = (a * b + c) * exp2(2 * bits[kind] * vcc * (1 if abs(c) >= 2 else -1))
    values: {vcc: {type: mask}}
  v_div_fixup_{kind}:
    like: [ternary, division]
    with: {magnitude: 0 if gap < -bias - fraction else abs(a) if a - a == 0 else exp2(9999)}
    formula: d = (magnitude if (b < 0) == (c < 0) else -magnitude) if b and c and b - b == c - c else c / b

  # Halves. op_sel has a bit for each source, and the last for the result.
  half:
    like: binary
    type: f16
    modifiers: {op_sel: [0, 0, 0, 0]}
    let: {late: "op_sel[len(op_sel) - 1]"}
    values:
      a: {slot: "op_sel[0]"}
      b: {slot: "op_sel[1]"}
      c: {slot: "op_sel[2]"}
      d: {slot: "op_sel[len(op_sel) - 1]"}
  old_half:      {like: half, values: {d: {clears: has('zeroes_high_half')}}}
  v_add_f16:     {like: old_half, formula: d = a + b}
  v_sub_f16:     {like: old_half, formula: d = a - b}
  v_subrev_f16:  {like: old_half, formula: d = b - a}
  v_ldexp_f16:   {like: old_half, formula: "d = a * exp2(min(b, 64))", values: {b: {type: i16}}}
  v_mul_f16:     {like: old_half, formula: d = a * b}
  v_mac_f16:     {like: half, formula: d += a * b}
  v_fmac_f16:    {like: v_mac_f16}
  v_fma_f16:     {like: half, operands: [D, A, B, C], formula: d = a * b + c}
  v_mad_f16:     {like: v_fma_f16}
  v_mov_b16:     {like: half, operands: [D, A], type: u16, formula: d = a}
  v_add_u16:     {like: v_add_f16, type: u16}
  v_sub_u16:     {like: v_sub_f16, type: u16}
  v_subrev_u16:  {like: v_sub_u16, formula: d = b - a}
  v_mul_lo_u16:  {like: v_mul_f16, type: u16}
  v_add_nc_u16:  {like: v_add_u16}
  v_sub_nc_u16:  {like: v_sub_u16}
  v_add_i16:     {like: half, type: i16, formula: d = a + b}
  v_sub_i16:     {like: half, type: i16, formula: d = a - b}
  v_add_nc_i16:  {like: v_add_i16}
  v_sub_nc_i16:  {like: v_sub_i16}
  v_swap_b16:    {like: v_mov_b16, formula: d = a; a = d}
  v_mad_u16:     {like: v_fma_f16, type: u16}
  v_mad_i16:     {like: v_mad_u16}
  v_mad_legacy_u16: {like: v_mad_u16, values: {d: {clears: true}}}
  v_mad_u32_u16: {like: v_mad_u16, values: {c: {type: u32}, d: {type: u32}}}
  v_mad_i32_i16: {like: v_mad_u32_u16, type: i16}
  v_lshlrev_b16: {like: v_add_u16, formula: d = b << (a & 15)}
  v_lshrrev_b16: {like: v_add_u16, formula: d = b >> (a & 15)}
  v_ashrrev_i16: {like: v_lshrrev_b16, type: i16}
  v_not_b16:     {like: v_mov_b16, formula: d = ~a}
  v_and_b16:     {like: v_add_u16, formula: d = a & b}
  v_or_b16:      {like: v_add_u16, formula: d = a | b}
  v_xor_b16:     {like: v_add_u16, formula: d = a ^ b}
  v_bitop3_b16:  {like: v_mad_u16, modifiers: {bitop3: 0}, formula: *lookup}
  v_cndmask_b16: {like: v_mad_u16, formula: d = b if c else a, values: {c: {type: mask, slot: 0}}, tags: *takes_mask}

  # Conversions
  v_cvt_f16_f32: {like: old_half, operands: [D, A], formula: d = a, values: {a: {type: f32}}}
  v_cvt_f32_f16: {like: half, operands: [D, A], formula: d = a, values: {d: {type: f32, slot: 0}}}
  v_cvt_f32_bf16: {like: v_cvt_f32_f16, type: bf16}
  v_cvt_f32_i32: {like: v_mov_b32, type: f32, values: {a: {type: i32}}}
  v_cvt_f32_u32: {like: v_mov_b32, type: f32, values: {a: {type: u32}}}
  v_cvt_f64_f32: {like: v_mov_b32, type: f32, values: {d: {type: f64}}}
  v_cvt_f32_f64: {like: v_mov_b32, type: f32, values: {a: {type: f64}}}
  v_cvt_f64_i32: {like: v_cvt_f32_i32, type: f64}
  v_cvt_f64_u32: {like: v_cvt_f32_u32, type: f64}
  v_cvt_u32_f{n}: {like: of_a_float, formula: "d = min(max(a, 0), 0xffffffff)", values: {d: {type: u32}}}
  v_cvt_i32_f{n}: {like: "v_cvt_u32_f{n}", formula: "d = min(max(a, -0x80000000), 0x7fffffff) if a == a else 0"}
  v_cvt_flr_i32_f32: {like: v_mov_b32, type: f32, with: {r: floor(a)}, formula: "d = min(max(r, -0x80000000), 0x7fffffff) if a == a else 0", values: {d: {type: i32}}}
  v_cvt_rpi_i32_f32: {like: v_cvt_flr_i32_f32, with: {r: floor((2 * a + 1) / 2)}}
  v_cvt_floor_i32_f32:   {like: v_cvt_flr_i32_f32}
  v_cvt_nearest_i32_f32: {like: v_cvt_rpi_i32_f32}
  v_cvt_f16_u16: {like: v_cvt_f16_f32, values: {a: {type: u16}}}
  v_cvt_f16_i16: {like: v_cvt_f16_f32, values: {a: {type: i16}}}
  v_cvt_u16_f16: {like: old_half, operands: [D, A], formula: "d = min(max(a, 0), 0xffff)", values: {d: {type: u16}}}
  v_cvt_i16_f16: {like: v_cvt_u16_f16, formula: "d = min(max(a, -0x8000), 0x7fff) if a == a else 0"}
  v_cvt_u32_u16: {like: v_cvt_f32_f16, type: u16, values: {d: {type: u32}}}
  v_cvt_i32_i16: {like: v_cvt_u32_u16, type: i16}
  v_cvt_f32_ubyte{n}: {like: v_cvt_f32_u32, values: {a: {type: u8, slot: n}}}
  v_cvt_f32_fp8: {like: v_cvt_f32_u32, modifiers: {byte_sel: 0}, values: {a: {type: fp8, slot: byte_sel}}}
  v_cvt_f32_bf8: {like: v_cvt_f32_fp8, values: {a: {type: bf8}}}
  v_cvt_pk_f32_{kind}:
    like: unary
    type: f32
    modifiers: {op_sel: [0, 0], src0_sel: WORD_0}
    for: {h: 2}
    formula: d = a
    values: {a: {type: "{{ kind }}", slot: "h + 2 * (op_sel[0] or src0_sel == 'WORD_1')"}, d: {slot: h}}
  v_cvt_pk_f32_{kind}_sdwa: {like: "v_cvt_pk_f32_{kind}"}
  v_pack_b32_f16:
    like: half
    for: {h: 2}
    formula: d = b if h else a
    values: {d: {slot: h}}
  v_cvt_pk_bf16_f32:
    like: binary
    type: f32
    for: {h: 2}
    formula: d = b if h else a
    values: {d: {type: bf16, slot: h}}
  v_cvt_pk_f16_f32: {like: v_cvt_pk_bf16_f32, values: {d: {type: f16}}}
  v_cvt_pk_fp8_f32:
    like: v_cvt_pk_bf16_f32
    modifiers: {op_sel: [0, 0, 0]}
    let: {late: "op_sel[2]"}
    values: {d: {type: fp8, slot: "h + 2 * op_sel[2]"}}
  v_cvt_pk_bf8_f32: {like: v_cvt_pk_fp8_f32, values: {d: {type: bf8}}}
  toward_zero:
    for: {h: 2}
    with:
      r: b if h else a
      unit: exp2(max(log2(r), -14) - 10)
      cut: min(floor(abs(r) / unit) * unit, 65504)
    formula: d = r if r - r != 0 or r == 0 else cut if r > 0 else -cut
    values: {d: {type: f16, slot: h}}
  v_cvt_pkrtz_f16_f32:  {like: [binary, toward_zero], type: f32}
  v_cvt_pk_rtz_f16_f32: {like: v_cvt_pkrtz_f16_f32}
  v_cvt_pk_u16_u32:  {like: v_cvt_pk_bf16_f32, type: u32, formula: "d = min(b if h else a, 0xffff)", values: {d: {type: u16}}}
  v_cvt_pk_i16_i32:  {like: v_cvt_pk_u16_u32, type: i32, formula: "d = min(max(b if h else a, -0x8000), 0x7fff)"}
  v_cvt_pk_f16_{kind:byte_floats}: {like: "v_cvt_pk_f32_{kind}", type: f16}

  # With a scale, of which only the exponent counts. op_sel chooses where the small floats lie.
  scaled:
    like: binary
    modifiers: {op_sel: [0, 0, 0, 0]}
    with: {factor: exp2((scale >> 23 & 255) - 127)}
    for: {h: 2}
  v_cvt_scalef32_pk_{wide:wide_floats}_{kind:byte_floats}:
    like: scaled
    operands: [D, A, Scale]
    formula: d = a * factor
    values: {a: {type: "{{ kind }}", slot: "h + 2 * op_sel[0]"}, d: {type: "{{ wide }}", slot: h}}
  v_cvt_scalef32_pk_{wide:wide_floats}_fp4:
    like: v_cvt_scalef32_pk_{wide:wide_floats}_{kind:byte_floats}
    values: {a: {type: fp4, slot: "h + 2 * op_sel[0] + 4 * op_sel[1]"}}
  v_cvt_scalef32_f32_{kind:byte_floats}:
    like: v_cvt_scalef32_pk_{wide:wide_floats}_{kind:byte_floats}
    for: {h: 1}
    values: {a: {slot: "op_sel[0] + 2 * op_sel[1]"}, d: {type: f32}}
  v_cvt_scalef32_pk_{kind:byte_floats}_f32:
    like: scaled
    operands: [D, A, B, Scale]
    let: {late: "op_sel[3]"}
    formula: d = (b if h else a) / factor
    values: {a: {type: f32}, b: {type: f32}, d: {type: "{{ kind }}", slot: "h + 2 * op_sel[3]"}}
  v_cvt_scalef32_pk_fp4_f32:
    like: v_cvt_scalef32_pk_{kind:byte_floats}_f32
    let: {late: "op_sel[2] or op_sel[3]"}
    values: {d: {type: fp4, slot: "h + 2 * op_sel[2] + 4 * op_sel[3]"}}
  v_cvt_scalef32_pk_{kind:byte_floats}_{wide:wide_floats}:
    like: scaled
    operands: [D, A, Scale]
    let: {late: "op_sel[2]"}
    formula: d = a / factor
    values: {a: {type: "{{ wide }}", slot: h}, d: {type: "{{ kind }}", slot: "h + 2 * op_sel[2]"}}

  # Mixed precision: op_sel_hi says which sources are halves, and op_sel which half.
  v_fma_mix_f32:
    like: v_fma_f32
    modifiers: {op_sel: [0, 0, 0], op_sel_hi: [0, 0, 0]}
    let: {half: ('f16'), late: "op_sel_hi[0]"}
    values:
      a: {type: "{{ half if op_sel_hi[0] else 'f32' }}", slot: "op_sel[0] & op_sel_hi[0]"}
      b: {type: "{{ half if op_sel_hi[1] else 'f32' }}", slot: "op_sel[1] & op_sel_hi[1]"}
      c: {type: "{{ half if op_sel_hi[2] else 'f32' }}", slot: "op_sel[2] & op_sel_hi[2]"}
  v_fma_mixlo_f16:    {like: v_fma_mix_f32, values: {d: {type: f16}}}
  v_fma_mixhi_f16:    {like: v_fma_mixlo_f16, values: {d: {slot: 1}}}
  v_mad_mix_f32:      {like: v_fma_mix_f32}
  v_fma_mix_f32_bf16: {like: v_fma_mix_f32, let: {half: ('bf16')}}
  v_fma_mixlo_bf16:   {like: v_fma_mix_f32_bf16, values: {d: {type: bf16}}}
  v_fma_mixhi_bf16:   {like: v_fma_mixlo_bf16, values: {d: {slot: 1}}}

  # Packed: the low result follows op_sel and neg_lo, the high one op_sel_hi and neg_hi.
  packed:
    like: binary
    let: {late: "op_sel_hi[0]"}
    modifiers: {op_sel: [0, 0, 0], op_sel_hi: [1, 1, 1], neg_lo: [0, 0, 0], neg_hi: [0, 0, 0]}
    for: {h: 2}
    values:
      a: {slot: "(op_sel_hi if h else op_sel)[0]", negate: "(neg_hi if h else neg_lo)[0]"}
      b: {slot: "(op_sel_hi if h else op_sel)[1]", negate: "(neg_hi if h else neg_lo)[1]"}
      c: {slot: "(op_sel_hi if h else op_sel)[2]", negate: "(neg_hi if h else neg_lo)[2]"}
      d: {slot: h}
  v_pk_add_f16: {like: packed, type: f16, formula: d = a + b}
  v_pk_mul_f16: {like: packed, type: f16, formula: d = a * b}
  v_pk_fma_f16: {like: packed, type: f16, operands: [D, A, B, C], formula: d = a * b + c}
  v_pk_add_u16: {like: v_pk_add_f16, type: u16}
  v_pk_sub_u16: {like: v_pk_add_u16, formula: d = a - b}
  v_pk_sub_i16: {like: v_pk_sub_u16}
  v_pk_mad_u16: {like: v_pk_fma_f16, type: u16}
  v_pk_mul_lo_u16:  {like: v_pk_mul_f16, type: u16}
  v_pk_lshlrev_b16: {like: v_pk_add_u16, formula: d = b << (a & 15)}
  v_pk_lshrrev_b16: {like: v_pk_add_u16, formula: d = b >> (a & 15)}
  v_pk_ashrrev_i16: {like: v_pk_lshrrev_b16, type: i16}
  v_pk_min_{kind}:  {like: packed, type: "{{ kind }}", formula: "d = min(a, b)"}
  v_pk_max_{kind}:  {like: packed, type: "{{ kind }}", formula: "d = max(a, b)"}
  v_pk_min_num_{kind}: {like: "v_pk_min_{kind}"}
  v_pk_max_num_{kind}: {like: "v_pk_max_{kind}"}
  v_pk_min3_{kind}: {like: "v_pk_min_{kind}", operands: [D, A, B, C], formula: d = r, with: *least}
  v_pk_max3_{kind}: {like: "v_pk_min3_{kind}", with: *most}
  v_pk_min3_num_{kind}: {like: "v_pk_min3_{kind}"}
  v_pk_max3_num_{kind}: {like: "v_pk_max3_{kind}"}
  v_pk_minimum_f16:  {like: v_pk_add_f16, formula: *minimum}
  v_pk_maximum_f16:  {like: v_pk_add_f16, formula: *maximum}
  v_pk_minimum3_f16: {like: [v_pk_add_f16, keeps_nan], with: *least}
  v_pk_maximum3_f16: {like: [v_pk_add_f16, keeps_nan], with: *most}
  v_pk_add_i16:  {like: v_pk_add_u16}
  v_pk_mad_i16:  {like: v_pk_mad_u16}
  v_pk_fmac_f16: {like: v_pk_add_f16, formula: d += a * b}
  v_pk_add_bf16: {like: v_pk_add_f16, type: bf16}
  v_pk_mul_bf16: {like: v_pk_mul_f16, type: bf16}
  v_pk_fma_bf16: {like: v_pk_fma_f16, type: bf16}
  v_pk_mov_b32:
    like: packed
    formula: d = b if h else a
    values: {a: {slot: "op_sel[0]"}, b: {slot: "op_sel[1]"}}
  v_pk_add_f32:
    like: v_pk_add_f16
    type: f32
    require:
      - that: not (A.constant and op_sel[0] | op_sel_hi[0] or B.constant and op_sel[1] | op_sel_hi[1])
        message: &high_half AMD's manuals and LLVM disagree on the high half of this constant; put it in a register
  v_pk_mul_f32: {like: v_pk_add_f32, formula: d = a * b}
  v_pk_fma_f32:
    like: v_pk_add_f32
    operands: [D, A, B, C]
    formula: d = a * b + c
    require: [{that: "not (C.constant and op_sel[2] | op_sel_hi[2])", message: *high_half}]

  # Dot products
  v_dot4c_i32_i8:
    like: binary
    tags: {dot: true}
    type: i8
    for: {n: 4}
    formula: d += a * b
    values: {a: {slot: n}, b: {slot: n}, d: {type: i32}}
  v_dot4_i32_i8: {like: v_dot4c_i32_i8, operands: [D, A, B, C], values: {d: {from: C}}}
  v_dot4_u32_u8: {like: v_dot4_i32_i8, type: u8}
  v_dot4_i32_iu8:
    like: v_dot4_i32_i8
    modifiers: {neg_lo: [0, 0, 0]}
    values:
      a: {type: "{{ 'i8' if neg_lo[0] else 'u8' }}"}
      b: {type: "{{ 'i8' if neg_lo[1] else 'u8' }}"}
  v_dot2c_f32_f16:
    like: v_dot4c_i32_i8
    type: f16
    for: {n: 2}
    values: {d: {type: f32}}
    require:   # an inline constant, that is; a literal has all 32 bits
      - that: not (A.constant and -16 <= A.constant <= 64 or B.constant and -16 <= B.constant <= 64)
        message: *high_half
  v_dot2c_f32_bf16:  {like: v_dot2c_f32_f16, type: bf16}
  v_dot2acc_f32_f16: {like: v_dot2c_f32_f16}
  v_dot2_f32_f16:
    like: v_dot2c_f32_f16
    operands: [D, A, B, C]
    let: {late: true}
    modifiers: {op_sel_hi: [1, 1, 1], neg_lo: [0, 0, 0], neg_hi: [0, 0, 0]}
    when: op_sel_hi == [1, 1, 1] and neg_lo[2] + neg_hi[2] == 0
    values:
      a: {negate: "(neg_hi if n else neg_lo)[0]"}
      b: {negate: "(neg_hi if n else neg_lo)[1]"}
      d: {from: C}
  v_dot2_f32_bf16: {like: v_dot2_f32_f16, type: bf16}

  # Halves of a dual issue
  v_dual_mov_b32:          {like: v_mov_b32}
  v_dual_and_b32:          {like: v_and_b32}
  v_dual_lshlrev_b32:      {like: v_lshlrev_b32}
  v_dual_add_nc_u32:       {like: v_add_u32}
  v_dual_add_f32:          {like: v_add_f32}
  v_dual_sub_f32:          {like: v_sub_f32}
  v_dual_mul_f32:          {like: v_mul_f32}
  v_dual_fmac_f32:         {like: v_fmac_f32}
  v_dual_fma_f32:          {like: v_fma_f32}
  v_dual_subrev_f32:       {like: v_subrev_f32}
  v_dual_fmamk_f32:        {like: v_fmamk_f32, operands: [D, A, K, B], formula: d = a * k + b}
  v_dual_fmaak_f32:        {like: v_fmaak_f32}
  v_dual_sub_nc_u32:       {like: v_sub_u32}
  v_dual_lshrrev_b32:      {like: v_lshrrev_b32}
  v_dual_ashrrev_i32:      {like: v_ashrrev_i32}
  v_dual_add_f64:          {like: v_add_f64}
  v_dual_mul_f64:          {like: v_mul_f64}
  v_dual_fma_f64:          {like: v_fma_f64}
  v_dual_min_{kind}:       {like: "v_min_{kind}"}
  v_dual_max_{kind}:       {like: "v_max_{kind}"}
  v_dual_min_num_{kind}:   {like: "v_min_{kind}"}
  v_dual_max_num_{kind}:   {like: "v_max_{kind}"}
  v_dual_bitop2_b32:       {like: v_bitop3_b32, operands: [D, A, B], let: {c: 0}}
  v_dual_cndmask_b32:      {like: v_cndmask_b32}
  v_dual_cndmask_b32 vcc:  {like: v_cndmask_b32 vcc}
  v_dual_dot2acc_f32_f16:  {like: v_dot2c_f32_f16, when: has('dual_dot2')}
  v_dual_dot2acc_f32_bf16: {like: v_dot2c_f32_bf16, when: has('dual_dot2')}
