// Each wave sums a row across its lanes, with DPP, a swizzle, a permute and lane reads.
#include "common.h"
#define MOVED(x, control) __builtin_amdgcn_update_dpp(0, x, control, 0xf, 0xf, 1)
THREADS(LANES, 1, 1) k(global const int *A, global int *S, int M, int N) {
  int sum = 0;
  for (int j = TX; j < N; j += LANES) sum += A[GX * N + j];
  sum += MOVED(sum, 0xb1);   // quad_perm:[1,0,3,2]
  sum += __builtin_amdgcn_ds_swizzle(sum, 0x081f);   // with lane ^ 2
  sum += MOVED(sum, 0x114);  // row_shr:4
  sum += __builtin_amdgcn_ds_bpermute(4 * (TX ^ 8), sum);
  int total = 0;
  for (int lane = 7; lane < LANES; lane += 16) total += __builtin_amdgcn_readlane(sum, lane);
  if (__builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0)) == 5) S[GX] = total;
}
