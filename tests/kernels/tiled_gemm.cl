// An f32 GEMM through LDS, ragged in M, N and K.
#include "common.h"
THREADS(16, 8, 1) k(global const float *A, global const float *B, global float *C, int M, int N, int K) {
  local float a[16][9], b[16][9];
  int m0 = 16 * GX, n0 = 16 * GY;
  float c0 = 0, c1 = 0;
  for (int k0 = 0; k0 < K; k0 += 8) {
    a[TX][TY] = m0 + TX < M && k0 + TY < K ? A[(m0 + TX) * K + k0 + TY] : 0;
    b[TX][TY] = n0 + TX < N && k0 + TY < K ? B[(n0 + TX) * K + k0 + TY] : 0;
    BARRIER();
    for (int k = 0; k < 8; k++) {
      c0 += a[TY][k] * b[TX][k];
      c1 += a[TY + 8][k] * b[TX][k];
    }
    BARRIER();
  }
  if (n0 + TX >= N) return;
  if (m0 + TY < M) C[(m0 + TY) * N + n0 + TX] = c0;
  if (m0 + TY + 8 < M) C[(m0 + TY + 8) * N + n0 + TX] = c1;
}
