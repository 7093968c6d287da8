// The register tiles of the ptx_* specs in plain CUDA C++, with the same arguments and memory.
// M, N and U (tile_m, tile_n and unroll) come from the compiler's command line.

#define EACH(i, n) _Pragma("unroll") for (int i = 0; i < (n); i++)

template <typename T, int COUNT> __device__ void load(T (&registers)[COUNT], const T *memory) {
    unsigned threads = gridDim.x * blockDim.x, thread = blockIdx.x * blockDim.x + threadIdx.x;
    EACH(n, COUNT) registers[n] = memory[(size_t)n * threads + thread];
}

template <typename T, int COUNT> __device__ void store(const T (&registers)[COUNT], T *memory) {
    unsigned threads = gridDim.x * blockDim.x, thread = blockIdx.x * blockDim.x + threadIdx.x;
    EACH(n, COUNT) memory[(size_t)n * threads + thread] = registers[n];
}

extern "C" __global__ void ptx_i8x4(const int *A, const int *B, int *C, unsigned repeats) {
    int a[M * U], b[N * U], c[M * N];
    load(a, A), load(b, B), load(c, C);
    for (unsigned r = 0; r < repeats; r++)
        EACH(k, U) EACH(j, N) EACH(i, M) c[i + j * M] = __dp4a(a[i + k * M], b[j + k * N], c[i + j * M]);
    store(c, C);
}

extern "C" __global__ void ptx_f64c(const double *A, const double *B, double *C, unsigned repeats) {
    double a[2 * M * U], b[2 * N * U], c[2 * M * N];
    load(a, A), load(b, B), load(c, C);
    for (unsigned r = 0; r < repeats; r++)
        EACH(k, U) EACH(j, N) EACH(i, M) {
            const double *x = &a[2 * (i + k * M)], *y = &b[2 * (j + k * N)];
            double *z = &c[2 * (i + j * M)];
            z[0] = fma(-x[1], y[1], fma(x[0], y[0], z[0]));
            z[1] = fma(x[1], y[0], fma(x[0], y[1], z[1]));
        }
    store(c, C);
}

extern "C" __global__ void ptx_mma(const unsigned *A, const unsigned *B, float *C, unsigned repeats) {
    unsigned a[4 * M * U], b[2 * N * U];
    float c[4 * M * N];
    load(a, A), load(b, B), load(c, C);
    for (unsigned r = 0; r < repeats; r++)
        EACH(k, U) EACH(j, N) EACH(i, M) {
            const unsigned *x = &a[4 * (i + k * M)], *y = &b[2 * (j + k * N)];
            float *z = &c[4 * (i + j * M)];
            asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                : "+f"(z[0]), "+f"(z[1]), "+f"(z[2]), "+f"(z[3])
                : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
        }
    store(c, C);
}
