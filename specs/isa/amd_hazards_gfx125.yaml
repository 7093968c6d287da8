# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
declares: {queues: [replay], tags: [load]}
doc: |
  The hazards of gfx1250. A memory instruction may be replayed until its address is translated,
  so its sources, and EXEC, must stay as they are until then.
extends: amd_scalar_clauses

tables: {offset_type: i32}

hazards:
  transcendental_to_vector: &transcendental
    before: a vector instruction reads a transcendental result
    first: {is: [trans], uses: [write]}
    then: {is: [valu, wmma], is_not: [trans], uses: [read, accumulate]}
    counts: [valu, wmma]
    wait: 1
    padding: &nop {insert: v_nop}
  transcendental_kept_by_dpp:
    <<: *transcendental
    before: a DPP instruction may keep some lanes of a transcendental result
    then: {is: [dpp], is_not: [trans], uses: [write]}
  transcendental_source_overwritten:
    before: a vector instruction overwrites a transcendental one's source
    first: {is: [trans], uses: [read]}
    then: {is: [valu, wmma], is_not: [trans], uses: [write]}
    counts: [valu, wmma]
    wait: 1
    padding: *nop

queues:
  replay:
    what: "{{ index }} memory instruction, which may be replayed"
    counted: true
    holds_sources: true
    holds_results: false
    empty_before: [atomic]   # a replay of an earlier access would repeat it
    fix_up: s_wait_xcnt {{ min(leave, 62) }}

# A change between scalar and vector accesses waits by itself, and so does a finished load or store.
instructions:
  vmem:
    implicit: {EXEC: exec}
    reads: [EXEC]
    tags: {load: not stores or 'RETURN' in th}
    joins: {replay: {queue: replay, index: ('vector')}}
    waits: {replay: {queue: replay, index: ('scalar')}}
  s_load_{width:widths}:
    joins: {replay: {queue: replay, index: ('scalar'), ordered: false}}
    waits: {replay: {queue: replay, index: "['vector', 'tensor']", afterwards: true}}
  # In the replay mode that a kernel's entry chooses, AMD's stinkytofu groups a transfer with the vector
  # accesses (Gfx1250HazardPass.cpp), and LLVM does not. Counting transfers apart is right either way.
  tensor_load_to_lds:   {joins: {replay: {queue: replay, index: ('tensor')}}}
  s_wait_tensorcnt:     {waits: {replay: {queue: replay, index: ('tensor'), leave: N.constant}}}
  s_wait_xcnt:          {like: wait, waits: {replay: {queue: replay, index: none, leave: N.constant}}}
  s_wait_kmcnt:         {waits: {replay: {queue: replay, index: ('scalar'), leave: N.constant}}}
  s_wait_loadcnt:       {waits: {replay: {queue: replay, index: ('vector'), leave: N.constant, unless: store}}}
  s_wait_loadcnt_dscnt: {waits: {replay: {queue: replay, index: ('vector'), leave: N.constant >> 8 & 63, unless: store}}}
  s_wait_storecnt:      {waits: {replay: {queue: replay, index: ('vector'), when: not N.constant, unless: load}}}
  s_wait_storecnt_dscnt: {waits: {replay: {queue: replay, index: ('vector'), when: not N.constant >> 8 & 63, unless: load}}}

  s_setreg_imm32_b32:
    require:
      - that: >
          join(hwreg) != 'HW_REG_WAVE_MODE, 0, 1'
          or previous and previous.previous and previous.mnemonic == previous.previous.mnemonic == 'v_nop'
        message: put 2 × `v_nop` just before a change of this mode
  s_getreg_b32:
    when: join(hwreg) != 'HW_REG_IB_STS2, 6, 4'
    require:
      - that: >
          not ('WAVE_STAT' in join(hwreg) or 'WAVE_EXCP_FLAG' in join(hwreg))
          or previous and previous.mnemonic == 's_wait_alu'
          and previous.sa_sdst == previous.va_vcc == previous.va_sdst == previous.va_vdst == 0
        message: the ALUs must be idle when a wave reads its status; put `s_wait_alu 0` just before
  # Compilers ask this whether the launch has clusters. A check's has none.
  s_getreg_b32 cluster: {like: s_getreg_b32, when: true, writes: [], type: u32, formula: d = 0}
