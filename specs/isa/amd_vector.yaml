# yaml-language-server: $schema=../../schema/isa.schema.json
version: 1
kind: isa
doc: AMD's vector instructions. The assembler decides which of them a chip has.

# A row sets `late` for a result that gfx942 and gfx950 cannot forward to the next instruction.
tables: {late: false}

instructions:
  unary:   {operands: [D, A], type: u32, tags: {valu: true}}
  binary:  {like: unary, operands: [D, A, B]}
  ternary: {like: unary, operands: [D, A, B, C]}
  v_nop:   {like: unary, operands: []}

  # Moves and bits
  v_mov_b32:      {like: unary, formula: d = a}
  v_mov_b64:      {like: v_mov_b32, type: u64}
  v_accvgpr_read_b32:  {like: v_mov_b32, tags: {from_agpr: true}}
  v_accvgpr_write_b32: {like: v_mov_b32, tags: {to_agpr: true}}
  v_accvgpr_mov_b32:   {like: v_mov_b32}
  v_not_b32:      {like: unary, formula: d = ~a}
  v_and_b32:      {like: binary, formula: d = a & b}
  v_or_b32:       {like: binary, formula: d = a | b}
  v_xor_b32:      {like: binary, formula: d = a ^ b}
  v_lshlrev_b32:  {like: binary, formula: d = b << (a & 31)}
  v_lshrrev_b32:  {like: binary, formula: d = b >> (a & 31)}
  v_ashrrev_i32:  {like: v_lshrrev_b32, type: i32}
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
  v_add3_u32:      {like: ternary, formula: d = a + b + c}
  v_mul_lo_u32:    {like: binary, formula: d = a * b}
  v_mul_hi_u32:    {like: binary, formula: d = a * b >> 32}
  v_mul_hi_i32:    {like: v_mul_hi_u32, type: i32}
  v_mul_i32_i24:   {like: v_mul_lo_u32, values: {a: {type: i24}, b: {type: i24}}}
  v_mul_u32_u24:   {like: v_mul_lo_u32, values: {a: {type: u24}, b: {type: u24}}}
  v_mad_i32_i24:   {like: v_mul_i32_i24, operands: [D, A, B, C], formula: d = a * b + c}
  v_mad_u32_u24:   {like: v_mul_u32_u24, operands: [D, A, B, C], formula: d = a * b + c}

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
  v_mul_f16:     {like: old_half, formula: d = a * b}
  v_mac_f16:     {like: half, formula: d += a * b}
  v_fmac_f16:    {like: v_mac_f16}
  v_fma_f16:     {like: half, operands: [D, A, B, C], formula: d = a * b + c}
  v_mad_f16:     {like: v_fma_f16}
  v_mov_b16:     {like: half, operands: [D, A], type: u16, formula: d = a}
  v_cvt_f16_f32: {like: old_half, operands: [D, A], formula: d = a, values: {a: {type: f32}}}
  v_cvt_f32_f16: {like: half, operands: [D, A], formula: d = a, values: {d: {type: f32, slot: 0}}}
  v_cvt_f32_bf16: {like: v_cvt_f32_f16, type: bf16}
  v_cvt_f32_i32: {like: v_mov_b32, type: f32, values: {a: {type: i32}}}
  v_cvt_f32_u32: {like: v_mov_b32, type: f32, values: {a: {type: u32}}}
  v_cvt_f64_f32: {like: v_mov_b32, type: f32, values: {d: {type: f64}}}
  v_cvt_f32_f64: {like: v_mov_b32, type: f32, values: {a: {type: f64}}}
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

  # Mixed precision: op_sel_hi says which sources are halves, and op_sel which half.
  v_fma_mix_f32:
    like: v_fma_f32
    modifiers: {op_sel: [0, 0, 0], op_sel_hi: [0, 0, 0]}
    let: {half: ('f16'), late: "op_sel_hi[0]"}
    values:
      a: {type: "{{ half if op_sel_hi[0] else 'f32' }}", slot: "op_sel[0] & op_sel_hi[0]"}
      b: {type: "{{ half if op_sel_hi[1] else 'f32' }}", slot: "op_sel[1] & op_sel_hi[1]"}
      c: {type: "{{ half if op_sel_hi[2] else 'f32' }}", slot: "op_sel[2] & op_sel_hi[2]"}
  v_mad_mix_f32:      {like: v_fma_mix_f32}
  v_fma_mix_f32_bf16: {like: v_fma_mix_f32, let: {half: ('bf16')}}

  # Packed: the low result follows op_sel and neg_lo, the high one op_sel_hi and neg_hi.
  packed:
    like: binary
    let: {late: true}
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
  v_dual_dot2acc_f32_f16:  {like: v_dot2c_f32_f16, when: has('dual_dot2')}
  v_dual_dot2acc_f32_bf16: {like: v_dot2c_f32_bf16, when: has('dual_dot2')}
