# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: Intel Xe's multiply-add instructions, the rules that iga64 leaves out, and the scoreboard.

types:
  s2: {bits: 2}
  s4: {bits: 4}
  b:  {bits: 8}
  ub: {bits: 8, signed: false}
  w:  {bits: 16}
  uw: {bits: 16, signed: false}
  d:  {bits: 32}
  ud: {bits: 32, signed: false}
  q:  {bits: 64}
  uq: {bits: 64, signed: false}
  hf: {bits: 16, dtype: float16}
  bf: {bits: 16, dtype: float32, shift: 16}
  f:  {bits: 32, dtype: float32}
  df: {bits: 64, dtype: float64}

tables:
  pipe_of: {hf: F, bf: F, f: F, tf32: F, df: L}   # by the result's type; the rest are I
  wide: [df, q, uq]
  # A result this far back may still be on its way. For L, iga64 has 12 on Xe-HPC; oneDNN and IGC have 14.
  pipe_depth: {"": 10, F: 10, I: 10, L: 14}
  factors: [tf32, hf, bf, b, ub, s4, u4, s2, u2]   # of a systolic instruction

instructions:
  scoreboard:
    modifiers: {simd: 1, distance: 0, on_pipe: "", wait_dst: -1, wait_src: -1}
    let: {is_wide: false, pipe: ('A')}
    waits:
      distance:
        when: distance
        queue: pipe
        index: none if (on_pipe or pipe) == 'A' or not has('pipes') else on_pipe or pipe
        leave: distance - 1
      result:  {when: wait_dst >= 0, queue: token, index: wait_dst}
      sources: {when: wait_src >= 0, queue: token, index: wait_src, sources: true}
    require:
      - that: max(wait_dst, wait_src) < tokens
        message: "{{ target.name }} has {{ tokens }} tokens in this register mode"

  nop:        {like: scoreboard}
  sync.nop:   {like: scoreboard, operands: [Nothing]}
  sync.allwr:
    like: sync.nop
    modifiers: {listed: every}
    waits: {all: {queue: token, index: none if listed == 'every' else listed}}
  sync.allrd: {like: sync.allwr, waits: {all: {sources: true}}}

  # In order
  mov:
    like: scoreboard
    operands: [D, A]
    modifiers: {token: -1}
    let:
      is_wide: D.type in wide or A.type in wide
      pipe: >
        '' if not has('pipes') else 'L' if is_wide and has('wide_pipe')
        else pipe_of[D.type] if D.type in pipe_of else 'I'
    joins: {queue: pipe, index: pipe}
    for: {n: simd}
    formula: d = a
    values:
      d: {type: "{{ D.type }}", slot: n * D.stride}
      a: {type: "{{ A.type }}", slot: n * A.stride}
    require:
      - that: token < 0
        message: an in-order instruction claims no token
      - that: max(D.size, A.size) <= 2
        message: an operand may not pass two registers
      - that: has('f64') or 'df' not in [D.type, A.type]
        message: "{{ target.name }} has no f64"
  add:
    like: mov
    operands: [D, A, B]
    let: {is_wide: D.type in wide or A.type in wide or B.type in wide}
    formula: d = a + b
    values:
      b: {type: "{{ B.type }}", slot: n * B.stride}
    require:
      - that: B.size <= 2
        message: an operand may not pass two registers
  mul: {like: add, formula: d = a * b}
  and: {like: add, formula: d = a & b}
  or:  {like: add, formula: d = a | b}
  xor: {like: add, formula: d = a ^ b}
  shl: {like: add, formula: d = a << (b & 31)}
  asr: {like: add, formula: d = a >> (b & 31)}
  shr: {like: asr, when: "A.type in ['ub', 'uw', 'ud']"}
  fbl: {like: mov, formula: d = log2(a & -a)}

  three_sources:
    like: add
    operands: [D, C, A, B]
    let: {is_wide: D.type in wide or C.type in wide or A.type in wide or B.type in wide}
    values:
      c: {type: "{{ C.type }}", slot: n * C.stride}
    require:
      - that: C.size <= 2
        message: an operand may not pass two registers
      - that: >
          simd == 1 or (C.offset == D.offset or not (C.file and C.stride))
          and (A.offset == D.offset or not A.stride) and (B.offset == D.offset or not (B.file and B.stride))
        message: a source that is not broadcast must sit at the same offset in its register as dst
  mad:
    like: three_sources
    formula: d = c + a * b
    require:
      - that: B.type not in ['d', 'ud', 'q', 'uq', 'bf']
        message: mad's src2 cannot be of type {{ B.type }}
      - that: D.type not in ['b', 'ub', 'q', 'uq']
        message: mad's dst cannot be of type {{ D.type }}
  dp4a:
    like: three_sources
    for: {n: simd, byte: 4}
    formula: d += a * b
    values:
      d: {from: C}
      a: {type: "{{ 'i8' if A.type == 'd' else 'u8' }}", slot: 4 * n * A.stride + byte}
      b: {type: "{{ 'i8' if B.type == 'd' else 'u8' }}", slot: 4 * n * B.stride + byte}
    when: not C.file or C.stride == D.stride
    require:
      - that: A.type in ['d', 'ud'] and B.type in ['d', 'ud']
        message: dp4a's factors must be of type d or ud

  # Out of order
  dpas.{depth}x{R}:
    like: scoreboard
    operands: [D, C, A, B]
    modifiers: {atomic: false, token: -1, chain_token: -1, chain_position: 0}
    when: A.type in factors and B.type in factors
    let:
      pipe: pipe_of[A.type] if A.type in pipe_of else 'I'
      q: 32 / bits[A.type]
      K: 8 * min(q, 32 / bits[B.type], 8)
      types: [D.type, A.type, B.type]
    waits:
      claim: {when: token >= 0, queue: token, index: token, leave: chain_position}
    tags: {chained: atomic, needs_token: not atomic and token < 0}
    joins: {queue: token, index: "max(token, chain_token)"}
    for: {r: R, e: simd, k: K}
    formula: d += a * b
    values:
      a: {type: "{{ A.type }}", slot: k // q * simd * q + e * q + k % q}
      b: {type: "{{ B.type }}", slot: r * K + k}
      d: {type: "{{ D.type }}", slot: r * simd + e, from: C}
    require:
      - that: has('dpas') and (has('tf32') or A.type != 'tf32')
        message: "{{ target.name }} has no such systolic instruction"
      - that: depth == 8
        message: the systolic depth must be 8
      - that: simd == grf_bytes / 4
        message: the execution size must be {{ grf_bytes / 4 }} on {{ target.name }}, not {{ simd }}
      - that: D.offset == C.offset == A.offset == 0 and B.offset % (K * bits[B.type]) == 0
        message: dst, src0 and src1 must start a register, and src2 a row
      - that: not (overlap(D, A) or overlap(D, B)) and (C.number == D.number or not overlap(C, D))
        message: dst overlaps src1 or src2, or part of src0
      - that: A.type == B.type or pipe == 'I'
        message: float factors must be of one type
      - that: C.type == D.type and (D.type == 'f' or pipe == 'I' or has('short_chains'))
        message: "{{ target.name }} cannot accumulate in these types"
      - that: D.type != 'ud' or A.type[0] == B.type[0] == 'u'
        message: signed factors need a signed dst
      - that: token < tokens
        message: "{{ target.name }} has {{ tokens }} tokens in this register mode"
      - that: atomic != (token >= 0)
        message: a systolic instruction either claims a token, or is {Atomic} and leaves that to its chain's last
      - that: not atomic or (next and next.mnemonic[0:6] == mnemonic[0:6] and next.types == types)
        message: "{Atomic} needs another instruction of the same kind and types right after it"
      - that: chain_position == 0 or not (distance or wait_dst >= 0 or wait_src >= 0)
        message: a chain's waits go before its first instruction

  # Each thread holds half of src2's rows, and both use them all.
  dpasw.{depth}x{R}:
    like: dpas.{depth}x{R}
    let: {rows: "ceil_div(R, 2)"}
    for: {thread: 2, r: R, e: simd, k: K}
    values:
      a: {lane: thread}
      b: {lane: r // rows, slot: r % rows * K + k}
      d: {lane: thread}

queues:
  pipe:
    what: instruction{{ ' of pipe ' + index if index else '' }}
    depth: pipe_depth[index]
    holds_sources: true
    fix_up: "{{{ index }}@{{ min(leave + 1, 7) }}}"
  token:
    what: systolic instruction
    holds_sources: true
    fix_up: (W) sync.nop null {${{ index }}.{{ 'src' if sources else 'dst' }}}
    drain: (W) sync.allwr null

annotating: {carrier: (W) sync.nop null, claim: "{${{ token }}}", tokens: tokens}
