# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: AMD's accesses to global memory and LDS. amd_counters.yaml has the queues that they join.

tables:
  # What lies in memory, how many of them, and which half of the register takes it, if only one.
  widths:
    {dword: [u32, 1], dwordx2: [u32, 2], dwordx3: [u32, 3], dwordx4: [u32, 4], dwordx8: [u32, 8], dwordx16: [u32, 16],
     b32: [u32, 1], b64: [u32, 2], b96: [u32, 3], b128: [u32, 4], b256: [u32, 8], b512: [u32, 16],
     byte: [u8, 1], ubyte: [u8, 1], sbyte: [i8, 1], short: [u16, 1], ushort: [u16, 1], sshort: [i16, 1],
     b8: [u8, 1], u8: [u8, 1], i8: [i8, 1], b16: [u16, 1], u16: [u16, 1], i16: [i16, 1],
     ubyte_d16: [u8, 1, 0], sbyte_d16: [i8, 1, 0], short_d16: [u16, 1, 0],
     ubyte_d16_hi: [u8, 1, 1], sbyte_d16_hi: [i8, 1, 1], short_d16_hi: [u16, 1, 1], byte_d16_hi: [u8, 1, 1],
     u8_d16: [u8, 1, 0], i8_d16: [i8, 1, 0], u16_d16: [u16, 1, 0],
     u8_d16_hi: [u8, 1, 1], i8_d16_hi: [i8, 1, 1], u16_d16_hi: [u16, 1, 1], b8_d16_hi: [u8, 1, 1], b16_d16_hi: [u16, 1, 1],
     d16_u8: [u8, 1, 0], d16_i8: [i8, 1, 0], d16_b16: [u16, 1, 0],
     d16_hi_u8: [u8, 1, 1], d16_hi_i8: [i8, 1, 1], d16_hi_b16: [u16, 1, 1], d16_hi_b8: [u8, 1, 1]}
  lds_loads: [read, load]
  lds_stores: [write, store]
  lds_pairs: {read2: 1, read2st64: 64, load_2addr: 1, load_2addr_stride64: 64}   # the unit of their offsets, in accesses
  lds_pair_stores: {write2: 1, write2st64: 64, store_2addr: 1, store_2addr_stride64: 64}
  # What an atomic does, and to which type: as gfx9 and gfx10 spell them, and then as later chips do.
  atomics:
    {swap: [swap, u32], cmpswap: [cmpswap, u32], add: [add, u32], sub: [sub, u32], inc: [inc, u32], dec: [dec, u32],
     smin: [min, i32], umin: [min, u32], smax: [max, i32], umax: [max, u32], and: [and, u32], or: [or, u32], xor: [xor, u32],
     swap_x2: [swap, u64], cmpswap_x2: [cmpswap, u64], add_x2: [add, u64], sub_x2: [sub, u64], inc_x2: [inc, u64], dec_x2: [dec, u64],
     smin_x2: [min, i64], umin_x2: [min, u64], smax_x2: [max, i64], umax_x2: [max, u64], and_x2: [and, u64], or_x2: [or, u64], xor_x2: [xor, u64],
     fcmpswap: [cmpswap, f32], fmin: [min, f32], fmax: [max, f32], fcmpswap_x2: [cmpswap, f64], fmin_x2: [min, f64], fmax_x2: [max, f64],
     csub: [sub_clamp, u32],
     swap_b32: [swap, u32], cmpswap_b32: [cmpswap, u32], add_u32: [add, u32], sub_u32: [sub, u32], inc_u32: [inc, u32], dec_u32: [dec, u32],
     swap_b64: [swap, u64], cmpswap_b64: [cmpswap, u64], add_u64: [add, u64], sub_u64: [sub, u64], inc_u64: [inc, u64], dec_u64: [dec, u64],
     min_i32: [min, i32], min_u32: [min, u32], max_i32: [max, i32], max_u32: [max, u32], and_b32: [and, u32], or_b32: [or, u32], xor_b32: [xor, u32],
     min_i64: [min, i64], min_u64: [min, u64], max_i64: [max, i64], max_u64: [max, u64], and_b64: [and, u64], or_b64: [or, u64], xor_b64: [xor, u64],
     add_f32: [add, f32], min_f32: [min, f32], max_f32: [max, f32], min_num_f32: [min, f32], max_num_f32: [max, f32], cmpswap_f32: [cmpswap, f32],
     add_f64: [add, f64], min_f64: [min, f64], max_f64: [max, f64], min_num_f64: [min, f64], max_num_f64: [max, f64],
     pk_add_f16: [add, f16], pk_add_bf16: [add, bf16], csub_u32: [sub_clamp, u32], sub_clamp_u32: [sub_clamp, u32], cond_sub_u32: [cond_sub, u32]}
  lds_atomics:
    {add: add, pk_add: add, sub: sub, rsub: rsub, inc: inc, dec: dec, min: min, max: max, min_num: min, max_num: max,
     and: and, or: or, xor: xor, wrxchg: swap, storexchg: swap, sub_clamp: sub_clamp, cond_sub: cond_sub}
  lds_atomics_of_two: {cmpst: cmpst, cmpstore: cmpswap, mskor: mskor, wrap: wrap}
  device_scopes: [SCOPE_DEV, SCOPE_SYS]
  offset_type: u32   # of a VGPR that is added to a scalar base

  # A row sets these for the hazards.
  stores: false
  has_scalar_offset: false

