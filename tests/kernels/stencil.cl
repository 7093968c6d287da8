// Reads and writes past the end of a buffer, whose range check gives the zeros.
#include "common.h"
#ifdef __gfx1250__
#define RAW 0
#else
#define RAW (LANES == 64 ? 0x20000 : 0x31004000)
#endif
THREADS(64, 1, 1) k(global int *X, global int *Y, int N) {
  __amdgpu_buffer_rsrc_t x = __builtin_amdgcn_make_buffer_rsrc(X, 0, 4 * N, RAW);
  __amdgpu_buffer_rsrc_t y = __builtin_amdgcn_make_buffer_rsrc(Y, 0, 4 * N, RAW);
  int at = 4 * (64 * GX + TX);
  int sum = __builtin_amdgcn_raw_buffer_load_b32(x, at, 0, 0) + __builtin_amdgcn_raw_buffer_load_b32(x, at + 8, 0, 0);
  __builtin_amdgcn_raw_buffer_store_b32(sum, y, at, 0, 0);
}
