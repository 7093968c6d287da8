// Rounds f32 to f16 after a ReLU, in a grid of three dimensions.
#include "common.h"
THREADS(40, 1, 1) k(global const float *X, global half *Y) {
  int i = 40 * (GX + 2 * (GY + 3 * GZ)) + TX;
  Y[i] = X[i] > 0 ? X[i] : 0;
}
