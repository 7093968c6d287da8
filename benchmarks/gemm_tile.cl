// The plan of `gemm` at 256 x 256 x 32 in bf16, for clang to schedule. M, N and K are not ragged.
typedef short chunk __attribute__((ext_vector_type(8)));
#define UNROLLED _Pragma("unroll") for
#define PLACE(row, c) [row][(c) ^ ((row) >> 1 & 3)]

kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void gemm(global const chunk *A, global const chunk *B, global float4 *C, int M, int N, int K) {
  local chunk tile[2][512][4];
  int t = __builtin_amdgcn_workitem_id_x(), group = t / 16 % 4, steps = K / 32;
  int m0 = 256 * __builtin_amdgcn_workgroup_id_x(), n0 = 256 * __builtin_amdgcn_workgroup_id_y();
  int m = t / 64 % 2 * 128 + t % 16, n = t / 128 * 128;
  float4 sum[8][8] = {0};
  chunk staged[8];
#define FETCH(step) UNROLLED (int l = 0; l < 8; l++) \
    staged[l] = (l < 4 ? A + m0 * (K / 8) : B + n0 * (K / 8))[(t / 4 + l % 4 * 64) * (K / 8) + 4 * (step) + t % 4]
  FETCH(0);
  for (int step = 0; step < steps; step++) {
    UNROLLED (int l = 0; l < 8; l++) tile[step & 1] PLACE(t / 4 + 64 * l, t % 4) = staged[l];
    FETCH(step + 1 < steps ? step + 1 : step);
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    chunk a[8], b[8];
    UNROLLED (int i = 0; i < 8; i++) {
      a[i] = tile[step & 1] PLACE(m + 16 * i, group);
      b[i] = tile[step & 1] PLACE(256 + n + t % 16 + 16 * i, group);
    }
    UNROLLED (int part = 0; part < 2; part++)
      UNROLLED (int j = 0; j < 8; j++)
        UNROLLED (int i = 0; i < 8; i++)
          sum[i][j] = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(
              part ? b[j].hi : b[j].lo, part ? a[i].hi : a[i].lo, sum[i][j], 0, 0, 0);
  }
  UNROLLED (int j = 0; j < 8; j++)
    UNROLLED (int i = 0; i < 8; i++)
      C[(m0 + m + 16 * i) * (N / 4) + (n0 + n + 16 * j) / 4 + group] = sum[i][j];
}
