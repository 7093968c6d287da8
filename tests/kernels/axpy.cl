// Updates its output in place, four elements a thread, with a number as a factor.
#include "common.h"
THREADS(64, 1, 1) k(global const float4 *X, global float4 *Y, int scale, int N) {
  for (int i = 64 * GX + TX; i < N / 4; i += 128) Y[i] += (float)scale * X[i];
}
