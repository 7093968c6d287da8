// An f16 GEMM on the matrix unit. Two waves share B through LDS; M is ragged.
#include "common.h"
#if defined(__GFX9__)
#define RUN 4
#define MMA(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
#elif defined(__GFX11__)
#define RUN 16
#define MMA __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#elif defined(__gfx1250__)
#define RUN 16
#define MMA(a, b, c) __builtin_amdgcn_wmma_f32_16x16x32_f16(0, a, 0, b, 0, c, 0, 0)
#else
#define RUN 8
#define MMA __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#endif
#ifdef __GFX11__
#define STEP 16
#else
#define STEP (RUN * LANES / 16)
#endif
typedef _Float16 factor __attribute__((ext_vector_type(RUN)));
typedef float sums __attribute__((ext_vector_type(256 / LANES)));

THREADS(LANES, 2, 1) k(global const half *A, global const half *B, global float *C, int M, int N, int K) {
  local factor shared[LANES];
  int row = 32 * GX + 16 * TY, column = 16 * GY + TX % 16, group = TX / 16;
  sums sum = 0;
  for (int k0 = 0; k0 < K; k0 += STEP) {
    int k = k0 + group * RUN % STEP;
    if (TY == 1) shared[TX] = *(global const factor *)&B[column * K + k];
    BARRIER();
    factor a = *(global const factor *)&A[(row + TX % 16 < M ? row + TX % 16 : 0) * K + k];
    sum = MMA(a, shared[TX], sum);
    BARRIER();
  }
  for (int e = 0; e < 256 / LANES; e++) {
#ifdef __GFX11__
    int i = row + 2 * e + group;
#else
    int i = row + 256 / LANES * group + e;
#endif
    if (i < M) C[i * N + column] = sum[e];
  }
}
