// A 16-bit transpose through LDS.
#include "common.h"
THREADS(16, 8, 1) k(global const ushort *A, global ushort *T, int M, int N) {
  local ushort tile[16][17];
  for (int r = TY; r < 16; r += 8)
    if (16 * GY + r < M && 16 * GX + TX < N) tile[r][TX] = A[(16 * GY + r) * N + 16 * GX + TX];
  BARRIER();
  for (int r = TY; r < 16; r += 8)
    if (16 * GX + r < N && 16 * GY + TX < M) T[(16 * GX + r) * M + 16 * GY + TX] = tile[TX][r];
}
