# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: A tile of Intel Xe multiply-adds. Unless told otherwise, it chooses as oneDNN does.
target: xehpc

params:
  type_a: {default: f16, choices: &types [u4, i4, u8, i8, u16, i16, u32, i32, u64, i64, f4_e2m1, bf8, hf8, bf16, f16, tf32, f32, f64]}
  type_b: {auto: type_a, choices: *types}
  type_c: {auto: "'i32' if type_a[0] in 'iu' else 'f64' if type_a == 'f64' else 'f32'", choices: *types}
  tile_m: {default: 2, min: 1, doc: Instructions along src1 (A)}
  tile_n: {default: 2, min: 1, doc: Instructions along src2 (B)}
  unroll: {default: 1, min: 1, doc: Instructions along k}
  repeat: {default: 8, min: 1, max: 8, doc: The repeat count of a systolic instruction}
  simd:   {type: integer, doc: "The execution size; without it, oneDNN's"}
  drain:  {default: true, doc: End by waiting for every result}

tables:
  spelling: {u8: ub, i8: b, u16: uw, i16: w, u32: ud, i32: d, f16: hf, bf16: bf, tf32: tf32, f32: f, f64: df}
  products:
    - {a: [i8, u8], b: [i8, u8], c: i32, by: dpas, needs: dpas}
    - {a: f16,      b: f16,      c: f32, by: dpas, needs: dpas}
    - {a: bf16,     b: bf16,     c: f32, by: dpas, needs: dpas}
    - {a: tf32,     b: tf32,     c: f32, by: dpas, needs: tf32}
    - {a: [i8, u8], b: [i8, u8], c: i32, by: dp4a}
    - {a: i16,      b: i16,      c: [i16, u16, i32, u32], by: mad}
    - {a: u16,      b: u16,      c: [i16, u16, i32, u32], by: mad}
    - {a: f16,      b: f16,      c: [f16, f32], by: mad}
    - {a: f32,      b: f32,      c: f32, by: mad}
    - {a: f64,      b: f64,      c: f64, by: mad, needs: f64}

let:
  bytes: target.isa.numbers.bytes
  here: >
    where(products, needs=none) + (where(products, needs='dpas') if has('dpas') else [])
    + (where(products, needs='tf32') if has('tf32') else [])
    + (where(products, needs='f64') if has('f64') else [])
  # What oneDNN offers, although the hardware cannot run it as it stands.
  obstacle: >
    'no instruction takes these' if bytes[type_a] != bytes[type_b]
    else 'fp8 and fp4 need a conversion to f16 or f32 first' if type_a in ['bf8', 'hf8', 'f4_e2m1']
    else 'an 8-bit mad needs a conversion to 16 bits first' if type_a in ['i8', 'u8']
    else 'a bf16 mad needs a conversion to f32 first' if 'bf16' in [type_a, type_c]
    else 'mad has no 32-bit by 32-bit integer product, so that needs a conversion first' if type_a in ['i32', 'u32']
    else 'it has no f64, so that needs a conversion first' if type_a == 'f64' and not has('f64')
    else 'no instruction takes these'
  ways: distinct(where(here, a=type_a, b=type_b, c=type_c), 'by')
  paired: has('dpasw') and repeat % 2 == 0
  op: >
    ('dpasw' if paired else 'dpas') if 'dpas' in ways else 'dp4a' if 'dp4a' in ways else 'mad'
  systolic: op in ['dpas', 'dpasw']
  widest: max(bytes[type_a], bytes[type_c])
  E: simd or (min(32, 2 * grf_bytes / widest) if op == 'mad' else grf_bytes / 4)
  R: repeat if systolic else 1
  v: 1 if op == 'mad' else 4 / bytes[type_a]   # steps of k that lie together in A
  K: 8 * v if systolic else v
  rows: R / 2 if op == 'dpasw' else R          # of B, in one thread
  a_bytes: E * K * bytes[type_a]
  b_bytes: rows * K * bytes[type_b]
  c_bytes: E * R * bytes[type_c]
  per_reg: 1 if systolic else grf_bytes / b_bytes   # broadcast operands share a register
  a_regs: ceil_div(a_bytes, grf_bytes)
  b_regs: ceil_div(b_bytes, grf_bytes)
  c_regs: ceil_div(c_bytes, grf_bytes)
  total: unroll * (tile_m * a_regs + ceil_div(tile_n, per_reg) * b_regs) + tile_m * tile_n * c_regs
  name: op + ('.8x' + join(R) if systolic else '')

require:
  - that: ways
    message: >
      {{ target.name }} cannot multiply {{ type_a }} x {{ type_b }} into {{ type_c }}: {{ obstacle }}.
      As type_a, type_b and type_c it has: {{ join(distinct(here, 'a', 'b', 'c'), '; ', ' ', '/') }}
  - that: simd == none or simd in [1, 2, 4, 8, 16, 32]
    message: simd must be a power of two, at most 32, not {{ simd }}
  - that: not systolic or C.size * grf_bytes == c_bytes == R * grf_bytes
    message: the execution size of {{ op }} on {{ target.name }} is {{ grf_bytes / 4 }}, not {{ E }}
  - that: systolic or max(A.size, C.size) <= 2
    message: with simd = {{ E }} an operand takes {{ max(A.size, C.size) }} registers, and none may pass two

