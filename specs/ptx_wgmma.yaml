# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: |
  A warpgroup starts C += A * B^T, for 128 bytes of k, as one group that the caller waits for.
  A and B lie in shared memory as the TMA leaves them: in rows of 128 bytes, swizzled.
target: sm_90a

params:
  type:   {default: bf16, choices: [bf16, f16, fp8]}
  tile_m: {default: 1, min: 1, doc: Runs of 64 rows}
  n:      {default: 256, min: 8, max: 256, doc: Columns}
  adds:   {default: true, doc: Otherwise C starts from zero}
  guarded: {default: false, doc: It adds only where the predicate Adds holds}
  a_by_k: {default: false, doc: "A's rows are steps of k, 64 of them for each 64 rows of C"}
  b_by_k: {default: false, doc: The same for B}

let:
  by_k: [a_by_k, b_by_k]
  factors: "'k32.f32.e4m3.e4m3' if type == 'fp8' else 'k16.f32.' + type + '.' + type"
  transposes: "'' if type == 'fp8' else ', ' + join(by_k)"

require:
  - {that: has('wgmma'), message: "{{ target.name }} has no wgmma; sm_90a has"}
  - {that: n % 8 == 0, message: n must be a multiple of 8}
  - {that: "type != 'fp8' or not (a_by_k or b_by_k)", message: wgmma cannot transpose fp8}

registers:
  C: {file: b32, shape: {m: tile_m}, size: n / 2, input: true, clobbered: true, doc: f32}
  A: {file: b32, doc: "Its address, a multiple of 1,024"}
  B: {file: b32}
  Adds:    {file: pred, size: 1 if guarded else 0}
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
          set: {address: "[A, B][side]", stride_offset: 8 * 128, swizzle: 128,
                leading_offset: "64 * 128 if by_k[side] else 16"}
      - asm: wgmma.fence.sync.aligned;
      # A descriptor starts with its address, in units of 16 bytes.
      - for: {k: 4, m: tile_m}
        let:
          op: wgmma.mma_async.sync.aligned.m64n{{ n }}{{ factors }}
          keeps: Adds if guarded and k == 0 else adds or k > 0
        asm: |
          add.u64 {{ Now[0] }}, {{ First[0] }}, {{ ((16 * 128 if a_by_k else 32) * k + 64 * 128 * m) / 16 }};
          add.u64 {{ Now[1] }}, {{ First[1] }}, {{ (16 * 128 if b_by_k else 32) * k / 16 }};
          {{ op }} {{ C[m] }}, {{ Now[0] }}, {{ Now[1] }}, {{ keeps }}, 1, 1{{ transposes }};
      - asm: wgmma.commit_group.sync.aligned;

cases:
  small: {params: {type: f16, n: 8, tile_m: 2, adds: false}}
