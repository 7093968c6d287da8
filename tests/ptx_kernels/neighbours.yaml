version: 2
kind: block
doc: The two workgroups of each cluster swap their rows, once by a store and once by a load.
target: sm_90
kernel:
  args:
    X: {type: u32, shape: {i: 64, group: 4}}
    Y: {type: u32, shape: {i: 64, group: 4}}
  threads: 64
  cluster: 2
  grid: 4
  starts_early: true
  lds: {Inbox: {type: u32, shape: {i: 64}}}
computes:
  for: {i: 64, group: 4}
  formula: y = x
  values: {x: {at: "X[i ^ 1, group]"}, y: {at: "Y[i, group]"}}
patterns:
  swap:
    steps:
      - asm: |
          .reg .b64 x, y; .reg .b32 t, n, there, value;
          ld.param.b64 x, [arg_X]; ld.param.b64 y, [arg_Y];
          mov.u32 t, %tid.x; mov.u32 n, %ctaid.x; mad.lo.u32 n, n, 64, t;
          mad.wide.u32 x, n, 4, x; mad.wide.u32 y, n, 4, y;
          mov.u32 there, lds; mad.lo.u32 there, t, 4, there;
          mov.u32 n, %cluster_ctarank; xor.b32 n, n, 1; mapa.shared::cluster.u32 there, there, n;
          griddepcontrol.wait;
          ld.global.u32 value, [x];
          barrier.cluster.arrive.relaxed; barrier.cluster.wait;  // both have started
          st.shared::cluster.u32 [there], value;
          barrier.cluster.arrive.release; barrier.cluster.wait;  // the stores have landed
          xor.b32 there, there, 4; ld.shared::cluster.u32 value, [there];
          st.global.u32 [y], value;
          barrier.cluster.arrive; barrier.cluster.wait;  // both are done