# The lanes of LDS that are served together. A chip's `count` says that this holds for it.
banks:
  bytes: 4
  phase: >
    lane // 32 * 4 + (lane // 4 % 4 ^ lane // 16 % 2) if size > 8 and not writes and target.generation != 12
    else lane // (8 if size > 8 else 128 // max(size, 4))
  count: 32 if 10 <= target.generation <= 12 else 0

instructions:
  # In memory, m lies at `start`. A load's D, or a store's Data, has the same in registers.
  access:
    let:
      element: widths[width][0]
      count: widths[width][1]
      size: count * bytes[element]
      is_half: len(widths[width]) == 3
      part: widths[width][2] if is_half else 0
    type: u32
    for: {n: count}
    formula: d = m
    values:
      m: {memory: global, type: "{{ element }}", address: "start + bytes[element] * n"}
      d: {type: "{{ 'u16' if is_half else 'u32' }}", slot: n + part, clears: is_half and has('sram_ecc')}
      data: {type: "{{ element }}", slot: "n + part * 2 // bytes[element]"}

  s_load_{width:widths}:
    like: access
    operands: [D, Base, SOffset]
    optional: 1
    modifiers: {offset: 0, scale_offset: false, glc: false, dlc: false, th: "", scope: "", nv: false}
    tags: {smem: true}
    joins: {queue: "{{ 'scalar' if has('split_waits') else 'lds' }}", ordered: false}
    all_lanes: true
    with: {start: base + soffset * (size if scale_offset else 1) + offset}
    values: {base: {type: u64}, soffset: {type: "{{ 'u32' if SOffset.file else 'i32' }}"}}

  # Global: a 64-bit address, or a scalar base and a 32-bit offset.
  vmem:
    like: access
    modifiers: &cache {offset: 0, glc: false, slc: false, dlc: false, scc: false, sc0: false, sc1: false, nt: false, th: "", scope: "", nv: false}
    tags:
      memory: true
      vmem: true
      store: stores
      wide_store: stores and size > 8
      coherent: >
        true if stores and not has('split_l2')
        else scope in device_scopes if target.generation >= 12
        else sc1 if has('split_l2')
        else glc and (dlc or target.generation != 10)
    joins: {queue: "{{ 'store' if stores and target.generation > 9 else 'load' }}"}
  global:
    like: vmem
    modifiers: {scale_offset: false}
    with: {start: base + address * (size if scale_offset else 1) + offset}
    values: {base: {type: u64}, address: {type: "{{ 'u64' if Base.file in ['off', none] else offset_type }}"}}
  global_load_{width:widths}:  {like: global, operands: [D, Address, Base]}
  global_store_{width:widths}: {like: global, operands: [Address, Data, Base], let: {stores: true}, formula: m = data}
  global_load_monitor_{width:widths}: {like: "global_load_{width:widths}"}
  by_lane: {like: vmem, with: {start: base + offset + 4 * lane}, values: {base: {type: u64}}}
  global_load_addtid_{width:widths}:  {like: by_lane, operands: [D, Base]}
  global_store_addtid_{width:widths}: {like: by_lane, operands: [Data, Base], let: {stores: true}, formula: m = data}
  global_load_{width:widths}_addtid:  {like: "global_load_addtid_{width:widths}"}
  global_store_{width:widths}_addtid: {like: "global_store_addtid_{width:widths}"}

  # Scratch: an offset into the lane's own memory, from a VGPR, an SGPR, both or neither.
  scratch:
    with: {start: base + address * (size if scale_offset else 1) + offset & 0xffffffff}
    values: {m: {memory: scratch}, base: {type: u32}, address: {type: u32}}
  scratch_load_{width:widths}:  {like: ["global_load_{width:widths}", scratch]}
  scratch_store_{width:widths}: {like: ["global_store_{width:widths}", scratch]}

  # Flat addresses are taken as global ones. Only gfx1250 can give them a base.
  flat: {optional: 1, joins: {ordered: target.generation > 9, lds: {queue: lds, ordered: target.generation > 9}}}
  flat_load_{width:widths}:  {like: ["global_load_{width:widths}", flat]}
  flat_load_monitor_{width:widths}: {like: "flat_load_{width:widths}"}
  flat_store_{width:widths}: {like: ["global_store_{width:widths}", flat]}

  # Buffers. Each dword past num_records reads as 0, and is not written. The rules follow AMD's
  # rocjitsu emulator: shared/addr_calc_buffer.h, and for gfx1250 cdna5/addr_calc.cpp.
  buffer:
    like: vmem
    modifiers: {offen: false, idxen: false}
    let: {has_scalar_offset: "SOffset.file not in [none, 'null']"}
    descriptors: {r: {layout: buffer_resource, at: [Resource]}}
    with:
      within: (address if offen else 0) + offset & 0xffffffff
      stride: r.stride * [1, 4, 8, 32][r.stride_scale] if target.generation == 125 else r.stride
      skipped: record * stride if idxen else 0
      start: r.base_address + soffset + skipped + within
      adds_lane: r.add_tid_enable if target.generation < 125 else 0
      is_linear: not (r.swizzle_enable or adds_lane)
      # What oob_select holds the offset to. From gfx10 to gfx12, 0 and 1 hold the index to num_records,
      # and 2 asks only that num_records is not 0. gfx9 checks the index if it has one, and a stride.
      by_stride: 0 if target.generation == 9 else r.oob_select == (target.generation == 125)
      by_bytes: is_linear and (not (idxen and stride) if target.generation == 9 else r.oob_select == 3 if target.generation < 125 else 1)
      checked_index: (record if target.generation == 9 else record * (r.oob_select != 2)) if idxen else 0
      end: within + bytes[element] * (n + 1)
      fits_stride: end - bytes[element] < stride if target.generation == 10 else end + soffset * (target.generation == 125) <= stride
      # The bytes from the end of this dword to num_records: before SOffset is added, and after.
      room: r.num_records - (end + skipped if target.generation == 125 else end)
      left: room - soffset
    values:
      m: {valid: (room >= 0 if by_bytes else checked_index < r.num_records) and (fits_stride if by_stride else 1)}
      record: {at: Address}
      address: {slot: 1 if idxen and offen else 0}
    expects:
      # With add_tid_enable, gfx9 takes these bits as part of the stride. From gfx11, the format has six bits.
      - that: >
          r.data_format != 'invalid' or adds_lane if target.generation == 9
          else r.format & (127 if target.generation == 10 else 63) if target.generation < 125 else 1
        message: the format in word 3 of this buffer resource is 0, which is invalid, so loads give 0 and stores are dropped
      # gfx1030 alone may take a stride of 0 as asking for a check in bytes.
      - that: not (is_linear and by_stride and not stride)
        message: >
          oob_select in word 3 of this buffer resource holds the offset to the stride, which is 0, so every access
          may be out of range; for a raw buffer, set it to {{ 0 if target.generation == 125 else 3 }}
      # rocjitsu counts SOffset, except on gfx908. LLVM's documents leave it out.
      - that: 1 if 'range_omits_soffset' in target else not (by_bytes and room >= 0 and left < 0)
        message: >
          only its scalar offset takes this access past num_records, and sources disagree on whether the range
          check counts that; add it to the vector offset, or to the resource's base instead
      # rocjitsu drops that dword, as seen on the chip, and says that AMD's manual keeps it.
      - that: not (by_bytes and left >= 0 and left < bytes[element] and n < count - 1) if target.generation == 125 and not idxen else 1
        message: >
          this access lies across num_records, and sources disagree on whether {{ target.name }} keeps its last dword
          in range; use narrower accesses at the edge
    assumes: [{that: is_linear, message: a buffer with swizzle_enable or add_tid_enable is not modelled}]
  buffer_load_{width:widths}:  {like: buffer, operands: [D, Address, Resource, SOffset]}
  buffer_store_{width:widths}: {like: buffer, operands: [Data, Address, Resource, SOffset], let: {stores: true}, formula: m = data}

  # Straight into LDS, where each lane's data follows the last's.
  global_load_lds_{width:widths}:
    like: global
    operands: [Address, Base]
    implicit: {M0: m0}
    tags: {needs_m0: true}
    formula: l = m
    values: &after_m0 {l: {memory: lds, address: m0 + offset + (4 if count == 1 else 16) * lane + 4 * n}}
  buffer_load_{width:widths} lds:
    like: buffer
    operands: [Address, Resource, SOffset]
    modifiers: {lds: false}
    implicit: {M0: m0}
    tags: {needs_m0: true}
    formula: l = m
    values: *after_m0
  global_load_async_to_lds_{width:widths}:
    like: global
    operands: [Local, Address, Base]
    joins: {queue: async, index: ('load')}
    formula: l = m
    values: {l: {memory: lds, type: "{{ element }}", address: local + offset + 4 * n}}
  global_store_async_from_lds_{width:widths}:
    like: global_load_async_to_lds_{width:widths}
    operands: [Address, Local, Base]
    let: {stores: true}
    joins: {index: ('store')}
    formula: m = l

  # Caches hold no data here. The tags say what orders workgroups, as in LLVM's memory model at agent scope.
  cache:
    like: control
    operands: [Flag]   # with no operand before it, the first flag reads as one
    optional: 1
    modifiers: *cache
    let: {is_wide: "sc1 or Flag.text == 'sc1' or scope in device_scopes"}
  buffer_gl0_inv:     {like: cache}
  buffer_gl1_inv:     {like: cache, tags: {invalidates: true}}
  buffer_wbinvl1:     {like: buffer_gl1_inv}
  buffer_wbinvl1_vol: {like: buffer_gl1_inv}
  buffer_invl2:       {like: cache}   # it leaves the nearer cache as it is
  buffer_inv:         {like: cache, tags: {invalidates: is_wide}}
  global_inv:         {like: buffer_inv, joins: {queue: load}}
  buffer_wbl2:        {like: cache, let: {stores: true}, tags: {writes_back: is_wide or not has('split_l2')}, joins: {queue: load}}
  global_wb:          {like: buffer_wbl2, tags: {writes_back: is_wide}, joins: {queue: store}}
  global_wbinv:       {like: global_wb, tags: {invalidates: is_wide}}
  global_prefetch_b8: {like: control, operands: [Address, Base], modifiers: *cache, reads: [Address, Base]}
  flat_prefetch_b8:   {like: global_prefetch_b8, optional: 1}

  # LDS
  lds:
    tags: &in_lds {memory: true, lds: true, coherent: true}
    modifiers: {offset: 0, offset0: 0, offset1: 0}
    joins: {queue: lds}
  ds_{load:lds_loads}_{width:widths}:
    like: access
    operands: [D, Address]
    tags: *in_lds
    modifiers: {offset: 0}
    joins: {queue: lds}
    with: {start: address + offset & 0xffffffff}
    values: {m: {memory: lds}}
  ds_{store:lds_stores}_{width:widths}: {like: "ds_{load:lds_loads}_{width:widths}", operands: [Address, Data], formula: m = data}
  ds_{pair:lds_pairs}_{width:widths}:
    like: ds_{load:lds_loads}_{width:widths}
    modifiers: {offset0: 0, offset1: 0}
    let: {unit: "size * lds_pairs[pair]"}
    for: {h: 2, n: count}
    with: {start: address + unit * (offset1 if h else offset0) & 0xffffffff}
    values: {d: {slot: count * h + n}}
  ds_{pair:lds_pair_stores}_{width:widths}:
    like: ds_{pair:lds_pairs}_{width:widths}
    operands: [Address, Data, More]
    let: {unit: "size * lds_pair_stores[pair]"}
    formula: m = more if h else data
    values: {more: {slot: n}}
  ds_{load:lds_loads}_addtid_{width:widths}:
    like: ds_{load:lds_loads}_{width:widths}
    operands: [D]
    implicit: {M0: m0}
    tags: {needs_m0: true}
    with: {start: (m0 & 0xffff) + offset + 4 * lane}
  ds_{store:lds_stores}_addtid_{width:widths}: {like: "ds_{load:lds_loads}_addtid_{width:widths}", operands: [Data], formula: m = data}

  # Atomics. D takes what was in memory. Those of 16-bit floats work on two.
  atomic:
    let: {count: "2 if bits[element] == 16 else 1", is_half: false, part: 0}
    tags: {atomic: true, coherent: true}
    with:
      is_less: ult(m, data) if element == 'u64' else m < data
      new: >
        m + data if op == 'add' else m - data if op == 'sub' else data - m if op == 'rsub'
        else m & data if op == 'and' else m | data if op == 'or' else m ^ data if op == 'xor'
        else (m if is_less else data) if op == 'min' and element == 'u64' else min(m, data) if op == 'min'
        else (data if is_less else m) if op == 'max' and element == 'u64' else max(m, data) if op == 'max'
        else (m + 1 if is_less else 0) if op == 'inc'
        else (data if m == 0 or ult(data, m) else m - 1) if op == 'dec'
        else (0 if is_less else m - data) if op == 'sub_clamp'
        else (m if is_less else m - data) if op == 'cond_sub'
        else (m + more if is_less else m - data) if op == 'wrap'
        else (data if m == more else m) if op == 'cmpswap'
        else (more if m == data else m) if op == 'cmpst'
        else m & ~data | more if op == 'mskor'
        else data
    formula: m = new
    values:
      d: {type: "{{ element }}"}
      more: {type: "{{ element }}", at: Data}
  # What a swap compares with follows its data. One that returns nothing counts as a store.
  vmem_atomic:
    like: atomic
    when: not (glc or sc0 or 'RETURN' in join(th))
    let: {element: "atomics[name][1]", op: "atomics[name][0]", stores: true}
    tags: {wide_store: op == 'cmpswap' and size == 8}
    values: {more: {slot: 1 if op == 'cmpswap' else 0}}
  returning: {when: glc or sc0 or 'RETURN' in join(th), let: {stores: false}, formula: &returns d = m; m = new}
  global_atomic_{name:atomics}:           {like: [global, vmem_atomic], operands: [Address, Data, Base]}
  global_atomic_{name:atomics} returning: {like: [global, vmem_atomic, returning], operands: [D, Address, Data, Base]}
  flat_atomic_{name:atomics}:             {like: ["global_atomic_{name:atomics}", flat]}
  flat_atomic_{name:atomics} returning:   {like: ["global_atomic_{name:atomics} returning", flat]}
  buffer_atomic_{name:atomics}:           {like: [buffer, vmem_atomic], operands: [Data, Address, Resource, SOffset]}
  buffer_atomic_{name:atomics} returning: {like: ["buffer_atomic_{name:atomics}", returning], values: {d: {at: Data}}}
  ds_{name:lds_atomics}_{kind}:
    like: ["ds_{load:lds_loads}_{width:widths}", atomic]
    operands: [Address, Data]
    let: {element: "'u32' if kind == 'b32' else 'u64' if kind == 'b64' else kind", op: "lds_atomics[name]"}
  ds_{name:lds_atomics}_rtn_{kind}: {like: "ds_{name:lds_atomics}_{kind}", operands: [D, Address, Data], formula: *returns}
  ds_{name:lds_atomics_of_two}_{kind}:
    like: ds_{name:lds_atomics}_{kind}
    operands: [Address, Data, More]
    let: {op: "lds_atomics_of_two[name]"}
    values: {more: {at: More}}
  ds_{name:lds_atomics_of_two}_rtn_{kind}: {like: "ds_{name:lds_atomics_of_two}_{kind}", operands: [D, Address, Data, More], formula: *returns}

  # Loads that transpose. A lane's nth element is number `column` of those at the address of the lane `source`.
  # The maps follow rocjitsu's shared/ds_transpose.h.
  transposing:
    implicit: {EXEC: exec}
    let: {element: ('u16'), count: 256 // target.lanes, is_half: false, part: 0}
    with: {column: lane & 7, source: (lane & 24) + lane // 32 * 4 + n, row: "at_lane(start, source)"}
    values:
      m: {address: "row + column * bits[element] // 8"}
      d: {type: "{{ element }}"}
      exec: {type: "u{{ target.lanes }}"}
    assumes: [{that: count_bits(exec) == target.lanes, message: a load that transposes is modelled only with every lane on}]
  of_8_bits: {let: {element: ('u8')}}
  of_4_bits:
    let: {element: ('u4'), count: 16, size: 8}
    with: {column: lane & 15, source: (lane & 32) + (lane & 16) // 2 + n // 8 * 16 + n % 8}
    formula: d = m >> 4 * (column & 1)
    values: {m: {type: u8}}
    caveat: the lanes of this load that transposes are known only from AMD's rocjitsu emulator
  of_6_bits:   # an element may lie across two bytes
    like: of_4_bits
    let: {element: ('u6'), size: 12}
    with: {source: (lane & 32) + (lane & 16) // 4 + n // 4 * 8 + n % 4}
    formula: d = (rest << 8 | m) >> column * 6 % 8
    values: {rest: {memory: lds, type: u8, address: row + (column * 6 + 5) // 8}}
  ds_load_tr16_b128:     {like: ["ds_{load:lds_loads}_{width:widths}", transposing]}
  ds_load_tr8_b64:       {like: [ds_load_tr16_b128, of_8_bits], with: {source: (lane & 16) + (lane & 8) // 2 + n // 4 * 8 + n % 4}}
  ds_load_tr6_b96:       {like: [ds_load_tr16_b128, of_6_bits]}
  ds_load_tr4_b64:       {like: [ds_load_tr16_b128, of_4_bits]}
  ds_read_b64_tr_b16:    {like: ds_load_tr16_b128, with: {column: lane & 3, source: (lane & 48) + lane // 4 % 4 + 4 * n}}
  ds_read_b64_tr_b8:     {like: ds_load_tr8_b64, let: {count: 8}, with: {source: (lane & 48) + lane // 8 % 2 + 2 * n}}
  ds_read_b96_tr_b6:     {like: ds_load_tr6_b96}
  ds_read_b64_tr_b4:     {like: ds_load_tr4_b64, with: {source: (lane & 48) + n}, caveat: null}   # as Triton uses it; rocjitsu differs
  global_load_tr16_b128: {like: ["global_load_{width:widths}", transposing]}
  global_load_tr8_b64:   {like: [global_load_tr16_b128, of_8_bits]}
  global_load_tr6_b96:   {like: [global_load_tr16_b128, of_6_bits], values: {rest: {memory: global}}}
  global_load_tr4_b64:   {like: [global_load_tr16_b128, of_4_bits]}
  global_load_tr_b128:   {like: global_load_tr16_b128}
  global_load_tr_b64:    {like: global_load_tr8_b64}

  # For a user's rows to be `like`: they say what is used, and not where it goes.
  ds_read_{width}:   {like: lds, operands: [D, Address], reads: [Address], writes: [D]}
  ds_read2_{width}:  {like: "ds_read_{width}"}
  ds_load_{width}:   {like: "ds_read_{width}"}
  ds_write_{width}:  {like: lds, operands: [Address, Data], reads: [Address, Data]}
  ds_write2_{width}: {like: lds, operands: [Address, Data, More], reads: [Address, Data, More]}
  ds_store_{width}:  {like: "ds_write_{width}"}

  # The Tensor Data Mover takes two groups of its descriptor, or four. Here a lane is a byte of the tile.
  tensor_load_to_lds:
    operands: [Group0, Group1, Group2, Group3]
    optional: 2
    modifiers: {th: "", scope: ""}
    tags: {memory: true}
    joins: {queue: tensor}
    descriptors: {t: {layout: tdm, at: [Group0, Group1, Group2, Group3]}}
    all_lanes: true
    lanes: t.count * t.element_bytes * n4 * max(t.iterate_count, 1)
    with:
      # The elements in the first one, two, … five dimensions; and this one's index in each.
      n0: t.tile_dim0
      n1: n0 * max(t.tile_dim1, 1)
      n2: n1 * max(t.tile_dim2, 1)
      n3: n2 * max(t.tile_dim3, 1)
      n4: n3 * max(t.tile_dim4, 1)
      e: lane // t.element_bytes
      i0: e % n0
      i1: t.gather_rows[e % n1 // n0] if t.gather_mode else e % n1 // n0
      i2: e % n2 // n1 if t.tile_dim2 else 0
      i3: e % n3 // n2 if t.tile_dim3 else 0
      i4: e % n4 // n3 if t.tile_dim4 else 0
      turn: e // n4 if t.iterate_enable else 0
      is_inside: >
        i0 < t.tensor_dim0 and (i1 < t.tensor_dim1 or not t.tile_dim1) and (i2 < t.tensor_dim2 or not t.tile_dim2)
        and (i3 < t.tensor_dim3 or not t.tile_dim3) and (i4 < t.tensor_dim4 or not t.tile_dim4)
      in_tensor: >
        i0 + i1 * t.tensor_dim0_stride + i2 * t.tensor_dim1_stride + i3 * t.tensor_dim2_stride
        + i4 * t.tensor_dim3_stride + turn * t.global_increment
      in_tile: lane + turn * (t.lds_increment - n4) * t.element_bytes
      padding: in_tile // (4 * t.pad_interval) * 4 * t.pad_amount if t.pad_enable else 0
    type: u8
    formula: l = m
    values:
      m: {memory: global, address: t.global_address + in_tensor * t.element_bytes + lane % t.element_bytes, valid: is_inside}
      l: {memory: lds, address: t.lds_address + in_tile + padding}
    assumes: [{that: not (t.workgroup_mask or t.barrier_enable), message: "multicast, and the barrier in LDS, are not modelled"}]
    require:
      - that: >
          not (overlap(Group0, Group1) or overlap(Group0, Group2) or overlap(Group0, Group3)
          or overlap(Group1, Group2) or overlap(Group1, Group3) or overlap(Group2, Group3))
        message: the groups of the descriptor overlap
  tensor_store_from_lds: {like: tensor_load_to_lds, with: {padding: 0}, formula: m = l}
