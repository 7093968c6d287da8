# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: |
  How a PTX kernel starts, branches and reaches memory, and how its threads meet.
  The numbers in comments are sections of the PTX ISA manual, 9.1.

kinds: {matrix: [matrix], memory: [memory], barrier: [barrier]}

advice:
  warp: bar.warp.sync
  workgroup: bar.sync
  cluster: barrier.cluster
  release: .release, or fence.acq_rel before it
  flag: a flag that one side stores with .release.gpu, and the other loads with .acquire.gpu

tables:
  spaces:   # A generic address has its window in bits 60 and up. The launch's arguments lie in global memory.
    {"": 0, global: 0, param: 0, "param::entry": 0, shared: 1, "shared::cta": 1, "shared::cluster": 1, local: 2}
  vectors: {"": 1, v2: 2, v4: 4, v8: 8}
  moved:  [b8, s8, u8, b16, s16, u16, b32, s32, u32, f32, b64, s64, u64, f64]
  shuffles: [up, down, bfly, idx]
  clocks: ["%clock", "%clock64", "%globaltimer", "%globaltimer_lo"]
  atomics: [add, min, max, and, or, xor, inc, dec, exch]
  added:  {b32: u32, u32: u32, s32: s32, f32: f32, b64: u64, u64: u64, s64: s64, f64: f64,
           f16: f16, bf16: bf16, f16x2: f16, bf16x2: bf16}
  tallies: [popc, and, or]
  tallied: [u32, pred]
  fragments: {x1: 1, x2: 2, x4: 4}

# The settings come from the module, and `registers` from ptxas. Special registers are in chapter 10.
launch:
  defaults: {shared_bytes: 0, local_bytes: 0, param_bytes: 0, registers: 0, has_dynamic_lds: 0}
  lds_bytes: shared_bytes + declared_lds * has_dynamic_lds
  scratch_bytes: local_bytes
  arg_bytes: param_bytes
  registers:
    arguments: {file: arguments, size: 2, value: arguments >> 32 * n}
  special:
    "%tid.x":              thread_x
    "%tid.y":              thread_y
    "%tid.z":              thread_z
    "%ntid.x":             threads[0]
    "%ntid.y":             threads[1]
    "%ntid.z":             threads[2]
    "%ctaid.x":            group_x
    "%ctaid.y":            group_y
    "%ctaid.z":            group_z
    "%nctaid.x":           grid[0]
    "%nctaid.y":           grid[1]
    "%nctaid.z":           grid[2]
    "%clusterid.x":        group_x // cluster[0]
    "%clusterid.y":        group_y // cluster[1]
    "%clusterid.z":        group_z // cluster[2]
    "%nclusterid.x":       grid[0] // cluster[0]
    "%nclusterid.y":       grid[1] // cluster[1]
    "%nclusterid.z":       grid[2] // cluster[2]
    "%cluster_ctaid.x":    group_x % cluster[0]
    "%cluster_ctaid.y":    group_y % cluster[1]
    "%cluster_ctaid.z":    group_z % cluster[2]
    "%cluster_nctaid.x":   cluster[0]
    "%cluster_nctaid.y":   cluster[1]
    "%cluster_nctaid.z":   cluster[2]
    "%cluster_ctarank":    group_x % cluster[0] + cluster[0] * (group_y % cluster[1] + cluster[1] * (group_z % cluster[2]))
    "%cluster_nctarank":   cluster[0] * cluster[1] * cluster[2]
    "%warpid":             wave
    "%laneid":             lane
    "%lanemask_eq":        1 << lane
    "%lanemask_lt":        (1 << lane) - 1
    "%lanemask_le":        (2 << lane) - 1
    "%lanemask_gt":        -2 << lane
    "%lanemask_ge":        -1 << lane
    "%dynamic_smem_size":  declared_lds
    "%clock":              0   # mov has a row for these
    "%clock64":            0
    "%globaltimer":        0
    "%globaltimer_lo":     0

