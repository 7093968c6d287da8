# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: |
  PTX's integer, float and matrix instructions. The numbers in comments are sections of the PTX ISA manual, 9.1.
  ptxas sees to the waits for registers, apart from those of wgmma.

independent_threads: true
flags: [local]   # the registers that a block declares for itself, with .reg

# A row is named without these parts, unless it always has them.
qualifiers:
  space:      [global, shared, "shared::cta", "shared::cluster", local, param, "param::entry"]
  order:      [weak, volatile, relaxed, acquire, release, acq_rel, sc]
  scope:      [cta, cluster, gpu, gl, sys]
  vector:     [v2, v4, v8]
  rounding:   [rn, rna, rz, rm, rp, rni, rzi, rmi, rpi]
  accuracy:   [approx, full]
  ftz:        [ftz]
  sat:        [sat]
  finite:     [satfinite]
  relu:       [relu]
  nan:        [NaN]
  trans:      [trans]
  multicast:  ["multicast::cluster"]
  completion: ["mbarrier::complete_tx::bytes", bulk_group]
  policy:     ["L2::cache_hint"]   # which adds an operand
  hint:
    [uni, tile, noftz, nc, ca, cg, cs, lu, cv, wb, wt, "L2::64B", "L2::128B", "L2::256B",
     "L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last", "L1::no_allocate",
     "L2::evict_normal", "L2::evict_unchanged", "L2::evict_first", "L2::evict_last"]

types:
  b8:   {bits: 8, signed: false}
  b16:  {bits: 16, signed: false}
  b32:  {bits: 32, signed: false}
  b64:  {bits: 64, signed: false}
  s8:   {bits: 8}
  s16:  {bits: 16}
  s32:  {bits: 32}
  s64:  {bits: 64}
  pred: {bits: 32, signed: false}   # 0 or 1
  e5m2: {bits: 8, dtype: float8_e5m2}

tables:
  integers: [s16, u16, s32, u32, s64, u64]
  unsigned: [b16, u16, b32, u32, b64, u64]
  signed:   [s16, s32, s64]
  narrow:   {s16: s32, u16: u32, s32: s64, u32: u64}   # each with the type of twice its width
  widths:   [s8, u8, s16, u16, s32, u32, s64, u64]
  bitwise:  [b16, b32, u32, b64, u64, pred]
  words:    [b16, s16, u16, b32, s32, u32, f32, b64, s64, u64, f64]
  floats:   [f32, f64]
  halves:   [f16, bf16]
  singles:  [f16, bf16, f32, f64]
  reals:    {f32: f32, f64: f64, f16: f16, bf16: bf16, f16x2: f16, bf16x2: bf16}   # the type of each part
  pairs:    {f16x2: f16, bf16x2: bf16, e4m3x2: e4m3, e5m2x2: e5m2}
  byte_of:  {s32: i8, u32: u8}
  factors:  [f16, bf16, tf32, f64, s8, u8, e4m3, e5m2]
  sums:     [f16, f32, f64, s32]
  joined:   [and, or, xor]
  parts:    {lo: 0, hi: 1}
  flagged:  [u32, s32, f32, f16, bf16]
  classes:  [finite, infinite, number, notanumber, normal, subnormal]
  # A bit for each outcome: 1 less, 2 equal, 4 greater, 8 unordered
  tests: {lt: 1, eq: 2, le: 3, gt: 4, ne: 5, ge: 6, lo: 1, ls: 3, hi: 4, hs: 6,
          num: 7, nan: 8, ltu: 9, equ: 10, leu: 11, gtu: 12, neu: 13, geu: 14}
  # Of each float: the bits after its point; the exponent of its least normal number; and its largest, as n * 2^e.
  digits:  {f16: 10, bf16: 7, tf32: 10, f32: 23}
  least:   {f16: -14, bf16: -126, tf32: -126, f32: -126, f64: -1022}
  largest: {f16: [2047, 5], bf16: [255, 120], tf32: [2047, 117], f32: [16777215, 104], e4m3: [7, 6], e5m2: [7, 13]}

