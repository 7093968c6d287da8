version: 2
kind: block
doc: One warp multiplies a tile as Ampere does, with cp.async, ldmatrix and mma.
target: sm_80
kernel:
  args:
    A: {type: f16, shape: {k: 16, i: 16}}
    B: {type: f16, shape: {k: 16, j: 8}}
    C: {type: f32, shape: {j: 8, i: 16}}
  threads: 32
  lds: {Tile: {type: f16, shape: {k: 16, row: 24}}}
computes:
  for: {i: 16, j: 8, k: 16}
  formula: c += a * b
  values: {a: {at: "A[k, i]"}, b: {at: "B[k, j]"}, c: {at: "C[j, i]", from: 0}}
registers:
  Lane: {file: b32}
  Lds:  {file: b32}
  At:   {file: b32}
  Far:  {file: b64}
  Has:  {file: pred}
patterns:
  tile:
    steps:
      - {use: thread_id, with: {to: Lane, axis: 0}}
      - asm: mov.u32 {{ Lds }}, lds;
      - for: {side: 2}
        steps:
          - {use: load_argument, with: {to: Far, argument: "[A, B][side]"}}
          - set: {Far: Far + 16 * Lane, At: Lds + 512 * side + 16 * Lane, Has: Lane < 32 >> side}
          - asm: "@{{ Has }} cp.async.cg.shared.global [{{ At }}], [{{ Far }}], 16;"
      - asm: |
          .reg .b32 a<4>, b<2>; .reg .f32 c<4>;
          cp.async.commit_group;
          cp.async.wait_group 0;
          bar.warp.sync -1;
      - set: {At: "Lds + Tile[Lane // 16 * 8, Lane % 16]"}
      - asm: ldmatrix.sync.aligned.m8n8.x4.shared.b16 {a0, a1, a2, a3}, [{{ At }}];
      - set: {At: "Lds + Tile[Lane // 8 % 2 * 8, 16 + Lane % 8]"}
      - asm: |
          ldmatrix.sync.aligned.m8n8.x2.shared.b16 {b0, b1}, [{{ At }}];
          mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {c0, c1, c2, c3}, {a0, a1, a2, a3}, {b0, b1},
            {0f00000000, 0f00000000, 0f00000000, 0f00000000};
      - {use: load_argument, with: {to: Far, argument: C}}
      - set: {Far: Far + 8 * Lane}
      - asm: st.global.v2.f32 [{{ Far }}], {c0, c1}; st.global.v2.f32 [{{ Far }}+256], {c2, c3};
