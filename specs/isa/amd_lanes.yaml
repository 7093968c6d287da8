# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: AMD's instructions that cross lanes, and the SDWA and DPP forms of the vector ones.

tables:
  selections:
    DWORD:  {start: 0,  ones: 0xffffffff, sign: 0}
    WORD_0: {start: 0,  ones: 0xffff, sign: 0x8000}
    WORD_1: {start: 16, ones: 0xffff, sign: 0x8000}
    BYTE_0: {start: 0,  ones: 0xff, sign: 0x80}
    BYTE_1: {start: 8,  ones: 0xff, sign: 0x80}
    BYTE_2: {start: 16, ones: 0xff, sign: 0x80}
    BYTE_3: {start: 24, ones: 0xff, sign: 0x80}

forms:
  _sdwa:
    modifiers: {dst_sel: DWORD, dst_unused: UNUSED_PAD, src0_sel: DWORD, src1_sel: DWORD}
    let: {late: dst_sel != 'DWORD', of_a: "selections[src0_sel]", of_b: "selections[src1_sel]", of_d: "selections[dst_sel]"}
    values:
      a: {through: (x >> of_a.start & of_a.ones ^ A.extends_sign * of_a.sign) - A.extends_sign * of_a.sign}
      b: {through: (x >> of_b.start & of_b.ones ^ B.extends_sign * of_b.sign) - B.extends_sign * of_b.sign}
      d:
        through: >
          (x & of_d.ones ^ of_d.sign) - of_d.sign << of_d.start if dst_unused == 'UNUSED_SEXT'
          else (x & of_d.ones) << of_d.start | (old & ~(of_d.ones << of_d.start) if dst_unused == 'UNUSED_PRESERVE' else 0)

  # A comes from the lane `source`. Where there is none, it is 0 with bound_ctrl; else nothing is written.
  _dpp:
    tags: {dpp: true}
    implicit: {EXEC: exec}
    modifiers:
      {quad_perm: [], dpp8: [], row_shl: 0, row_shr: 0, row_ror: 0, wave_shl: 0, wave_shr: 0, wave_rol: 0, wave_ror: 0,
       row_mirror: false, row_half_mirror: false, row_bcast: 0, row_newbcast: -1, row_share: -1, row_xmask: 0,
       row_mask: 15, bank_mask: 15, bound_ctrl: -1, fi: 0}
    with:
      row: lane & ~15
      source: >
        (lane & ~3) + quad_perm[lane & 3] if quad_perm
        else (lane & ~7) + dpp8[lane & 7] if dpp8
        else (lane + row_shl - row_shr if lane + row_shl - row_shr & ~15 == row else -1) if row_shl + row_shr
        else row + (lane - row_ror & 15) if row_ror
        else lane + wave_shl - wave_shr if wave_shl + wave_shr
        else lane + wave_rol - wave_ror & 63 if wave_rol + wave_ror
        else row - 1 if row_bcast == 15
        else (lane & 32) - 1 if row_bcast == 31
        else row + max(row_newbcast, row_share) if max(row_newbcast, row_share) >= 0
        else lane ^ (15 if row_mirror else 7 if row_half_mirror else row_xmask)
      is_there: source >= 0 and source < target.lanes and (fi or at_lane(exec, source))
    enabled: row_mask >> lane // 16 & bank_mask >> lane // 4 % 4 & 1 and (is_there or bound_ctrl >= 0 or len(dpp8))
    values:
      a: {through: "at_lane(x, source) if is_there else 0"}
      exec: {type: mask}