instructions:
  # Control (9.7.12, 9.7.19)
  bra:  {operands: [Label], modifiers: {hint: ""}, branch: {to: Label}}
  ret:  {operands: [], modifiers: {hint: ""}, branch: {}}
  exit: {like: ret}
  trap: {operands: [], expects: [{that: "false", message: the kernel traps}]}
  nanosleep.u32: {operands: [Time]}
  mov.{type:unsigned} clock:
    {operands: [D, Timer], when: Timer.text in clocks, effects: {clock: {ticks: 32}}, type: "u{{ bits[type] }}", formula: d = clock}

  # What orders memory, and how far (8.4, 8.5, 8.8). A volatile access is a relaxed one.
  ordered:
    modifiers: {order: "", scope: ""}
    tags:
      coherent: order not in ['', 'weak']
      acquires: order in ['acquire', 'acq_rel', 'sc']
      releases: order in ['release', 'acq_rel', 'sc']
      in_workgroup: scope == 'cta'
      in_cluster: scope == 'cluster'
  fence:  {like: ordered, operands: [], modifiers: {order: acq_rel}, effects: {fence: {only_barriers: false}}}   # 9.7.13.4
  membar: {like: fence}

  # Addresses (9.7.9.20). One in shared memory has, from bit 24, one more than the member that it lies in.
  cvta.u64:
    operands: [D, A]
    implicit: {Arguments: arguments}
    modifiers: {space: ""}
    type: u64
    formula: d = a + A.displacement + (arguments if 'param' in space else spaces[space] << 60)
    values: {a: {type: "u{{ A.width }}"}}
  cvta.to.u64: {like: cvta.u64, formula: "d = a - (arguments if 'param' in space else spaces[space] << 60)"}
  isspacep:
    operands: [D, A]
    modifiers: {space: ""}
    when: "'param' not in space"
    with: {window: "a >> 60 if a >> 60 == 1 or a >> 60 == 2 else 0"}
    formula: d = window == spaces[space]
    assumes: [{that: "window != 1 or space == 'shared::cluster' or a >> 24 & 255 == 0", message: its test of a mapped address is not modelled}]
    values: {a: {type: u64}, d: {type: pred}}
  addressed:
    modifiers: {space: "", vector: "", hint: "", hint2: "", hint3: "", policy: ""}
    optional: 1
    let: {count: "vectors[vector]"}
    tags: {memory: true}
    with:
      start: at + At.displacement
      where: start + n * size
    values:
      at: {type: "u{{ At.width }}"}
      g: {memory: global, address: where}
      s: {memory: lds, address: where & 0xffffff, member: "(where >> 24 & 255) - 1 if space != 'shared' and space != 'shared::cta' else -1"}
      l: {memory: scratch, address: where & 0xffffffff}
    expects:
      - {that: start % (size * count) == 0, message: "its address is no multiple of its {{ size * count }} bytes"}

  # Loads and stores (9.7.9.8, 9.7.9.11). A value is extended to the width of its register.
  moving:
    like: [ordered, addressed]
    let: {size: "bytes[type]", held: "type if type in widths else 'u' + join(bits[type])"}
    for: {n: count}
    type: "{{ held }}"
    values: {d: {type: "u{{ D.width }}", slot: n}, v: {type: "u{{ V.width if V.is_register else bits[type] }}", slot: n}}
  ld.{type:moved}:
    {like: moving, operands: [D, At, Policy], when: space == 'global', tags: {read_only: "'nc' in [hint, hint2, hint3]"}, formula: d = g}
  ldu.{type:moved}:        {like: "ld.{type:moved}", tags: {read_only: true}}
  ld.{type:moved} shared:  {like: "ld.{type:moved}", when: "spaces[space] == 1", formula: d = s}
  ld.{type:moved} local:   {like: "ld.{type:moved}", when: space == 'local', formula: d = l}
  ld.{type:moved} param:
    like: ld.{type:moved}
    when: "'param' in space"
    implicit: {Arguments: arguments}
    with: {start: arguments + at + At.displacement}
    values: {arguments: {type: u64}}
  generic:
    when: not space
    values: {g: {valid: "start >> 60 != 1 and start >> 60 != 2"}, s: {valid: start >> 60 == 1}, l: {valid: start >> 60 == 2}}
  ld.{type:moved} generic: {like: ["ld.{type:moved}", generic], formula: d = g | s | l}
  st.{type:moved}:         {like: moving, operands: [At, V, Policy], when: space == 'global', formula: g = v}
  st.{type:moved} shared:  {like: "st.{type:moved}", when: "spaces[space] == 1", formula: s = v}
  st.{type:moved} local:   {like: "st.{type:moved}", when: space == 'local', formula: l = v}
  st.{type:moved} generic: {like: ["st.{type:moved}", generic], formula: g = v; s = v; l = v}
  prefetch.L1: {operands: [At], modifiers: {space: "", hint: ""}}
  prefetch.L2: {like: prefetch.L1}
  createpolicy.fractional.b64:
    {operands: [D, Fraction], optional: 1, modifiers: {hint: "", hint2: ""}, type: u64, formula: d = 0}

  # Atomics (9.7.13.5, 9.7.13.6). Each puts `new` in place of m.
  combining:
    with:
      less: ult(m, v) if type == 'u64' else m < v
      new: >
        m + v if op == 'add' else v if op == 'exch' else (m if less else v) if op == 'min' else (v if less else m) if op == 'max'
        else m & v if op == 'and' else m | v if op == 'or' else m ^ v if op == 'xor'
        else (m + 1) * (m < v) if op == 'inc' else v if m == 0 or m > v else m - 1
  atomic:
    like: [ordered, addressed, combining]
    modifiers: {order: relaxed}
    tags: {atomic: true}
    let: {size: "bytes[added[type]]", count: "vectors[vector] * (1 + (type in pairs))"}
    for: {n: count}
    type: "{{ added[type] }}"
    with: {m: g}
    values: {d: {slot: n}, v: {slot: n}, w: {slot: n}}
    when: space == 'global' and (type not in halves or not vector)
  red.{op:atomics}.{type:added}:  {like: atomic, operands: [At, V, Policy], formula: g = new}
  atom.{op:atomics}.{type:added}: {like: atomic, operands: [D, At, V, Policy], formula: d = m; g = new}
  atom.cas.{type:added}:
    {like: "atom.{op:atomics}.{type:added}", operands: [D, At, V, W, Policy], with: {new: w if m == v else m}}
  atom_shared:  {when: "spaces[space] == 1", with: {m: s}, formula: d = m; s = new}
  atom_generic: {like: generic, with: {m: "s if start >> 60 == 1 else g"}, formula: d = m; g = new; s = new}
  red.{op:atomics}.{type:added} shared:   {like: ["red.{op:atomics}.{type:added}", atom_shared], formula: s = new}
  red.{op:atomics}.{type:added} generic:  {like: ["red.{op:atomics}.{type:added}", atom_generic], formula: g = new; s = new}
  atom.{op:atomics}.{type:added} shared:  {like: ["atom.{op:atomics}.{type:added}", atom_shared]}
  atom.{op:atomics}.{type:added} generic: {like: ["atom.{op:atomics}.{type:added}", atom_generic]}
  atom.cas.{type:added} shared:           {like: ["atom.cas.{type:added}", atom_shared]}
  atom.cas.{type:added} generic:          {like: ["atom.cas.{type:added}", atom_generic]}

  # Matrices of 8 x 8 (9.7.14.5.15, 9.7.14.5.16). Lane 8 * n + r has the address of row r of matrix n.
  ldmatrix.sync.aligned.m8n8.{many:fragments}.b16:
    operands: [D, At]
    modifiers: {space: "", trans: ""}
    tags: {memory: true}
    effects: {gather: {threads: 32}}
    for: {n: "fragments[many]", half: "2 if trans else 1"}
    type: u{{ 16 if trans else 32 }}
    with:
      row: at_lane(at + At.displacement, 8 * n + (lane % 4 * 2 + half if trans else lane // 4)) & 0xffffffff
    formula: d = s
    values:
      at: {type: "u{{ At.width }}"}
      d: {slot: 2 * n + half if trans else n}
      s: {memory: lds, address: row + (lane // 4 * 2 if trans else lane % 4 * 4)}
    expects: [{that: row % 16 == 0, message: a row's address is no multiple of 16 bytes}]
  stmatrix.sync.aligned.m8n8.{many:fragments}.b16:
    {like: "ldmatrix.sync.aligned.m8n8.{many:fragments}.b16", operands: [At, D], formula: s = d}

  movmatrix.sync.aligned.m8n8.b16:   # 9.7.14.5.17
    operands: [D, A]
    modifiers: {trans: ""}
    effects: {gather: {threads: 32}}
    for: {i: 8, j: 8}
    type: u16
    formula: d = a
    values: {a: {lane: i * 4 + j // 2, slot: j % 2}, d: {lane: j * 4 + i // 2, slot: i % 2}}

  # Across a warp (9.7.9.6, 9.7.13.9 to 9.7.13.14). These order no memory.
  masked: {type: u32, expects: [{that: members >> lane & 1, message: a lane runs it that is not in its mask}]}
  across: {like: masked, tags: {unaligned: true}, effects: {gather: {lanes: members}}}
  shfl.sync.{mode:shuffles}.b32:
    like: across
    operands: [D, A, B, C, Members, P]
    optional: 1
    modifiers: {paired: false}
    with:
      first: lane & c >> 8 & 31
      last: first | c & ~(c >> 8) & 31
      named: >
        lane - (b & 31) if mode == 'up' else lane + (b & 31) if mode == 'down'
        else lane ^ b & 31 if mode == 'bfly' else first | b & ~(c >> 8) & 31
      exists: named >= last if mode == 'up' else named <= last
      source: named if exists else lane
      is_defined: members >> source & at_lane(is_on, source) & 1
    formula: d = at_lane(a, source) if is_defined else 0x7fc05a5a; p = exists
  reducing: {like: across, operands: [D, A, Members], for: {n: 32}, with: {counts: "members >> n & at_lane(is_on, n) & 1"}}
  voting:   {like: reducing, with: {vote: "at_lane(a, n) & 1 ^ A.negated"}}
  vote.sync.ballot.b32: {like: voting, formula: "d = sum((counts & vote) << n, over=n)"}
  vote.sync.any.pred:   {like: voting, formula: "d = max(counts & vote, over=n)"}
  vote.sync.all.pred:   {like: voting, formula: "d = 1 - max(counts & ~vote, over=n)"}
  vote.sync.uni.pred:   {like: voting, formula: "d = 1 - (max(counts & vote, over=n) & max(counts & ~vote, over=n))"}
  match.any.sync.b{size}:
    {like: reducing, formula: "d = sum((counts & (at_lane(a, n) == a)) << n, over=n)", values: {a: {type: "u{{ size }}"}}}
  match.all.sync.b{size}:
    like: match.any.sync.b{size}
    operands: [D, A, Members, P]
    optional: 1
    modifiers: {paired: false}
    formula: same = 1 - max(counts & (at_lane(a, n) != a), over=n); d = same * sum(counts << n, over=n); p = same
  redux.sync.{how:joined}.b32:
    like: reducing
    for: {n: 32, bit: 32}
    with: {is_set: "at_lane(a, n) >> bit & 1"}
    formula: >
      ones = sum(counts & is_set, over=n); zeros = sum(counts & ~is_set, over=n);
      d = sum((zeros == 0 if how == 'and' else ones != 0 if how == 'or' else ones & 1) << bit, over=bit)
  redux.sync.add.{type:integers}: {like: reducing, formula: "d = sum(counts * at_lane(a, n), over=n)"}
  redux.sync.min.{type:integers}:
    {like: reducing, formula: "d = min(at_lane(a, n) if counts else a, over=n)", values: {a: {type: "{{ type }}"}}}
  redux.sync.max.{type:integers}:
    {like: "redux.sync.min.{type:integers}", formula: "d = max(at_lane(a, n) if counts else a, over=n)"}
  activemask.b32: {operands: [D], for: {n: 32}, type: u32, formula: "d = sum(at_lane(is_on, n) << n, over=n)"}
  elect.sync:   # The manual leaves open which lane that is. An H100 takes the lowest.
    like: reducing
    operands: [D, Members, P]
    modifiers: {paired: false}
    formula: leader = min(n if counts else 32, over=n); d = leader; p = lane == leader

  # Barriers (9.7.13.1, 9.7.13.2)
  bar.warp.sync: {like: masked, operands: [Members], tags: {barrier: true}, effects: {meet: {lanes: members}}}
  bar.sync:
    operands: [Number, Threads]
    optional: 1
    modifiers: {scope: cta}
    when: scope == 'cta'
    tags: {barrier: true, releases: true}
    type: u32
    effects: {gather: {lanes: -1}, barrier: {number: number, threads: threads, arrives: true, waits: true}}
    expects: [{that: number < 16 and threads % 32 == 0, message: it needs a barrier below 16 and whole warps}]
  bar.arrive: {like: bar.sync, effects: {barrier: {waits: false}}}
  bar.red.{how:tallies}.{kind:tallied}:
    like: bar.sync
    operands: [D, Number, Threads, C]
    optional: 0
    effects: {barrier: {votes: "c & 1 ^ C.negated ^ (how == 'and')"}}
    formula: d = barrier if how == 'popc' else (barrier == 0) == (how == 'and')
  bar.red.{how:tallies}.{kind:tallied} all: {like: "bar.red.{how:tallies}.{kind:tallied}", operands: [D, Number, C], with: {threads: 0}}
  barrier.sync.aligned:   {like: bar.sync}
  barrier.arrive.aligned: {like: bar.arrive}
  barrier.sync:           {like: bar.sync, tags: {unaligned: true}}
  barrier.arrive:         {like: bar.arrive, tags: {unaligned: true}}
  barrier.red.{how:tallies}.{kind:tallied}:             {like: "bar.red.{how:tallies}.{kind:tallied}"}
  barrier.red.{how:tallies}.{kind:tallied} all:         {like: "bar.red.{how:tallies}.{kind:tallied} all"}
  barrier.red.{how:tallies}.aligned.{kind:tallied}:     {like: "bar.red.{how:tallies}.{kind:tallied}"}
  barrier.red.{how:tallies}.aligned.{kind:tallied} all: {like: "bar.red.{how:tallies}.{kind:tallied} all"}
