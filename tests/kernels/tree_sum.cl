// Each workgroup sums a row, by halving in LDS.
#include "common.h"
THREADS(128, 1, 1) k(global const int *A, global int *S, int M, int N) {
  local int part[128];
  int sum = 0;
  for (int j = TX; j < N; j += 128) sum += A[GX * N + j];
  part[TX] = sum;
  for (int half_ = 64; half_; half_ /= 2) {
    BARRIER();
    if (TX < half_) part[TX] += part[TX + half_];
  }
  if (TX == 0) S[GX] = part[0];
}
