// An int8 GEMM straight from memory, ragged in M, N and K.
#include "common.h"
THREADS(16, 8, 1) k(global const char *A, global const char *B, global int *C, int M, int N, int K) {
  int n = 16 * GY + TX;
  for (int m = 16 * GX + TY; m < 16 * GX + 16 && m < M && n < N; m += 8) {
    int sum = 0;
#pragma unroll 4
    for (int k = 0; k < K; k++) sum += A[m * K + k] * B[n * K + k];
    C[m * N + n] = sum;
  }
}
