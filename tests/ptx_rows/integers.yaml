version: 2
kind: block
doc: The rows of specs/isa/ptx.yaml for integers. benchmarks/ptx_on_gpu.py runs these on a GPU too.
target: sm_90

registers:
  A: {file: b32}
  B: {file: b32}
  X: {file: b64}
  Y: {file: b64}
  Low:  {file: b32, shape: {n: 11}}
  Wide: {file: b64, shape: {n: 9}}

patterns:
  dot:
    registers: {X: null, Y: null, Wide: null, Low: {shape: {n: 4}}}
    computes:
      for: {n: 4}
      formula: ss += sa * sb; su += sa * ub; us += ua * sb; uu += ua * ub
      values:
        sa: {type: i8, at: A, slot: n}
        ua: {type: u8, at: A, slot: n}
        sb: {type: i8, at: B, slot: n}
        ub: {type: u8, at: B, slot: n}
        ss: {type: i32, at: "Low[0]"}
        su: {type: i32, at: "Low[1]"}
        us: {type: i32, at: "Low[2]"}
        uu: {type: i32, at: "Low[3]"}
    steps:
      - for: {n: 4}
        asm: dp4a.{{ ['s32.s32', 's32.u32', 'u32.s32', 'u32.u32'][n] }} {{ Low[n] }}, {{ A }}, {{ B }}, {{ Low[n] }};

  bits:
    computes:
      formula: >
        l0 = a + b; l1 = a & b; l2 = a | 0o17; l3 = a >> 5; l4 = 0; l5 = x; l6 = x >> 32;
        l7 = b & ~0xff0 | a << 4 & 0xff0; l8 = 12; l9 = -1; l10 = x;
        w0 = x - 7; w1 = x & y; w2 = x | y; w3 = x >> 40 & 0xffffff; w4 = a;
        w5 = a - (a >> 31 << 32); w6 = y & ~(0xfff << 26) | (x & 0xfff) << 26; w7 = 63; w8 = x
      values:
        a: {type: u32, at: A}
        b: {type: u32, at: B}
        x: {type: u64, at: X}
        y: {type: u64, at: Y}
        l0: {type: u32, at: "Low[0]"}
        l1: {type: u32, at: "Low[1]"}
        l2: {type: u32, at: "Low[2]"}
        l3: {type: u32, at: "Low[3]"}
        l4: {type: u32, at: "Low[4]"}
        l5: {type: u32, at: "Low[5]"}
        l6: {type: u32, at: "Low[6]"}
        l7: {type: u32, at: "Low[7]"}
        l8: {type: u32, at: "Low[8]"}
        l9: {type: u32, at: "Low[9]"}
        l10: {type: u32, at: "Low[10]"}
        w0: {type: u64, at: "Wide[0]"}
        w1: {type: u64, at: "Wide[1]"}
        w2: {type: u64, at: "Wide[2]"}
        w3: {type: u64, at: "Wide[3]"}
        w4: {type: u64, at: "Wide[4]"}
        w5: {type: u64, at: "Wide[5]"}
        w6: {type: u64, at: "Wide[6]"}
        w7: {type: u64, at: "Wide[7]"}
        w8: {type: u64, at: "Wide[8]"}
    steps:
      - asm: |
          add.s32 {{ Low[0] }}, {{ A }}, {{ B }};
          and.b32 {{ Low[1] }}, {{ A }}, {{ B }};
          or.b32 {{ Low[2] }}, {{ A }}, 017;
          shr.b32 {{ Low[3] }}, {{ A }}, 5;
          shr.u32 {{ Low[4] }}, {{ A }}, 64;
          mov.b64 {{{ Low[5] }}, _}, {{ X }};
          mov.b64 {_, {{ Low[6] }}}, {{ X }};
          bfi.b32 {{ Low[7] }}, {{ A }}, {{ B }}, 4, 8;
          bfind.u32 {{ Low[8] }}, 0x1234;
          bfind.u32 {{ Low[9] }}, {{ Low[4] }};
          cvt.u32.u64 {{ Low[10] }}, {{ X }};
          add.s64 {{ Wide[0] }}, {{ X }}, -7;
          and.b64 {{ Wide[1] }}, {{ X }}, {{ Y }};
          or.b64 {{ Wide[2] }}, {{ X }}, {{ Y }};
          shr.b64 {{ Wide[3] }}, {{ X }}, 40;
          cvt.u64.u32 {{ Wide[4] }}, {{ A }};
          cvt.s64.s32 {{ Wide[5] }}, {{ A }};
          bfi.b64 {{ Wide[6] }}, {{ X }}, {{ Y }}, 26, 12;
          or.b64 {{ Wide[7] }}, {{ X }}, 0x8000000000000000;
          { .reg .b32 found; bfind.u64 found, {{ Wide[7] }}; cvt.u64.u32 {{ Wide[7] }}, found; }
          mov.b64 {{ Wide[8] }}, {{ X }};
