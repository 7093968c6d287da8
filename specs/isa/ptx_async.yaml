# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: |
  PTX's asynchronous copies, barriers in shared memory, clusters and wgmma. ptxas refuses those that a chip lacks.
  The numbers in comments are sections of the PTX ISA manual, 9.1.

advice:
  proxy: fence.proxy.async
  phase: mbarrier.try_wait
  init: mbarrier.init
  inval: mbarrier.inval
  inits: fence.mbarrier_init
  registers: wgmma.fence
  start: griddepcontrol.wait

queues:
  copy:  {what: cp.async, commit: cp.async.commit_group, fix_up: cp.async.wait_group}
  bulk:  {what: bulk copy, commit: cp.async.bulk.commit_group, fix_up: cp.async.bulk.wait_group}
  wgmma: {what: wgmma, commit: wgmma.commit_group, fix_up: wgmma.wait_group}

tables:
  tries: [try_wait, test_wait]
  arrivals: [arrive, arrive_drop]

instructions:
  # Copies by each thread (9.7.9.25.3). A third operand gives the bytes that exist, or says that none does.
  cp.async:
    operands: [To, From, Size, Given, Policy]
    optional: 2
    modifiers: {space: "", space2: "", hint: "", hint2: "", policy: ""}
    let: {is_whole: "Given.text == 'nothing' or policy and Policy.text == 'nothing'"}
    tags: {memory: true}
    effects: {issue: {queue: ('copy')}}
    for: {n: Size.constant}
    type: u8
    with:
      present: size if is_whole else size * (given & 1 == Given.negated) if Given.file == 'pred' else given
      source: address + From.displacement
      place: to + To.displacement & 0xffffffff
    formula: s = g
    values:
      size: &word {type: u32}
      given: *word
      to: *word
      address: {at: From, type: u64}
      g: {memory: global, address: source + n, valid: n < present}
      s: {memory: lds, address: place + n}
    expects:
      - {that: place % size == 0 and (source % size == 0 or not present), message: its addresses must be multiples of its size}
      - {that: present <= size, message: it is given more bytes than it copies}
  cp.async.commit_group: {operands: [], effects: {commit: {queue: ('copy')}}}
  cp.async.wait_group:   {operands: [N], effects: {wait: {queue: ('copy'), leave: N.constant}}}
  cp.async.wait_all:     {like: cp.async.commit_group, effects: {wait: {queue: ('copy'), leave: 0}}}

  # Barriers in shared memory (9.7.13.15). A phase is over when all have arrived, and all bytes have come.
  mbarrier:
    like: ordered
    modifiers: {space: "", scope: cta}
    tags: {barrier: true, coherent: false}
    type: u32
    with: {place: at + At.displacement & 0xffffff}
  mbarrier.init.b64:   # What it stores is opaque.
    like: mbarrier
    operands: [At, Count]
    effects: {init: {at: place, count: count}}
    formula: s = 0x5a5a5a5a5a5a5a5a
    values: {s: {type: u64, memory: lds, address: place}}
  mbarrier.inval.b64: {like: mbarrier, operands: [At], effects: {inval: {at: place}}}
  mbarrier.expect_tx.b64:
    {like: mbarrier, operands: [At, Size], effects: {arrive: {at: place, member: (at >> 24) - 1, count: 0, bytes: size}}}
  mbarrier.complete_tx.b64: {like: mbarrier.expect_tx.b64, effects: {arrive: {bytes: -size}}}
  mbarrier.{how:arrivals}.b64:
    like: mbarrier
    operands: [State, At, Count]
    optional: 1
    modifiers: {order: release}
    effects:
      arrive: {at: place, member: (at >> 24) - 1, count: count if Count.text != 'nothing' else 1, drops: how != 'arrive'}
    formula: state = arrive
    values: {state: {type: u64}}
  mbarrier.{how:arrivals}.expect_tx.b64:
    {like: "mbarrier.{how:arrivals}.b64", operands: [State, At, Size], effects: {arrive: {count: 1, bytes: size}}}
  mbarrier.{how:arrivals}.noComplete.b64: {like: "mbarrier.{how:arrivals}.b64"}
  cp.async.mbarrier.arrive.noinc.b64:
    {like: mbarrier, operands: [At], effects: {arrive: {at: place, count: 1, queue: ('copy')}}}
  cp.async.mbarrier.arrive.b64: {like: cp.async.mbarrier.arrive.noinc.b64, effects: {arrive: {count: 0}}}
  mbarrier.{how:tries}.b64:
    like: mbarrier
    operands: [D, At, Phase, Time]
    optional: 1
    modifiers: {order: acquire}
    effects: {test: {at: place, parity: phase}}
    formula: d = test
  mbarrier.{how:tries}.parity.b64: {like: "mbarrier.{how:tries}.b64"}
  fence.mbarrier_init: {like: fence, effects: {fence: {only_barriers: true}}}   # 9.7.13.4

  # Clusters (9.7.9.23, 9.7.13.3)
  mapa.u{size}:
    operands: [D, A, Member]
    modifiers: {space: ""}
    type: u{{ size }}
    formula: d = a + A.displacement & ~0xff000000 | member + 1 << 24
    values: {member: *word}
  barrier.arrive cluster:
    like: ordered
    operands: []
    modifiers: {order: release}
    when: scope == 'cluster'
    tags: {barrier: true, coherent: false}
    effects: {gather: {lanes: -1}, barrier: {cluster: true, arrives: true}}
  barrier.arrive.aligned cluster: {like: barrier.arrive cluster}
  barrier.wait:         {like: barrier.arrive cluster, effects: {barrier: {arrives: false, waits: true}}}
  barrier.wait.aligned: {like: barrier.wait}
  st.async.{type:moved}:   # 9.7.9.12
    like: st.{type:moved} shared
    operands: [At, V, Barrier]
    modifiers: {completion: ""}
    effects:
      complete: {at: signal + Barrier.displacement & 0xffffff, member: (signal >> 24) - 1, bytes: size * count}
    values: {signal: {at: Barrier, type: u32}}

  # Bulk copies (9.7.9.25.4). They are in the asynchronous proxy (9.7.9.25.2). Here a lane is a byte.
  fence.proxy.async:
    operands: []
    modifiers: {space: ""}
    effects: {fence_proxy: {lds: space != 'global', global: "spaces[space] == 0"}}
  cp.async.bulk.commit_group:    {operands: [], effects: {commit: {queue: ('bulk')}}}
  cp.async.bulk.wait_group:      {operands: [N], effects: {wait: {queue: ('bulk'), leave: N.constant}}}
  cp.async.bulk.wait_group.read: {like: cp.async.bulk.wait_group, effects: {wait: {sources: true}}}
  bulk:
    modifiers: {space: "", space2: "", completion: "", multicast: "", policy: "", hint: ""}
    tags: {memory: true, async_proxy: true}
    all_lanes: true
    lanes: size
    type: u8
    with:
      size: given
      place: near + Shared.displacement & 0xffffff
      source: far + Global.displacement
      in_lds: place + lane
      in_global: source + lane
      exists: 1
    values:
      given: *word
      near: {at: Shared, type: u32}
      far: {at: Global, type: u64}
      g: {memory: global, address: in_global, valid: exists}
      s: {memory: lds, address: in_lds}
    expects:
      - {that: (place | source | size) % 16 == 0, message: its addresses and its size must be multiples of 16 bytes}
  fetching:   # With multicast, each member of its mask gets the bytes, and the signal, at the same place.
    when: spaces[space] == 1 and space2 == 'global'
    optional: 2
    for: {n: "8 if multicast else 1"}
    with:
      whose: n if multicast else (near >> 24) - 1
      is_sent: mask >> n & 1 if multicast else true
    effects:
      complete:
        {at: signal + Barrier.displacement & 0xffffff, member: "n if multicast else (signal >> 24) - 1", bytes: size, when: is_sent}
    formula: s = g
    assumes: [{that: not multicast or mask < 256, message: a multicast to a ninth member is not modelled}]
    values: {mask: {type: u16}, signal: {at: Barrier, type: u32}, s: {member: whose, valid: is_sent}}
  storing:
    {when: space == 'global', optional: 1, effects: {issue: {queue: ('bulk')}}, formula: g = s}
  cp.async.bulk:       {like: [bulk, fetching], operands: [Shared, Global, Given, Barrier, Mask, Policy]}
  cp.async.bulk store: {like: [bulk, storing], operands: [Global, Shared, Given, Policy]}
  cp.async.bulk across:
    like: cp.async.bulk
    when: spaces[space] == spaces[space2] == 1
    with: {source: far + Global.displacement & 0xffffff}
    values: {far: {type: u32}, g: {memory: lds}}
  cp.reduce.async.bulk.{op:atomics}.{type:added}:
    like: [cp.async.bulk store, combining]
    when: space == 'global' and type not in pairs
    tags: {atomic: true, coherent: true}
    lanes: size // bytes[type]
    type: "{{ added[type] }}"
    with: {in_lds: "place + lane * bytes[type]", in_global: "source + lane * bytes[type]", m: g, v: s}
    formula: g = new
  cp.async.bulk.prefetch.L2: {operands: [At, Size, Policy], optional: 1, modifiers: {space: "", policy: ""}}

  # Tensor copies (9.7.9.25.5, 5.5). What lies outside the bounds is read as zeros, and is not stored.
  tensor:
    like: bulk
    effects: {tensor_map: {at: far + Global.displacement}}
    with:
      t: tensor_map
      row_bytes: t.box[0] * t.bytes
      size: row_bytes * t.box[1] * t.box[2] * t.box[3] * t.box[4]
      row: lane // row_bytes
      byte: c0 * t.bytes + lane % row_bytes
      i1: c1 + row % t.box[1] if rank > 1 else 0
      i2: c2 + row // t.box[1] % t.box[2] if rank > 2 else 0
      i3: c3 + row // (t.box[1] * t.box[2]) % t.box[3] if rank > 3 else 0
      i4: c4 + row // (t.box[1] * t.box[2] * t.box[3]) if rank > 4 else 0
      width: t.bounds[0] * t.bytes
      exists: ult(byte, width) & ult(i1, t.bounds[1]) & ult(i2, t.bounds[2]) & ult(i3, t.bounds[3]) & ult(i4, t.bounds[4])
      source: t.address + c0 * t.bytes
      in_global: t.address + byte + (i1 * t.strides[1] + (i2 * t.strides[2] + i3 * t.strides[3] + i4 * t.strides[4]))
      in_lds: place + lane ^ (place + lane >> 7 & max(t.swizzle // 16 - 1, 0)) << 4
    values:
      c0: {at: Corner, type: s32}
      c1: {at: Corner, type: s32, slot: "min(1, rank - 1)"}
      c2: {at: Corner, type: s32, slot: "min(2, rank - 1)"}
      c3: {at: Corner, type: s32, slot: "min(3, rank - 1)"}
      c4: {at: Corner, type: s32, slot: "min(4, rank - 1)"}
    expects:
      - {that: place % 128 == 0, message: its address in shared memory must be a multiple of 128 bytes}
      # An H100 faults where either of these two is broken.
      - {that: source % 16 == 0, message: its first coordinate must be a multiple of 16 bytes}
      - {that: space != 'global' or c0 | c1 | c2 | c3 | c4 >= 0, message: a store's coordinates cannot be negative}
      - {that: t.rank == rank, message: its tensor map has another number of indices}
    assumes:
      - {that: t.swizzle == 0 or t.swizzle == row_bytes, message: a box whose rows are shorter than its swizzle is not modelled}
  cp.async.bulk.tensor.{rank}d:
    {like: [tensor, fetching], operands: [Shared, Global, Corner, Barrier, Mask, Policy]}
  cp.async.bulk.tensor.{rank}d store:   # An H100 stores whole units of 16 bytes, even past the end of a row.
    like: [tensor, storing]
    operands: [Global, Corner, Shared, Policy]
    with: {width: "ceil_div(t.bounds[0] * t.bytes, 16) * 16"}
  cp.async.bulk.prefetch.tensor.{rank}d.L2:
    {operands: [Map, Corner, Policy], optional: 1, modifiers: {space: "", policy: "", hint: ""}}
  prefetch.tensormap: {like: prefetch.L1}

  # wgmma (9.7.15). Each warp of four has 16 rows of D. It holds its registers until a wait (9.7.15.7).
  wgmma.fence.sync.aligned:        {operands: [], effects: {fence_registers: {queue: ('wgmma')}}}
  wgmma.commit_group.sync.aligned: {operands: [], effects: {commit: {queue: ('wgmma')}}}
  wgmma.wait_group.sync.aligned:   {operands: [N], effects: {wait: {queue: ('wgmma'), leave: N.constant, threads: 128}}}
  wgmma:
    tags: {matrix: true, async_proxy: true, held: true}
    let: {size: "bytes[type_a]", run: "4 // bytes[type_a]"}
    effects: {gather: {threads: 128}, issue: {queue: ('wgmma')}}
    all_lanes: true
    descriptors: {of_b: {layout: wgmma_descriptor, at: [B]}}
    for: {i: 16, j: N, k: K}
    with:   # The canonical layouts of 9.7.15.5.1.2, in which a swizzle then XORs bits 4 to 6 with bits 7 to 9.
      span_b: max(of_b.swizzle, 16)
      to_b: >
        of_b.address + (
        (j * size % span_b + j * size // span_b * (of_b.leading_offset if of_b.swizzle else of_b.stride_offset))
        + (k % 8 * span_b + k // 8 * (of_b.stride_offset if of_b.swizzle else of_b.leading_offset))
        if TransposeB.constant else
        (j % 8 * span_b + j // 8 * of_b.stride_offset) + (k * size % span_b + k * size // span_b * of_b.leading_offset))
      sign: (SignA.constant or 1) * (SignB.constant or 1)
    formula: d = sign * sum(a * b, over=k) + (old if adds else 0)
    values:
      adds: {type: pred, lane: 0}
      b: {type: "{{ type_b }}", memory: lds, address: to_b ^ (to_b >> 7 & span_b // 16 - 1) << 4, serves: 4}
      d: &sums {at: D, type: "{{ type_d }}", lane: i % 8 * 4 + j % 8 // 2, slot: j // 8 * 4 + i // 8 * 2 + j % 2}
      old: *sums
    assumes: [{that: of_b.base_offset == 0, message: a descriptor's base offset is not modelled}]
  wgmma.mma_async.sync.aligned.m64n{N}k{K}.{type_d:sums}.{type_a:factors}.{type_b:factors}:
    like: wgmma
    operands: [D, A, B, Adds, SignA, SignB, TransposeA, TransposeB]
    optional: 4
    when: not A.listed and A.is_register and B.is_register
    descriptors: {of_a: {layout: wgmma_descriptor, at: [A]}}
    with:
      row: wave % 4 * 16 + i
      span_a: max(of_a.swizzle, 16)
      to_a: >
        of_a.address + (
        (row * size % span_a + row * size // span_a * (of_a.leading_offset if of_a.swizzle else of_a.stride_offset))
        + (k % 8 * span_a + k // 8 * (of_a.stride_offset if of_a.swizzle else of_a.leading_offset))
        if TransposeA.constant else
        (row % 8 * span_a + row // 8 * of_a.stride_offset) + (k * size % span_a + k * size // span_a * of_a.leading_offset))
    values: {a: {type: "{{ type_a }}", memory: lds, address: to_a ^ (to_a >> 7 & span_a // 16 - 1) << 4}}
    assumes: [{that: of_a.base_offset == 0 and of_b.base_offset == 0, message: a descriptor's base offset is not modelled}]
  wgmma.mma_async.sync.aligned.m64n{N}k{K}.{type_d:sums}.{type_a:factors}.{type_b:factors} from registers:
    like: wgmma
    operands: [D, A, B, Adds, SignA, SignB, TransposeB]
    optional: 3
    when: A.listed and B.is_register
    values:
      a: {type: "{{ type_a }}", lane: i % 8 * 4 + k // run % 4, slot: (k // (4 * run) * 2 + i // 8) * run + k % run}

  # 9.7.19.5 and 9.7.13.13
  setmaxnreg.dec.sync.aligned.u32:
    {operands: [Count], effects: {gather: {threads: 128}, registers: {count: Count.constant}}}
  setmaxnreg.inc.sync.aligned.u32: {like: setmaxnreg.dec.sync.aligned.u32, effects: {registers: {grows: true}}}
  griddepcontrol.wait: {operands: [], effects: {start: {waits: true}}}
  griddepcontrol.launch_dependents: {operands: []}
