# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: |
  A warpgroup starts C += A * B^T, for 64 steps of k, as one group that the caller waits for.
  A and B lie in shared memory as the TMA leaves them: in rows of 128 bytes, swizzled.
target: sm_90a

params:
  type:   {default: bf16, choices: [bf16, f16]}
  tile_m: {default: 1, min: 1, doc: Runs of 64 rows}
  n:      {default: 256, min: 8, max: 256, doc: Columns}
  adds:   {default: true, doc: Otherwise C starts from zero}

require:
  - {that: has('wgmma'), message: "{{ target.name }} has no wgmma; sm_90a has"}
  - {that: n % 8 == 0, message: n must be a multiple of 8}

registers:
  C: {file: b32, shape: {m: tile_m}, size: n / 2, input: true, clobbered: true, doc: f32}
  A: {file: b32, doc: "Its address, a multiple of 1,024"}
  B: {file: b32}
  First:   {file: b64, shape: {side: 2}, clobbered: true, doc: The descriptors of A and B}
  Now:     {file: b64, shape: {side: 2}, clobbered: true}
  Scratch: {file: b64, clobbered: true}

patterns:
  wgmma:
    steps:
      - for: {side: 2}
        pack:
          layout: wgmma_descriptor
          into: First[side]
          scratch: Scratch
          set: {address: "[A, B][side]", stride_offset: 8 * 128, swizzle: 128}
      - asm: wgmma.fence.sync.aligned;
      # A descriptor starts with its address, in units of 16 bytes.
      - for: {k: 4, m: tile_m}
        asm: |
          add.u64 {{ Now[0] }}, {{ First[0] }}, {{ (32 * k + 64 * 128 * m) / 16 }};
          add.u64 {{ Now[1] }}, {{ First[1] }}, {{ 32 * k / 16 }};
          wgmma.mma_async.sync.aligned.m64n{{ n }}k16.f32.{{ type }}.{{ type }} {{ C[m] }}, {{ Now[0] }}, {{ Now[1] }}, {{ adds or k > 0 }}, 1, 1, 0, 0;
      - asm: wgmma.commit_group.sync.aligned;

cases:
  small: {params: {type: f16, n: 8, tile_m: 2, adds: false}}
