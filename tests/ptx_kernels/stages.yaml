version: 2
kind: block
doc: One warp has bulk copies fill two stages. Two others negate each row, and a bulk copy stores it.
target: sm_90
kernel:
  args:
    X: {type: f32, shape: {i: 64, row: 6}}
    Y: {type: f32, shape: {i: 64, row: 6}}
  threads: 96
  lds:
    In:    {type: f32, shape: {i: 64, stage: 2}}
    Out:   {type: f32, shape: {i: 64}}
    Full:  {type: u64, shape: {stage: 2}}
    Empty: {type: u64, shape: {stage: 2}}
computes:
  for: {i: 64, row: 6}
  formula: y = -x
  values: {x: {at: "X[i ^ 33, row]"}, y: {at: "Y[i, row]"}}
snippets:
  await:
    - asm: |
        again:
        mbarrier.try_wait.parity.shared.b64 over, [lds+{{ barrier }}], {{ parity }};
        @!over bra again;
patterns:
  stages:
    steps:
      - asm: |
          .reg .b64 x, y; .reg .b32 t, mine, other, value; .reg .pred first, fetches, over;
          ld.param.b64 x, [arg_X]; ld.param.b64 y, [arg_Y]; mov.u32 t, %tid.x;
          setp.eq.u32 first, t, 0; setp.eq.u32 fetches, t, 64;
      - for: {s: 2}
        asm: |
          @first mbarrier.init.shared.b64 [lds+{{ Full[s] }}], 1;
          @first mbarrier.init.shared.b64 [lds+{{ Empty[s] }}], 64;
      - asm: |
          bar.sync 0;
          setp.lt.u32 over, t, 64; @over bra consume;
          @!fetches ret;
      - for: {row: 6}
        steps:
          - {use: await, with: {barrier: "Empty[row % 2]", parity: 1 - row // 2 % 2}}
          - asm: |
              mbarrier.arrive.expect_tx.shared.b64 _, [lds+{{ Full[row % 2] }}], 256;
              cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [lds+{{ In[0, row % 2] }}], [x+{{ 256 * row }}], 256, [lds+{{ Full[row % 2] }}];
      - asm: |
          ret;
          consume:
          mov.u32 mine, lds; mad.lo.u32 mine, t, 4, mine; xor.b32 other, mine, 132;
      - for: {row: 6}
        steps:
          - {use: await, with: {barrier: "Full[row % 2]", parity: row // 2 % 2}}
          - asm: |
              ld.shared.f32 value, [other+{{ In[0, row % 2] }}];
              mbarrier.arrive.shared.b64 _, [lds+{{ Empty[row % 2] }}];
              neg.f32 value, value;
              @first cp.async.bulk.wait_group.read 0;
              bar.sync 1, 64;
              st.shared.f32 [mine+{{ Out[0] }}], value;
              fence.proxy.async;
              bar.sync 2, 64;
              @first cp.async.bulk.global.shared::cta.bulk_group [y+{{ 256 * row }}], [lds+{{ Out[0] }}], 256;
              @first cp.async.bulk.commit_group;
      - asm: "@first cp.async.bulk.wait_group 0;"
