# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: How PTX works out a `set`. docs/set.md says how to read a recipe.

tables:
  test_names: {"<": lt, "<=": le, "==": eq, "!=": ne}

arithmetic:
  b32:
    file: b32
    takes: [b32, b64]
    recipes:
      <<: &any_width
        a:                 mov.b{{ bits.d }} {{ d }}, {{ a }};
        a + b:             add.s{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        a - b:             sub.s{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        a << b:            shl.b{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        a >> b:            shr.u{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        signed(a >> b):    shr.s{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        a * b:             mul.lo.s{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        mul_hi(a, b):      mul.hi.u{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        a * b + c:         mad.lo.s{{ bits.d }} {{ d }}, {{ a }}, {{ b }}, {{ c }};
        c - a * n:         {when: n < 1 << 31, asm: "mad.lo.s{{ bits.d }} {{ d }}, {{ a }}, {{ -n }}, {{ c }};"}
        a // b:            div.u{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        a % b:             rem.u{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        a & b:             and.b{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        a | b:             or.b{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        a ^ b:             xor.b{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        min(a, b):         min.u{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        max(a, b):         max.u{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        signed(min(a, b)): min.s{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        signed(max(a, b)): max.s{{ bits.d }} {{ d }}, {{ a }}, {{ b }};
        a if c else b:     {takes: {c: pred}, asm: "selp.b{{ bits.d }} {{ d }}, {{ a }}, {{ b }}, {{ c }};"}
        a << b if b < n else 0: {when: n == bits.d, asm: "shl.b{{ n }} {{ d }}, {{ a }}, {{ b }};"}
        a >> b if b < n else 0: {when: n == bits.d, asm: "shr.u{{ n }} {{ d }}, {{ a }}, {{ b }};"}
      a >> n & m:          {when: m & m + 1 == 0, asm: "bfe.u32 {{ d }}, {{ a }}, {{ n }}, {{ log2(m + 1) }};"}
      low(a):              cvt.u32.u64 {{ d }}, {{ a }};
      high(a):             mov.b64 {_, {{ d }}}, {{ a }};
      first_lane(a):       shfl.sync.idx.b32 {{ d }}, {{ a }}, 0, 31, -1;
      x:
        - {when: most.x <= 1, takes: {x: pred}, asm: "selp.b32 {{ d }}, 1, 0, {{ x }};"}
        - {when: most.x < 1 << 16, takes: {x: b16}, asm: "cvt.u32.u16 {{ d }}, {{ x }};"}

  b64:
    file: b64
    takes: [b32, b64]
    recipes:
      pair(a, 0):                  cvt.u64.u32 {{ d }}, {{ a }};
      pair(a, signed(a >> 31)):    cvt.s64.s32 {{ d }}, {{ a }};
      pair(a, b):                  {as: "pair(a, 0) + (pair(b, 0) << 32)"}
      pair(a, 0) * pair(b, 0):     mul.wide.u32 {{ d }}, {{ a }}, {{ b }};
      pair(a, 0) * pair(b, 0) + c: mad.wide.u32 {{ d }}, {{ a }}, {{ b }}, {{ c }};
      <<: *any_width

  pred:
    file: pred
    predicate: true
    takes: [b32, b64]
    recipes:
      compare(a, b): >
        setp.{{ test_names[test] }}.{{ 's' if is_signed else 'u' }}{{ bits.a }} {{ d }}, {{ a }}, {{ b }};
      a & b:  {when: &flags "max(most.a, most.b) == 1", takes: &both {a: pred, b: pred}, asm: "and.pred {{ d }}, {{ a }}, {{ b }};"}
      a | b:  {when: *flags, takes: *both, asm: "or.pred {{ d }}, {{ a }}, {{ b }};"}
      a == 0: {when: most.a == 1, takes: {a: pred}, asm: "not.pred {{ d }}, {{ a }};"}
      n:      mov.pred {{ d }}, {{ n }};
      a:
        - {takes: {a: pred}, asm: "mov.pred {{ d }}, {{ a }};"}
        - setp.ne.u32 {{ d }}, {{ a }}, 0;

  b16:
    file: b16
    takes: [b32]
    recipes:
      a: cvt.u16.u32 {{ d }}, {{ a }};
