// An f64 GEMM with 64-bit indices, two columns a thread.
#include "common.h"
THREADS(16, 8, 1) k(global const double *A, global const double *B, global double *C, int M, int N, int K) {
  long m = 16 * GX + TX, n = 16 * GY + 2 * TY;
  if (m >= M || n >= N) return;
  double2 sum = 0;
  for (long k = 0; k < K; k++)
    sum += A[m * K + k] * (double2)(B[n * K + k], n + 1 < N ? B[(n + 1) * K + k] : 0);
  C[m * N + n] = sum.x;
  if (n + 1 < N) C[m * N + n + 1] = sum.y;
}
