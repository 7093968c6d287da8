# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: How AMD chips work out a `set`. docs/set.md says how to read a recipe.

tables:
  scalar_tests: {"<": lt, "<=": le, "==": eq, "!=": lg}
  vector_tests: {"<": lt, "<=": le, "==": eq, "!=": ne}

arithmetic:
  s: &scalar
    file: s
    takes: [s, s64]
    inline: -16 <= value <= 64
    literal: bits == 32
    allows: len(literals) <= 1
    recipes:
      a:                   s_mov_b32 {{ d }}, {{ a }}
      first_lane(a):       {takes: {a: v}, asm: "v_readfirstlane_b32 {{ d }}, {{ a }}"}
      ballot(a):           {takes: {a: mask}, asm: "s_mov_b32 {{ d }}, {{ a }}"}
      a + b:               s_add_u32 {{ d }}, {{ a }}, {{ b }}
      a - b:               s_sub_u32 {{ d }}, {{ a }}, {{ b }}
      a << b:              s_lshl_b32 {{ d }}, {{ a }}, {{ b }}
      a >> b:              s_lshr_b32 {{ d }}, {{ a }}, {{ b }}
      signed(a >> b):      s_ashr_i32 {{ d }}, {{ a }}, {{ b }}
      a * b:               s_mul_i32 {{ d }}, {{ a }}, {{ b }}
      mul_hi(a, b):        s_mul_hi_u32 {{ d }}, {{ a }}, {{ b }}
      a & b:               s_and_b32 {{ d }}, {{ a }}, {{ b }}
      a | b:               s_or_b32 {{ d }}, {{ a }}, {{ b }}
      a ^ b:               s_xor_b32 {{ d }}, {{ a }}, {{ b }}
      min(a, b):           s_min_u32 {{ d }}, {{ a }}, {{ b }}
      max(a, b):           s_max_u32 {{ d }}, {{ a }}, {{ b }}
      signed(min(a, b)):   s_min_i32 {{ d }}, {{ a }}, {{ b }}
      signed(max(a, b)):   s_max_i32 {{ d }}, {{ a }}, {{ b }}
      (a << n) + b:        {when: n <= 4, asm: "s_lshl{{ n }}_add_u32 {{ d }}, {{ a }}, {{ b }}"}
      a >> n & m:
        when: m & m + 1 == 0
        asm: s_bfe_u32 {{ d }}, {{ a }}, {{ hex(log2(m + 1) << 16 | n) }}
        allows: not literals
      a if compare(c, e) else b:
        when: bits.c == 32
        allows: not ('a' in literals and 'b' in literals or 'c' in literals and 'e' in literals)
        asm: |
          s_cmp_{{ scalar_tests[test] }}_{{ 'i32' if is_signed else 'u32' }} {{ c }}, {{ e }}
          s_cselect_b32 {{ d }}, {{ a }}, {{ b }}
      a if c else b: |
        s_cmp_lg_u32 {{ c }}, 0
        s_cselect_b32 {{ d }}, {{ a }}, {{ b }}
      compare(a, b):
        when: bits.a == 32
        asm: |
          s_cmp_{{ scalar_tests[test] }}_{{ 'i32' if is_signed else 'u32' }} {{ a }}, {{ b }}
          s_cselect_b32 {{ d }}, 1, 0
      # The scalar unit cannot order 64 bits.
      pair(a, b) == pair(c, e):         {as: (a ^ c | b ^ e) == 0}
      pair(a, b) != pair(c, e):         {as: (a ^ c | b ^ e) != 0}
      pair(a, b) < pair(c, e):          {as: a < c if b == e else b < e}
      pair(a, b) <= pair(c, e):         {as: a <= c if b == e else b < e}
      signed(pair(a, b) < pair(c, e)):  {as: a < c if b == e else signed(b < e)}
      signed(pair(a, b) <= pair(c, e)): {as: a <= c if b == e else signed(b < e)}

  s64:
    <<: *scalar
    size: 2
    recipes:
      a:                   s_mov_b64 {{ d }}, {{ a }}
      ballot(a):           {takes: {a: mask}, asm: "s_mov_b64 {{ d }}, {{ a }}"}
      a << b:              s_lshl_b64 {{ d }}, {{ a }}, {{ b }}
      a >> b:              s_lshr_b64 {{ d }}, {{ a }}, {{ b }}
      signed(a >> b):      s_ashr_i64 {{ d }}, {{ a }}, {{ b }}
      a & b:               s_and_b64 {{ d }}, {{ a }}, {{ b }}
      a | b:               s_or_b64 {{ d }}, {{ a }}, {{ b }}
      a ^ b:               s_xor_b64 {{ d }}, {{ a }}, {{ b }}
      a + b:               {when: &wide target.generation >= 12, asm: "s_add_nc_u64 {{ d }}, {{ a }}, {{ b }}"}
      a - b:               {when: *wide, asm: "s_sub_nc_u64 {{ d }}, {{ a }}, {{ b }}"}
      a * b:               {when: *wide, asm: "s_mul_u64 {{ d }}, {{ a }}, {{ b }}"}
      pair(a, b) + pair(c, e):
        allows: &by_line not ('a' in literals and 'c' in literals or 'b' in literals and 'e' in literals)
        asm: |
          s_add_u32 {{ d_low }}, {{ a }}, {{ c }}
          s_addc_u32 {{ d_high }}, {{ b }}, {{ e }}
      pair(a, b) - pair(c, e):
        allows: *by_line
        asm: |
          s_sub_u32 {{ d_low }}, {{ a }}, {{ c }}
          s_subb_u32 {{ d_high }}, {{ b }}, {{ e }}
      <<: &by_halves
        pair(a, b) & pair(c, e):   {as: "pair(a & c, b & e)"}
        pair(a, b) | pair(c, e):   {as: "pair(a | c, b | e)"}
        pair(a, b) ^ pair(c, e):   {as: "pair(a ^ c, b ^ e)"}
        pair(a, b) * pair(c, e):   {as: "pair(a * c, mul_hi(a, c) + a * e + b * c)"}
        pair(a, 0) << n:           {when: n < 32, as: "pair(a << n, a >> 32 - n)"}
        pair(a, b) >> n:           {when: n >= 32, as: "pair(b >> n - 32, 0)"}
        pair(a, b) if x else pair(c, e): {as: "pair(a if x else c, b if x else e)"}
        min(a, b):                 {as: a if a < b else b}
        max(a, b):                 {as: b if a < b else a}
        signed(min(a, b)):         {as: a if signed(a < b) else b}
        signed(max(a, b)):         {as: b if signed(a < b) else a}
        mul_hi(pair(a, b), pair(c, e)):
          as: >
            pair(b, 0) * pair(e, 0) + pair(high(pair(b, 0) * pair(c, 0) + pair(mul_hi(a, c), 0)), 0)
            + pair(high(pair(a, 0) * pair(e, 0) + pair(low(pair(b, 0) * pair(c, 0) + pair(mul_hi(a, c), 0)), 0)), 0)

  # Before gfx10 an instruction reads one scalar or literal, and only `a` of a short one can be a literal.
  v: &vector
    file: v
    takes: [v, v64]
    reads: [s, s64]
    inline: -16 <= value <= 64
    literal: bits == 32
    allows: >
      len(literals) <= 1 and len(scalars + literals) <= 2 if has('vop3_literal')
      else len(scalars + literals) <= 1 and (not literals or literals == ['a'] and len(operands) <= 2)
    recipes:
      a:
        - v_mov_b32 {{ d }}, {{ a }}
        - {takes: {a: agpr}, asm: "v_accvgpr_read_b32 {{ d }}, {{ a }}"}
      b + a:               v_add_u32 {{ d }}, {{ a }}, {{ b }}
      a - b:               v_sub_u32 {{ d }}, {{ a }}, {{ b }}
      b << a:              v_lshlrev_b32 {{ d }}, {{ a }}, {{ b }}
      b >> a:              v_lshrrev_b32 {{ d }}, {{ a }}, {{ b }}
      signed(b >> a):      v_ashrrev_i32 {{ d }}, {{ a }}, {{ b }}
      b & a:               v_and_b32 {{ d }}, {{ a }}, {{ b }}
      b | a:               v_or_b32 {{ d }}, {{ a }}, {{ b }}
      b ^ a:               v_xor_b32 {{ d }}, {{ a }}, {{ b }}
      min(b, a):           v_min_u32 {{ d }}, {{ a }}, {{ b }}
      max(b, a):           v_max_u32 {{ d }}, {{ a }}, {{ b }}
      signed(min(b, a)):   v_min_i32 {{ d }}, {{ a }}, {{ b }}
      signed(max(b, a)):   v_max_i32 {{ d }}, {{ a }}, {{ b }}
      b * a:
        - when: &short_factors max(most.a, most.b) < 1 << 24
          asm: v_mul_u32_u24 {{ d }}, {{ a }}, {{ b }}
        - asm: v_mul_lo_u32 {{ d }}, {{ a }}, {{ b }}
          allows: &long len(literals) <= has('vop3_literal') and len(scalars + literals) <= 1 + has('vop3_literal')
      mul_hi(b, a):
        - {when: *short_factors, asm: "v_mul_hi_u32_u24 {{ d }}, {{ a }}, {{ b }}"}
        - {allows: *long, asm: "v_mul_hi_u32 {{ d }}, {{ a }}, {{ b }}"}
      (a << b) + c:        v_lshl_add_u32 {{ d }}, {{ a }}, {{ b }}, {{ c }}
      a + b << c:          v_add_lshl_u32 {{ d }}, {{ a }}, {{ b }}, {{ c }}
      a << b | c:          v_lshl_or_b32 {{ d }}, {{ a }}, {{ b }}, {{ c }}
      a + b + c:           v_add3_u32 {{ d }}, {{ a }}, {{ b }}, {{ c }}
      a | b | c:           v_or3_b32 {{ d }}, {{ a }}, {{ b }}, {{ c }}
      a & b | c:           v_and_or_b32 {{ d }}, {{ a }}, {{ b }}, {{ c }}
      (a ^ b) + c:         v_xad_u32 {{ d }}, {{ a }}, {{ b }}, {{ c }}
      a * b + c:
        - {when: *short_factors, asm: "v_mad_u32_u24 {{ d }}, {{ a }}, {{ b }}, {{ c }}"}
        - {when: target.generation == 125, asm: "v_mad_u32 {{ d }}, {{ a }}, {{ b }}, {{ c }}"}
      (a << n) + (b & m):  {when: m < 1 << n, as: b & m | a << n}
      c - a * n:
        when: most.a < 1 << 23 and n <= 16
        allows: *long
        asm: v_mad_i32_i24 {{ d }}, {{ a }}, {{ -n }}, {{ c }}
      a >> n & m:          {when: m & m + 1 == 0, asm: "v_bfe_u32 {{ d }}, {{ a }}, {{ n }}, {{ log2(m + 1) }}"}
      b if c else a:       {takes: {c: mask}, asm: "v_cndmask_b32 {{ d }}, {{ a }}, {{ b }}, {{ c }}"}
      compare(a, b):       {as: 1 if test else 0}

  v64:
    <<: *vector
    size: 2
    allows: &shift not literals and len(scalars) <= 1
    recipes:
      b << n:              v_lshlrev_b64 {{ d }}, {{ n }}, {{ b }}
      b >> n:              v_lshrrev_b64 {{ d }}, {{ n }}, {{ b }}
      signed(b >> n):      v_ashrrev_i64 {{ d }}, {{ n }}, {{ b }}
      # gfx90a can misread a count in a wave's last VGPR, so the count goes first in a pair.
      b << a:
        <<: &counted {temporaries: {count: v64}}
        asm: |
          v_mov_b32 {{ count[0] }}, {{ a }}
          v_lshlrev_b64 {{ d }}, {{ count[0] }}, {{ b }}
      b >> a:
        <<: *counted
        asm: |
          v_mov_b32 {{ count[0] }}, {{ a }}
          v_lshrrev_b64 {{ d }}, {{ count[0] }}, {{ b }}
      signed(b >> a):
        <<: *counted
        asm: |
          v_mov_b32 {{ count[0] }}, {{ a }}
          v_ashrrev_i64 {{ d }}, {{ count[0] }}, {{ b }}
      a + b:               {when: has('lshl_add_u64'), asm: "v_lshl_add_u64 {{ d }}, {{ a }}, 0, {{ b }}"}
      (a << n) + b:
        when: has('lshl_add_u64') and n <= 4
        asm: v_lshl_add_u64 {{ d }}, {{ a }}, {{ n }}, {{ b }}
      pair(a, b) + pair(c, e):
        temporaries: {carry: mask}
        allows: &carried >
          len(scalars + literals) <= 1 + has('vop3_literal') and len(literals) <= has('vop3_literal')
          and ('b' in scalars + literals) + ('e' in scalars + literals) <= has('vop3_literal')
        asm: |
          v_add_co_u32 {{ d_low }}, {{ carry }}, {{ a }}, {{ c }}
          v_addc_co_u32 {{ d_high }}, {{ carry }}, {{ b }}, {{ e }}, {{ carry }}
      pair(a, b) - pair(c, e):
        temporaries: {carry: mask}
        allows: *carried
        asm: |
          v_sub_co_u32 {{ d_low }}, {{ carry }}, {{ a }}, {{ c }}
          v_subb_co_u32 {{ d_high }}, {{ carry }}, {{ b }}, {{ e }}, {{ carry }}
      pair(a, 0) * pair(b, 0) + c:
        <<: &wide_product
          temporaries: {carry: mask}
          allows: *long
          apart: target.generation == 11   # it may forward the low half of its result to its own source
        asm: v_mad_u64_u32 {{ d }}, {{ carry }}, {{ a }}, {{ b }}, {{ c }}
      pair(a, 0) * pair(b, 0):
        <<: *wide_product
        asm: v_mad_u64_u32 {{ d }}, {{ carry }}, {{ a }}, {{ b }}, 0
      <<: *by_halves

  # A bit for each lane. It lies in SGPRs, so that VCC stays as it is.
  mask:
    <<: *vector
    file: s
    size: target.lanes / 32
    predicate: true
    allows: *long
    recipes:
      compare(a, b): >
        v_cmp_{{ vector_tests[test] }}_{{ 'i' if is_signed else 'u' }}{{ bits.a }} {{ d }}, {{ a }}, {{ b }}
      a: {takes: {a: v}, asm: "v_cmp_ne_u32 {{ d }}, 0, {{ a }}"}

  agpr:
    file: a
    takes: [v]
    inline: -16 <= value <= 64
    recipes:
      a: v_accvgpr_write_b32 {{ d }}, {{ a }}