instructions:
  v_mbcnt_lo_u32_b32: {like: binary, formula: "d = count_bits(a & (1 << min(lane, 32)) - 1) + b"}
  v_mbcnt_hi_u32_b32: {like: binary, formula: "d = count_bits(a & (1 << max(lane - 32, 0)) - 1) + b"}

  one_lane:        {like: binary, all_lanes: true, tags: {one_lane: true}}
  v_readlane_b32:  {like: one_lane, formula: "d = at_lane(a, b)"}
  v_writelane_b32: {like: one_lane, formula: d = a, enabled: lane == b % target.lanes}
  v_readfirstlane_b32:
    like: one_lane
    operands: [D, A]
    implicit: {EXEC: exec}
    formula: d = at_lane(a, max(log2(exec & -exec), 0))
    values: {exec: {type: "u{{ target.lanes }}"}}

  # B and C have a nibble for each lane of a row.
  v_permlane16_b32:
    like: ternary
    tags: {permlane: true}
    modifiers: {op_sel: [0, 0]}
    let: {across: 0}
    formula: d = at_lane(a, (lane & ~15 ^ across) + ((c << 32 | b) >> 4 * (lane & 15) & 15))
  v_permlanex16_b32: {like: v_permlane16_b32, let: {across: 16}}
  v_permlane16_var_b32:  {like: v_permlane16_b32, operands: [D, A, B], formula: "d = at_lane(a, (lane & ~15 ^ across) + (b & 15))"}
  v_permlanex16_var_b32: {like: v_permlane16_var_b32, let: {across: 16}}
  v_permlane64_b32: {like: unary, when: target.lanes == 64, tags: {permlane: true}, formula: "d = at_lane(a, lane ^ 32)"}
  v_permlane{n}_swap_b32:
    like: unary
    tags: {permlane: true}
    formula: d = at_lane(a, lane - n) if lane & n else d; a = a if lane & n else at_lane(d, lane + n)

  # These go through the LDS unit, but not through its memory. A lane that is off gives 0.
  ds_bpermute_b32:
    like: lds
    operands: [D, Address, A]
    implicit: {EXEC: exec}
    type: u32
    with: {source: address + offset >> 2}
    formula: d = at_lane(a * exec, source)
    values: {exec: {type: mask}}
  ds_bpermute_fi_b32: {like: ds_bpermute_b32, formula: "d = at_lane(a, source)"}
  ds_permute_b32:   # each lane sends, and one to which none sends gets 0
    like: ds_bpermute_b32
    for: {n: target.lanes}
    with: {goal: source % target.lanes if exec else -1}
    implicit: {Zero: "off"}
    formula: d += at_lane(a, n) * (at_lane(goal, n) == lane)
    values: {d: {from: Zero}}
    assumes: [{that: "n == lane or at_lane(goal, n) != goal", message: "two lanes send to one, and which of them wins is not modelled"}]
  ds_swizzle_b32:
    like: ds_bpermute_b32
    operands: [D, A]
    when: offset and offset[1] in ['QUAD_PERM', 'SWAP', 'REVERSE', 'BROADCAST']
    with:
      source: >
        (lane & ~3) + offset[2:6][lane & 3] if offset[1] == 'QUAD_PERM'
        else (lane & -offset[2]) + offset[3] if offset[1] == 'BROADCAST'
        else lane ^ offset[2] - (offset[1] == 'REVERSE')
  ds_swizzle_b32 rotate:
    like: ds_swizzle_b32
    when: offset and offset[1] == 'ROTATE'
    with: {source: "(lane & 32) + (lane + (-offset[3] if offset[2] else offset[3]) & 31)"}
  ds_swizzle_b32 bitmask:   # from the highest of five bits: 0, 1, preserved or inverted
    like: ds_swizzle_b32
    when: offset and offset[1] == 'BITMASK_PERM'
    let:
      how: offset[2]
      kept: 32 + 16 * (how[0] in 'pi') + 8 * (how[1] in 'pi') + 4 * (how[2] in 'pi') + 2 * (how[3] in 'pi') + (how[4] in 'pi')
      flipped: 16 * (how[0] in '1i') + 8 * (how[1] in '1i') + 4 * (how[2] in '1i') + 2 * (how[3] in '1i') + (how[4] in '1i')
    with: {source: lane & kept ^ flipped}
