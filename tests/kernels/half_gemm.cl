// f16 into f32, with 16-byte loads and wide LDS accesses.
#include "common.h"
THREADS(16, 8, 1) k(global const half8 *A, global const half8 *B, global float *C, int M, int N, int K) {
  local half8 tile[2][16];
  int t = TX + 16 * TY, row = 16 * (TY & 1 ? GY : GX) + TX;
  float2 sum = 0;
  for (int k = 0; k < K / 8; k++) {
    if (t < 32) tile[TY][TX] = row < (TY ? N : M) ? (TY ? B : A)[row * (K / 8) + k] : 0;
    BARRIER();
    half8 a = tile[0][TY], far = tile[0][TY + 8], b = tile[1][TX];
    for (int e = 0; e < 8; e++) sum += (float2)(a[e], far[e]) * (float)b[e];
    BARRIER();
  }
  for (int e = 0; e < 2; e++)
    if (16 * GX + TY + 8 * e < M && 16 * GY + TX < N) C[(16 * GX + TY + 8 * e) * N + 16 * GY + TX] = sum[e];
}