notes:
  - "Instruction:  {{ name }}, depth {{ 8 if systolic else 1 }}, repeat count {{ R }}, width {{ E }}"
  - "  src1 (A):   {{ E }} x {{ K }} {{ type_a }}, {{ a_bytes }} bytes; (m, k) is element (k / {{ v }}) * {{ E * v }} + m * {{ v }} + k % {{ v }}"
  - "  src2 (B):   {{ K }} x {{ rows }} {{ type_b }}, {{ b_bytes }} bytes; (k, n) is element n * {{ K }} + k{{ '. The paired thread holds the other ' + join(rows) if op == 'dpasw' else '' }}"
  - "  dst (C):    {{ E }} x {{ R }} {{ type_c }}, {{ c_bytes }} bytes; (m, n) is element n * {{ E }} + m"

registers:
  A:
    file: r
    shape: {m: tile_m, step: unroll}
    size: a_regs
    base: 4 if total + 4 <= grfs else 0   # a thread's header and arguments lie below
  B:
    file: r
    shape: {n: "ceil_div(tile_n, per_reg)", step: unroll}
    size: b_regs
  C:
    file: r
    shape: {n: tile_n, m: tile_m}
    size: c_regs

computes:
  for: {thread: 2, m: tile_m, n: tile_n, step: unroll, e: E, r: R, k: K}
  formula: c += a * b
  values:
    a:
      type: "{{ type_a }}"
      at: A[m, step]
      slot: k // v * E * v + e * v + k % v
      lane: thread
    b:
      type: "{{ type_b }}"
      at: B[n // per_reg, step]
      slot: (n % per_reg + r % rows) * K + k
      lane: r // rows if op == 'dpasw' else thread
    c:
      type: "{{ type_c }}"
      at: C[n, m]
      slot: r * E + e
      lane: thread

snippets:
  # Instructions that share src1 form an {Atomic} chain.
  chains:
    - for: {step: unroll, m: tile_m, n: tile_n}
      let:
        is_chained: n < tile_n - 1 and (R == 8 or has('short_chains'))
        c: "{{ C[n, m] }}:{{ spelling[type_c] }}"
      waits: auto
      asm: "{{ name }} ({{ E }}|M0) {{ c }} {{ c }} {{ A[m, step] }}:{{ spelling[type_a] }} {{ B[n, step] }}.0:{{ spelling[type_b] }}{{ ' {Atomic}' if is_chained else '' }}"
    - drain: drain

  # A sum was written one tile ago. That needs a wait while it is still in the pipe. These are
  # iga64's waits: `waits: auto` would leave out those that an earlier @7 happens to cover.
  in_order:
    - let:
        tile: tile_m * tile_n
        pipe: ('' if not has('pipes') else 'L' if type_c == 'f64' else 'F' if type_c[0] == 'f' else 'I')
        wait: " {{{ pipe }}@{{ min(tile, 7) }}}"
        t: spelling[type_c]
      steps:
        - for: {step: unroll, n: tile_n, m: tile_m}
          asm: "{{ op }} ({{ E }}|M0) {{ C[n, m] }}.0<1>:{{ t }} {{ C[n, m] }}.0<1;0>:{{ t }} {{ A[m, step] }}.0<1;0>:{{ ta }} {{ B[n // per_reg, step] }}.{{ n % per_reg }}<0>:{{ tb }}{{ wait if step > 0 and tile <= target.isa.core.pipe_depth[pipe] else '' }}"
    - drain: drain

patterns:
  dpasw:
    doc: Systolic, with src2 shared between a pair of threads.
    when: has('dpasw') and 'dpas' in ways and repeat % 2 == 0
    let: {op: ('dpasw')}
    steps: [use: chains]
  dpas:
    doc: Systolic.
    when: ('dpas' in ways)
    let: {op: ('dpas')}
    steps: [use: chains]
  dp4a:
    doc: Four bytes a channel, with B broadcast.
    when: ('dp4a' in ways)
    let: {op: ('dp4a')}
    steps:
      - use: in_order
        with:
          ta: ('d' if type_a == 'i8' else 'ud')
          tb: ('d' if type_b == 'i8' else 'ud')
  mad:
    doc: One term a channel, with B broadcast.
    when: ('mad' in ways)
    let: {op: ('mad')}
    steps:
      - use: in_order
        with: {ta: "spelling[type_a]", tb: "spelling[type_b]"}

cases:
  dpas:  {params: {type_a: bf16, unroll: 2}}
  dpasw: {target: xehpg, params: {type_a: i8, type_b: u8}}
  dp4a:  {target: xelp, params: {type_a: i8, unroll: 2}}
  mad:   {params: {type_a: f64, unroll: 2}}
  mad_f32: {target: xelpg, params: {type_a: f32, tile_m: 1, tile_n: 3}}
  xehp:  {target: xehp, params: &one {tile_m: 1, tile_n: 1}}
  xe2:   {target: xe2, params: *one}
  xe3:   {target: xe3, params: *one}
