// Unpacks and repacks bytes, which compilers do with SDWA, permutes and 16-bit arithmetic.
#include "common.h"
THREADS(64, 1, 1) k(global const uchar4 *X, global const char4 *W, global short4 *Y, int N) {
  int i = 64 * GX + TX;
  if (i >= N / 4) return;
  uchar4 x = X[i];
  char4 w = W[i];
  short4 y;
  for (int e = 0; e < 4; e++) y[e] = x[e] * w[e] + (x[e] >> 3);
  Y[i] = y;
}
