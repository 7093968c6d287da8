// Picks elements by a computed index, with a division by a run-time number.
#include "common.h"
THREADS(64, 1, 1) k(global const long *A, global long *G, uint M, uint N) {
  uint i = 64 * GX + TX;
  if (i < M) G[i] = A[(i * i + 7) % N] - A[i / N];
}
