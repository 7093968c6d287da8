// The GPU's side of host_on_gpu.py.
#include "ptx_gemm.h"

#define REPEATS 20
#define MUST(call) do { if (call) return #call " fails"; } while (0)

// Returns what went wrong, or an empty string. It has a new context each time, which the header
// must cope with: the release at the end destroys the last one, and frees its memory.
const char *multiply(const uint16_t *a, const uint16_t *b, uint16_t *c, uint32_t m, uint32_t n, uint32_t k,
                     uint32_t lda, uint32_t ldb, uint32_t ldc, float *microseconds) {
    const void *own[] = {a, b, c};
    size_t bytes[] = {(size_t)2 * m * lda, (size_t)2 * (n ? n : 1) * ldb, (size_t)2 * m * ldc};
    CUdeviceptr at[3];
    CUdevice device;
    CUcontext context;
    CUstream stream;
    CUevent first, last;
    float milliseconds;

    MUST(cuInit(0));
    MUST(cuDeviceGet(&device, 0));
    MUST(cuDevicePrimaryCtxRetain(&context, device));
    MUST(cuCtxSetCurrent(context));
    MUST(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    MUST(cuEventCreate(&first, CU_EVENT_DEFAULT));
    MUST(cuEventCreate(&last, CU_EVENT_DEFAULT));
    for (int x = 0; x < 3; x++) {
        MUST(cuMemAlloc(&at[x], bytes[x]));
        MUST(cuMemcpyHtoD(at[x], own[x], bytes[x]));
    }
    MUST(cuCtxSynchronize());
    for (int launch = 0; launch <= REPEATS; launch++) {
        if (ptx_gemm_launch(at[0], at[1], at[2], m, n, k, lda, ldb, ldc, stream)) return ptx_gemm_error();
        if (launch == 0) MUST(cuEventRecord(first, stream));
    }
    MUST(cuEventRecord(last, stream));
    MUST(cuStreamSynchronize(stream));
    MUST(cuEventElapsedTime(&milliseconds, first, last));
    *microseconds = 1000 * milliseconds / REPEATS;
    MUST(cuMemcpyDtoH(c, at[2], bytes[2]));
    MUST(cuCtxSetCurrent(NULL));
    MUST(cuDevicePrimaryCtxRelease(device));
    return "";
}
