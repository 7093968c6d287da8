version: 2
kind: block
doc: Each warp sums its row in shared memory, and the last workgroup to finish adds up the rows.
target: sm_80
kernel:
  args:
    X: {type: i32, shape: {i: 32, group: 3}}
    Parts: {type: i32, shape: {group: 3}, clobbered: true}
    Count: {type: u32, shape: {i: 1}, clobbered: true}
    Y: {type: i32, shape: {i: 1}}
  threads: 32
  grid: 3
  lds: {Row: {type: i32, shape: {i: 32}}}
computes:
  for: {i: 32, group: 3}
  formula: y += x
  values: {x: {at: "X[i, group]"}, y: {at: "Y[0]", from: 0}, count: {at: "Count[0]", range: [0, 0]}}
patterns:
  sum:
    steps:
      - asm: |
          .reg .b64 x, parts, at; .reg .b32 t, group, n, mine, sum; .reg .pred p;
          ld.param.b64 x, [arg_X]; ld.param.b64 parts, [arg_Parts];
          mov.u32 t, %tid.x; mov.u32 group, %ctaid.x; mad.lo.u32 n, group, 32, t;
          mad.wide.u32 x, n, 4, x; ld.global.u32 sum, [x];
          mov.u32 mine, lds; mad.lo.u32 mine, t, 4, mine;
      - for: {half: [16, 8, 4, 2, 1]}
        asm: |
          setp.ge.u32 p, t, {{ half }}; setp.lt.and.u32 p, t, {{ 2 * half }}, p; @p st.shared.u32 [mine], sum;
          bar.warp.sync -1;
          setp.lt.u32 p, t, {{ half }}; @p ld.shared.u32 n, [mine+{{ 4 * half }}]; @p add.s32 sum, sum, n;
      - asm: |
          @!p ret;
          mad.wide.u32 at, group, 4, parts; st.global.u32 [at], sum;
          ld.param.b64 at, [arg_Count];
          fence.acq_rel.gpu;  // releases
          atom.global.inc.u32 n, [at], 2;
          setp.ne.u32 p, n, 2; @p ret;
          fence.acq_rel.gpu;  // acquires
          mov.u32 sum, 0;
      - {for: {n: 3}, asm: "ld.global.u32 n, [parts+{{ 4 * n }}]; add.s32 sum, sum, n;"}
      - asm: ld.param.b64 at, [arg_Y]; st.global.u32 [at], sum;
