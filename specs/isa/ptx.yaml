# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: PTX's multiply-add instructions, and those that `pack` and `set` use. ptxas sees to all waits.

flags: [local]   # the registers that a block declares for itself, with .reg

types:
  b32: {bits: 32, signed: false}
  b64: {bits: 64, signed: false}
  s32: {bits: 32}
  pred: {bits: 32, signed: false}   # 0 or 1
  s64: {bits: 64}

tables:
  integers: [s32, u32, s64, u64]
  unsigned: [b32, u32, b64, u64]
  signed: [s32, s64]
  widths: [u16, s32, u32, s64, u64]
  bitwise: [b32, u32, b64, u64, pred]
  tests: {lt: 1, eq: 2, le: 3, gt: 4, ne: 5, ge: 6}   # a bit for each outcome: 1 less, 2 equal, 4 greater
  floats: [f32, f64]
  halves: [f16, bf16]
  byte_of: {s32: i8, u32: u8}

instructions:
  unary:   {operands: [D, A], type: "{{ type }}"}
  binary:  {like: unary, operands: [D, A, B]}
  ternary: {like: unary, operands: [D, A, B, C]}

  neg.{type:floats}:    {like: unary, formula: d = -a}
  fma.rn.{type:floats}: {like: ternary, formula: d = a * b + c}

  dp4a.{of_a:byte_of}.{of_b:byte_of}:
    like: ternary
    for: {n: 4}
    formula: d += a * b
    values:
      a: {type: "{{ byte_of[of_a] }}", slot: n}
      b: {type: "{{ byte_of[of_b] }}", slot: n}
      d: {type: u32, from: C}

  # Four lanes share a row of A and of D, or a column of B.
  mma.sync.aligned.m16n8k16.row.col.f32.{type:halves}.{same:halves}.f32:
    like: ternary
    for: {i: 16, j: 8, k: 16}
    formula: d += a * b
    values:
      a: {lane: i % 8 * 4 + k % 8 // 2, slot: k // 8 * 4 + i // 8 * 2 + k % 2}
      b: {lane: j * 4 + k % 8 // 2, slot: k // 8 * 2 + k % 2}
      d: {type: f32, from: C, lane: i % 8 * 4 + j // 2, slot: i // 8 * 2 + j % 2}

  mov.{type}:
    like: unary
    when: type in integers or type in unsigned or type in floats
    type: u{{ bits[type] }}
    formula: d = a
  mov.b64 half:   # into {low, _} or {_, high}
    {like: unary, modifiers: {kept: 0}, type: u32, formula: d = a, values: {a: {slot: kept}}}
  mov.pred: {like: unary, type: pred, formula: d = a != 0}
  not.pred: {like: mov.pred, formula: d = a == 0}
  cvt.{to:widths}.{type:widths}:
    {like: unary, formula: d = a, values: {d: {type: "{{ to }}"}}}
  add.{type:integers}:    {like: binary, formula: d = a + b}
  sub.{type:integers}:    {like: binary, formula: d = a - b}
  mul.lo.{type:integers}: {like: binary, formula: d = a * b}
  mad.lo.{type:integers}: {like: ternary, formula: d = a * b + c}
  mul.hi.u32:   {like: binary, type: u32, formula: d = a * b >> 32}
  mul.wide.u32: {like: binary, type: u32, formula: d = a * b, values: {d: {type: u64}}}
  mad.wide.u32: {like: ternary, type: u64, formula: d = a * b + c, values: {a: {type: u32}, b: {type: u32}}}
  mul.hi.u64:
    like: binary
    type: u64
    with:
      middle: lsr(a, 32) * (b & 0xffffffff) + lsr((a & 0xffffffff) * (b & 0xffffffff), 32)
      other: (a & 0xffffffff) * lsr(b, 32) + (middle & 0xffffffff)
    formula: d = lsr(a, 32) * lsr(b, 32) + lsr(middle, 32) + lsr(other, 32)
  div.{type:unsigned}: {like: binary, formula: "d = udiv(a, b)"}
  rem.{type:unsigned}: {like: binary, formula: "d = a - udiv(a, b) * b"}
  ordering: {like: binary, with: {less: "ult(a, b) if type == 'u64' else a < b"}}
  min.{type:integers}: {like: ordering, formula: d = a if less else b}
  max.{type:integers}: {like: ordering, formula: d = b if less else a}
  setp.{test:tests}.{type:integers}:
    like: ordering
    formula: d = tests[test] & (1 if less else 2 if a == b else 4) != 0
    values: {d: {type: pred}}
  selp.{type:unsigned}: {like: ternary, formula: d = a if c else b, values: {c: {type: pred}}}
  and.{type:bitwise}: {like: binary, formula: d = a & b}
  or.{type:bitwise}:  {like: binary, formula: d = a | b}
  xor.{type:bitwise}: {like: binary, formula: d = a ^ b}
  shl.{type:unsigned}:
    {like: binary, formula: "d = a << (b & 63) if b < bits[type] else 0", values: {b: {type: u32}}}
  shr.{type:signed}: {like: binary, formula: "d = a >> min(b, 63)", values: {b: {type: u32}}}
  bfe.u32: {like: ternary, type: u32, formula: "d = a >> min(b & 255, 32) & (1 << min(c & 255, 32)) - 1"}
  shfl.sync.idx.b32:
    operands: [D, A, B, Clamp, Members]
    when: Clamp.constant == 31 and Members.constant & 0xffffffff == 0xffffffff
    type: u32
    formula: d = at_lane(a, (lane & ~31) + (b & 31))
  shr.{type:unsigned}:
    {like: binary, formula: "d = lsr(a, b & 63) if b < bits[type] else 0", values: {b: {type: u32}}}
  bfind.{type:unsigned}:
    like: unary
    for: {n: "bits[type]"}
    formula: d += (lsr(a, n) != 0) - (n == 0)
    implicit: {Zero: "0"}
    values: {d: {type: u32, from: Zero}}
  bfi.{type:unsigned}:
    operands: [D, A, B, Start, Width]
    type: "{{ type }}"
    with:
      ones: (1 << (width & 63)) - 1 if width & 255 < 64 else -1
      field: ones << (start & 63) if start & 255 < 64 else 0
    formula: d = b & ~field | a << (start & 63) & field
    values: {start: {type: u32}, width: {type: u32}}