instructions:
  unary:   {operands: [D, A], type: "{{ type }}"}
  binary:  {like: unary, operands: [D, A, B]}
  ternary: {like: unary, operands: [D, A, B, C]}

  # Moves (9.7.9.3, 9.7.9.4). The registers of a list have 32 bits each, or more.
  mov.{type:words}:
    like: unary
    when: (D.size <= 1 and A.size <= 1 or not (D.listed or A.listed)) and A.text not in clocks
    type: u{{ bits[type] }}
    formula: d = a
  mov.{type:words} packs:
    like: unary
    when: A.listed
    for: {n: A.size}
    type: u{{ bits[type] // A.size }}
    formula: d = a
    values: {d: {slot: n}, a: {slot: "n * 32 * A.size // bits[type]"}}
  mov.{type:words} unpacks:
    like: mov.{type:words} packs
    when: D.listed
    for: {n: D.size}
    type: u{{ bits[type] // D.size }}
    values: {a: {slot: n}, d: {slot: "n * 32 * D.size // bits[type]"}}
  mov.b64 half:   # into {low, _} or {_, high}
    {like: unary, modifiers: {kept: 0}, type: u32, formula: d = a, values: {a: {slot: kept}}}
  selp.{type:words}:
    {like: ternary, type: "u{{ bits[type] }}", formula: d = a if c else b, values: {c: {type: pred}}}

  # Integers (9.7.1)
  summing: {like: binary, modifiers: {sat: ""}, formula: "d = min(max(exact, -1 << 31), (1 << 31) - 1) if sat else exact"}
  add.{type:integers}:    {like: summing, with: {exact: a + b}}
  sub.{type:integers}:    {like: summing, with: {exact: a - b}}
  neg.{type:signed}:      {like: unary, formula: d = -a}
  abs.{type:signed}:      {like: unary, formula: d = abs(a)}
  mul.lo.{type:integers}: {like: binary, formula: d = a * b}
  mad.lo.{type:integers}: {like: ternary, formula: d = a * b + c}
  mul.hi.{type:narrow}:   {like: binary, formula: "d = a * b >> bits[type]"}
  mad.hi.{type:narrow}:   {like: ternary, formula: "d = (a * b >> bits[type]) + c"}
  mul.wide.{type:narrow}: {like: binary, formula: d = a * b, values: {d: &wide {type: "{{ narrow[type] }}"}}}
  mad.wide.{type:narrow}: {like: ternary, formula: d = a * b + c, values: {c: *wide, d: *wide}}
  mul.hi.u64:
    like: binary
    type: u64
    with:
      middle: lsr(a, 32) * (b & 0xffffffff) + lsr((a & 0xffffffff) * (b & 0xffffffff), 32)
      other: (a & 0xffffffff) * lsr(b, 32) + (middle & 0xffffffff)
      high: lsr(a, 32) * lsr(b, 32) + lsr(middle, 32) + lsr(other, 32)
    formula: d = high
  mul.hi.s64: {like: mul.hi.u64, formula: d = high - (a < 0) * b - (b < 0) * a}
  div.{type:unsigned}: {like: binary, formula: "d = udiv(a, b)"}
  rem.{type:unsigned}: {like: binary, formula: "d = a - udiv(a, b) * b"}
  div.{type:signed}:
    like: binary
    with: {quotient: "udiv(abs(a), abs(b)) * (1 - 2 * (a ^ b < 0))"}
    formula: d = quotient
  rem.{type:signed}: {like: "div.{type:signed}", formula: d = a - quotient * b}
  ordering: {like: binary, with: {less: "ult(a, b) if type == 'u64' else a < b"}}
  min.{type:integers}: {like: ordering, formula: d = a if less else b}
  max.{type:integers}: {like: ordering, formula: d = b if less else a}
  halved: {like: binary, for: {n: 2}, type: "{{ half }}", values: {a: &part {slot: n}, b: *part, d: *part}}
  add.{half:integers}x2: {like: halved, formula: d = a + b}
  min.{half:integers}x2: {like: halved, formula: "d = min(a, b)"}
  max.{half:integers}x2: {like: halved, formula: "d = max(a, b)"}
  sad.{type:integers}: {like: [ordering, ternary], formula: d = c + (b - a if less else a - b)}
  short:
    like: binary
    with: {product: "(a << 40 >> 40) * (b << 40 >> 40) if type == 's32' else (a & 0xffffff) * (b & 0xffffff)"}
  mul24.{part:parts}.{type:integers}: {like: short, formula: "d = product >> 16 * parts[part]"}
  mad24.{part:parts}.{type:integers}: {like: [short, ternary], formula: "d = (product >> 16 * parts[part]) + c"}
  counting: {like: unary, values: {d: {type: u32}}}
  popc.{type:unsigned}:  {like: counting, formula: d = count_bits(a)}
  clz.{type:unsigned}:   {like: counting, formula: "d = bits[type] - 1 - log2(a & 0xffffffff if type == 'b32' else lsr(a, 1)) - (type != 'b32') * (a != 0)"}
  bfind.{type:integers}:
    {like: counting, with: {x: "a ^ a >> 63 if type in signed else a", top: "log2(lsr(x, 1)) + (x != 0)"}, formula: d = top}
  bfind.shiftamt.{type:integers}: {like: "bfind.{type:integers}", formula: "d = bits[type] - 1 - top if x else -1"}
  brev.{type:unsigned}:
    {like: unary, for: {n: "bits[type]"}, formula: "d = sum((lsr(a, n) & 1) << bits[type] - 1 - n, over=n)"}
  bfe.{type:integers}:   # With some constants past its width, ptxas 13 departs from the manual, as it does for bfi.
    like: ternary
    when: B.constant < bits[type]
    with:
      start: min(b & 255, bits[type])
      width: min(c & 255, bits[type] - start)
      field: lsr(a, start & 63) & ((1 << (width & 63)) - 1 if width < 64 else -1)
      sign: type in signed and c & 255 and a >> min((b & 255) + (c & 255) - 1, 63) & 1
    formula: d = field - (sign << (width & 63) if width < 64 else 0)
    values: {b: &word {type: u32}, c: *word}
  bfi.{type:unsigned}:
    operands: [D, A, B, Start, Width]
    when: Width.constant < 32 or not 0 < Start.constant < 32 or type == 'b64'
    type: "{{ type }}"
    with:
      ones: (1 << (width & 63)) - 1 if width & 255 < 64 else -1
      field: ones << (start & 63) if start & 255 < 64 else 0
    formula: d = b & ~field | a << (start & 63) & field
    values: {start: *word, width: *word}
  dp4a.{of_a:byte_of}.{of_b:byte_of}:
    like: ternary
    for: {n: 4}
    formula: d += a * b
    values:
      a: {type: "{{ byte_of[of_a] }}", slot: n}
      b: {type: "{{ byte_of[of_b] }}", slot: n}
      d: {type: u32, from: C}
  dp2a.{part:parts}.{of_a:byte_of}.{of_b:byte_of}:
    like: dp4a.{of_a:byte_of}.{of_b:byte_of}
    for: {n: 2}
    values: {a: {type: "{{ 's16' if of_a == 's32' else 'u16' }}"}, b: {slot: "n + 2 * parts[part]"}}

  # Integers of several words (9.7.2). Each row gives x, y and `more`, to add up.
  chained:
    like: binary
    implicit: {Carry: carry}
    type: u{{ bits[type] }}
    with:
      x: a
      y: b
      more: 0
      total: x + y + more
      carries: total >> 32 & 1 if bits[type] == 32 else ult(x + y, x) | ult(total, x + y)
    formula: d = total; out = carries
    values: {carry: {type: u32}, out: {at: Carry, type: u32}}
  add.cc.{type:integers}:  {like: chained}
  addc.cc.{type:integers}: {like: chained, with: {more: carry & 1}}
  addc.{type:integers}:    {like: "addc.cc.{type:integers}", formula: d = total}
  sub.cc.{type:integers}:  {like: chained, with: {y: "b ^ lsr(-1, 64 - bits[type])", more: 1}}
  subc.cc.{type:integers}: {like: "sub.cc.{type:integers}", with: {more: carry & 1}}
  subc.{type:integers}:    {like: "subc.cc.{type:integers}", formula: d = total}
  mad.{part:parts}.cc.u32:
    {like: chained, operands: [D, A, B, C], let: {type: ('u32')}, with: {x: "a * b >> 32 * parts[part] & 0xffffffff", y: c}}
  madc.{part:parts}.cc.u32: {like: "mad.{part:parts}.cc.u32", with: {more: carry & 1}}
  madc.{part:parts}.u32:    {like: "madc.{part:parts}.cc.u32", formula: d = total}

  # Logic and shifts (9.7.8, 9.7.9.7)
  mov.pred: {like: unary, type: pred, formula: d = a != 0}
  not.pred: {like: mov.pred, formula: d = a == 0}
  not.{type:unsigned}: {like: unary, formula: d = ~a}
  logic:   # A predicate may be written as !p, or as -1.
    like: binary
    with:
      x: a & 1 ^ A.negated if type == 'pred' else a
      y: b & 1 ^ B.negated if type == 'pred' else b
  and.{type:bitwise}: {like: logic, formula: d = x & y}
  or.{type:bitwise}:  {like: logic, formula: d = x | y}
  xor.{type:bitwise}: {like: logic, formula: d = x ^ y}
  lop3.b32:
    operands: [D, A, B, C, Table]
    for: {n: 8}
    type: u32
    formula: >
      d = sum((table >> n & 1) * ((a if n & 4 else ~a) & (b if n & 2 else ~b) & (c if n & 1 else ~c)), over=n)
  shift: {like: binary, values: {b: *word}}
  shl.{type:unsigned}: {like: shift, formula: "d = a << (b & 63) if b < bits[type] else 0"}
  shr.{type:unsigned}: {like: shift, formula: "d = lsr(a, b & 63) if b < bits[type] else 0"}
  shr.{type:signed}:   {like: shift, formula: "d = a >> min(b, 63)"}
  shf.l.wrap.b32:  {like: ternary, type: u32, with: {count: c & 31}, formula: d = (b << 32 | a) << count >> 32}
  shf.r.wrap.b32:  {like: shf.l.wrap.b32, formula: d = (b << 32 | a) >> count}
  shf.l.clamp.b32: {like: shf.l.wrap.b32, with: {count: "min(c, 32)"}}
  shf.r.clamp.b32: {like: shf.r.wrap.b32, with: {count: "min(c, 32)"}}
  bmsk.clamp.b32: {like: binary, type: u32, formula: "d = (1 << min(b, 32)) - 1 << min(a, 32)"}
  bmsk.wrap.b32:  {like: binary, type: u32, formula: d = (1 << (b & 31)) - 1 << (a & 31)}
  szext.clamp.{type:integers}:
    like: shift
    with: {spare: "64 - min(b, 32)"}
    formula: d = (a << (spare & 63) >> (spare & 63) if type in signed else lsr(a << (spare & 63), spare & 63)) * (spare < 64)
  szext.wrap.{type:integers}: {like: "szext.clamp.{type:integers}", with: {spare: 64 - (b & 31)}}
  prmt.b32:
    like: ternary
    for: {n: 4}
    type: u32
    with: {byte: "(b << 32 | a) >> 8 * (c >> 4 * n & 7) & 255"}
    formula: d = -(byte >> 7) if c >> 4 * n & 8 else byte
    values: {d: {type: u8, slot: n}}

  # Floats (9.7.3, 9.7.4). Each row gives `exact`, from the inputs x, y and z.
  rounded:
    modifiers: {rounding: rn, ftz: "", sat: "", relu: "", finite: "", accuracy: "", hint: ""}
    with:
      top: largest[to][0] * exp2(largest[to][1])
      unit: exp2(max(log2(exact), least[to]) - digits[to])
      units: abs(exact) / unit
      is_cut: rounding == 'rz' or (exact > 0 if rounding == 'rm' else exact < 0 if rounding == 'rp' else false)
      size: >
        round(units) * unit if rounding == 'rn' else floor(units + 1 / 2) * unit if rounding == 'rna'
        else min(floor(units) * unit, top) if is_cut else -floor(-units) * unit
      is_stepped: "rounding in ['rz', 'rm', 'rp', 'rna'] or to in ['bf16', 'tf32'] and rounding == 'rn'"
      stepped: (exact if exact * 0 != 0 or exact == 0 else -size if exact < 0 else size) if is_stepped else exact
      capped: (top if stepped > top else -top if stepped < -top else stepped) if finite else stepped
      clamped: min(max(capped, 0), 1) if sat else (0 if capped <= 0 else capped) if relu else capped
    formula: d = clamped * (abs(clamped) >= exp2(least[to])) if ftz else clamped
  real1:
    like: [unary, rounded]
    let: {to: "reals[type]"}
    for: {n: "1 + (type in pairs)"}
    type: "{{ to }}"
    with:
      x: a * (abs(a) >= exp2(least[to])) if ftz else a
      flip: -1 if rounding == 'rm' else 1   # there, opposites add up to -0
    values: {a: *part, b: *part, c: *part, d: *part}
  real2: {like: real1, operands: [D, A, B], with: {y: "b * (abs(b) >= exp2(least[to])) if ftz else b"}}
  real3: {like: real2, operands: [D, A, B, C], with: {z: "c * (abs(c) >= exp2(least[to])) if ftz else c"}}
  fma.rn.f64: {like: ternary, type: f64, formula: d = a * b + c}
  mad.rn.f64: {like: fma.rn.f64}
  fma.{type:reals}: {like: real3, when: type != 'f64', with: {exact: "flip * odd_sum(flip * x * y, flip * z)"}}
  mad.{type:reals}: {like: "fma.{type:reals}"}
  arithmetic: {like: real2, when: type != 'f64' or rounding == 'rn'}
  add.{type:reals}: {like: arithmetic, with: {exact: "x + y if type == 'f64' else flip * odd_sum(flip * x, flip * y)"}}
  sub.{type:reals}: {like: arithmetic, with: {exact: "x - y if type == 'f64' else flip * odd_sum(flip * x, -flip * y)"}}
  mul.{type:reals}: {like: arithmetic, with: {exact: x * y}}
  neg.{type:reals}: {like: real1, with: {exact: -x}}
  abs.{type:reals}: {like: real1, with: {exact: abs(x)}}
  extreme:   # Of two zeros, -0 is the lesser.
    {like: real2, modifiers: {nan: ""}, with: {spoilt: "nan != '' and (x != x or y != y)"}}
  min.{type:reals}: {like: extreme, with: {exact: "x + y if spoilt else -(-x - y) if x == 0 and y == 0 else min(x, y)"}}
  max.{type:reals}: {like: extreme, with: {exact: "x + y if spoilt or x == 0 and y == 0 else max(x, y)"}}
  copysign.{type:floats}:
    {like: binary, type: "u{{ bits[type] }}", formula: "d = (a ^ b) & -1 << bits[type] - 1 ^ b"}
  estimate:
    like: real1
    caveat: approximate instructions are taken as rounding correctly, and the hardware's may be some units off
  div.{type:floats}:   {like: [estimate, arithmetic], with: {exact: x / y}}
  rcp.{type:floats}:   {like: estimate, with: {exact: 1 / x}}
  sqrt.{type:floats}:  {like: estimate, with: {exact: sqrt(x)}}
  rsqrt.{type:floats}: {like: estimate, with: {exact: rsqrt(x)}}
  lg2.{type:floats}:   {like: estimate, with: {exact: ln(x) / ln(2)}}
  sin.{type:floats}:   {like: estimate, with: {exact: sin(x)}}
  cos.{type:floats}:   {like: estimate, with: {exact: cos(x)}}
  ex2.{type:reals}:    {like: estimate, with: {exact: exp2(x)}}
  tanh.{type:reals}:   {like: estimate, with: {exact: tanh(x)}}

  # Comparisons (9.7.6.2)
  comparing:
    like: binary
    modifiers: {ftz: ""}
    with:
      x: a * (abs(a) >= exp2(least[type])) if ftz else a
      y: b * (abs(b) >= exp2(least[type])) if ftz else b
      less: ult(x, y) if type in ['u64', 'b64'] else x < y
      holds: tests[test] & (1 if less else 2 if x == y else 8 if x != x or y != y else 4) != 0
    values: {c: {type: pred}, d: {type: pred}}
  setp.{test:tests}.{type:words}:  {like: comparing, formula: d = holds}
  setp.{test:tests}.{type:halves}: {like: comparing, formula: d = holds}
  setp.{test:tests}.{type:words} paired:
    {like: comparing, operands: [D, A, B, Q], modifiers: {paired: true}, formula: d = holds; q = 1 - holds, values: {q: {type: pred}}}
  set.{test:tests}.{to:flagged}.{type:words}:
    {like: comparing, formula: d = -holds if to in integers else holds, values: {d: {type: "{{ to }}"}}}
  set.{test:tests}.{to:flagged}.{type:halves}: {like: "set.{test:tests}.{to:flagged}.{type:words}"}
  set.{test:tests}.{to:pairs}.{both:pairs}:
    {like: comparing, let: {type: "pairs[both]"}, for: {n: 2}, formula: d = holds, values: {a: *part, b: *part, d: {type: "{{ type }}", slot: n}}}
  set.{test:tests}.u32.{both:pairs}: {like: "set.{test:tests}.{to:pairs}.{both:pairs}", formula: d = -holds, values: {d: {type: u16}}}
  slct.{type:words}.{by:flagged}:
    {like: ternary, type: "u{{ bits[type] }}", formula: d = a if c >= 0 else b, values: {c: {type: "{{ by }}"}}}
  testp.{kind:classes}.{type:floats}:
    like: unary
    with: {is_finite: a * 0 == 0, is_tiny: "a != 0 and abs(a) < exp2(least[type])"}
    formula: >
      d = is_finite if kind == 'finite' else a == a and not is_finite if kind == 'infinite'
      else is_finite and not is_tiny if kind == 'normal' else is_tiny if kind == 'subnormal' else (a == a) == (kind == 'number')
    values: {d: {type: pred}}
  setp.{test:tests}.{how:joined}.{type:words}:
    like: comparing
    operands: [D, A, B, C]
    with: {other: c & 1 ^ C.negated}
    formula: d = holds & other if how == 'and' else holds | other if how == 'or' else holds ^ other

  # Conversions (9.7.9.21). An integer is extended to the width of its register.
  cvt.{to:widths}.{type:widths}:
    like: unary
    modifiers: {sat: ""}
    when: not sat or 'u64' not in [to, type]
    let: {spare: "64 - bits[to]", has_sign: "to in signed or to == 's8'"}
    with:
      top: (1 << bits[to] - has_sign) - 1
      whole: min(max(a, -(top + 1) * has_sign), top) if sat else a
    formula: d = whole << spare >> spare if has_sign else lsr(whole << spare, spare)
    values: {d: {type: "u{{ D.width }}"}}
  cvt.{to:widths}.{type:singles}:
    like: unary
    modifiers: {rounding: rzi, ftz: "", sat: ""}
    let: {has_sign: "to in signed or to == 's8'"}
    with:
      x: a * (abs(a) >= exp2(least[type])) if ftz else a
      whole: &whole >
        round(x) if rounding == 'rni' else floor(x) if rounding == 'rmi'
        else -floor(-x) if rounding == 'rpi' or x < 0 else floor(x)
      top: exp2(bits[to] - has_sign)
      for_nan: -exp2(bits[to] - 1) * (2 * has_sign - 1) if 64 in [bits[to], bits[type]] else 0
    formula: d = min(max(whole, -top * has_sign), top - 1) if x == x else for_nan
    assumes: [{that: "bits[to] < 64 or abs(x) < exp2(63)", message: a conversion past 2^63 is not modelled}]
    values: {d: {type: "s{{ D.width }}"}}
  cvt.{to:singles}.{type:widths}:
    like: [unary, rounded]
    when: to != 'f64' or rounding == 'rn'
    with:
      high: (lsr(a, 32) if type == 'u64' else a >> 32) * exp2(32)
      exact: high + (a & 0xffffffff) if to == 'f64' else odd_sum(high, a & 0xffffffff)
    values: {d: {type: "{{ to }}"}}
  cvt.{to:singles}.{type:singles}:
    like: [unary, rounded]
    values: {d: {type: "{{ to }}"}}
    with:
      x: a * (abs(a) >= exp2(least[type])) if ftz and type == 'f32' else a
      whole: *whole
      exact: whole if 'i' in rounding else x
  cvt.tf32.f32: {like: "cvt.{to:singles}.{type:singles}", let: {to: ('tf32'), type: ('f32')}}
  cvt.{both:pairs}.f32:
    like: [binary, rounded]
    let: {to: "pairs[both]"}
    for: {n: 2}
    type: f32
    with: {exact: a if n else b}
    values: {d: {type: "{{ to }}", slot: n}}
  cvt.{both:pairs}.{given:pairs}:
    like: [unary, rounded]
    let: {to: "pairs[both]"}
    for: {n: 2}
    with: {exact: a}
    values: {a: {type: "{{ pairs[given] }}", slot: n}, d: {type: "{{ to }}", slot: n}}

  # Matrices (9.7.14.5). Four lanes share a row of A and of D, or a column of B. A register has `run` steps of k.
  mma.sync.aligned.m{M}n8k{K}.row.col.{type_d:sums}.{type_a:factors}.{type_b:factors}.{type_c:sums}:
    like: ternary
    when: type_c == type_d and K * bits[type_a] >= 128
    let: {run: "max(32 // bits[type_a], 1)"}
    tags: {matrix: true}
    effects: {gather: {threads: 32}}
    for: {i: M, j: 8, k: K}
    formula: d += a * b
    values:
      a: {type: "{{ type_a }}", lane: i % 8 * 4 + k // run % 4, slot: (k // (4 * run) * M / 8 + i // 8) * run + k % run}
      b: {type: "{{ type_b }}", lane: j * 4 + k // run % 4, slot: k // (4 * run) * run + k % run}
      d: {type: "{{ type_d }}", from: C, lane: i % 8 * 4 + j // 2, slot: i // 8 * 2 + j % 2}
