// Stands in for the CUDA driver, or for HIP. A launch is printed as the start of a line of JSON.
#define _POSIX_C_SOURCE 200809L
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int multiprocessors = 1, libraries, is_quiet;

static void print_hex(const void *bytes, size_t size) {
    putchar('"');
    for (size_t n = 0; n < size; n++) printf("%02x", ((const unsigned char *)bytes)[n]);
    putchar('"');
}

#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

hipError_t hipGetDevice(int *device) {
    *device = 3;
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device) {
    *value = multiprocessors;
    return attribute == hipDeviceAttributeMultiprocessorCount && device == 3 ? hipSuccess : hipErrorUnknown;
}

// Here a module is its own name.
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *symbol) {
    printf("\"kernel\": \"%s\", \"module\": \"%s\", ", symbol, (const char *)module);
    *function = NULL;
    return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gx, unsigned gy, unsigned gz, unsigned x, unsigned y,
                                 unsigned z, unsigned lds, hipStream_t stream, void **args, void **extra) {
    if (function || args || lds || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER) return hipErrorUnknown;
    if (extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != HIP_LAUNCH_PARAM_END) return hipErrorUnknown;
    printf("\"grid\": [%u, %u, %u], \"threads\": [%u, %u, %u], ", gx, gy, gz, x, y, z);
    printf("\"stream\": %d, \"args\": ", (int)(intptr_t)stream);
    print_hex(extra[1], *(size_t *)extra[3]);
    printf(", ");
    return hipSuccess;
}

#else
#include <cuda.h>

// Here a library, its kernel and its function are all this.
typedef struct { char *ptx; int most_lds; } Loaded;

CUresult cuCtxGetDevice(CUdevice *device) {
    *device = 3;
    return multiprocessors ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    *value = multiprocessors;
    return attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT && device == 3 ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jit, void **jit_values, unsigned jits,
                           CUlibraryOption *options, void **values, unsigned count) {
    struct timespec pause = {0, 20000000};  // so that threads meet here
    Loaded *loaded = calloc(1, sizeof *loaded);
    if (jit || jit_values || jits || options || values || count) return CUDA_ERROR_UNKNOWN;
    nanosleep(&pause, NULL);
    loaded->ptx = strdup(code);
    *library = (CUlibrary)loaded;
    __atomic_add_fetch(&libraries, 1, __ATOMIC_SEQ_CST);
    return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary library) {
    ((Loaded *)library)->ptx[0] = 0;
    __atomic_sub_fetch(&libraries, 1, __ATOMIC_SEQ_CST);
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *symbol) {
    char entry[200];
    snprintf(entry, sizeof entry, ".entry %s(", symbol);
    *kernel = (CUkernel)library;
    return strstr(((Loaded *)library)->ptx, entry) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel) {
    *function = (CUfunction)kernel;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    ((Loaded *)function)->most_lds = value;
    return attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

// A map is 16 numbers: the address, type and swizzle; then each index's bound, stride and box.
CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
                                const cuuint64_t *bounds, const cuuint64_t *strides, const cuuint32_t *box,
                                const cuuint32_t *steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
    uint64_t numbers[16] = {(uintptr_t)address, type, swizzle};
    if ((uintptr_t)map % 64 || interleave || fill || promotion != CU_TENSOR_MAP_L2_PROMOTION_L2_128B) return CUDA_ERROR_UNKNOWN;
    for (unsigned n = 0; n < rank; n++) {
        if (steps[n] != 1) return CUDA_ERROR_UNKNOWN;
        numbers[3 + 3 * n] = bounds[n];
        numbers[4 + 3 * n] = n ? strides[n - 1] : 0;
        numbers[5 + 3 * n] = box[n];
    }
    memcpy(map, numbers, sizeof numbers);
    return CUDA_SUCCESS;
}

static unsigned adler32(const char *text) {
    unsigned low = 1, high = 0;
    while (*text) low = (low + (unsigned char)*text++) % 65521, high = (high + low) % 65521;
    return high << 16 | low;
}

// As the driver does, it takes the arguments' sizes from the module.
CUresult cuLaunchKernelEx(const CUlaunchConfig *it, CUfunction function, void **args, void **extra) {
    const Loaded *loaded = (const Loaded *)function;
    const CUlaunchAttribute *first = it->attrs;
    int early = it->numAttrs && first->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    if (extra || (int)it->sharedMemBytes > loaded->most_lds) return CUDA_ERROR_UNKNOWN;
    if (is_quiet) return CUDA_SUCCESS;
    printf("\"module\": %u, \"grid\": [%u, %u, %u], ", adler32(loaded->ptx), it->gridDimX, it->gridDimY, it->gridDimZ);
    printf("\"threads\": [%u, %u, %u], \"lds_bytes\": %u, ", it->blockDimX, it->blockDimY, it->blockDimZ, it->sharedMemBytes);
    printf("\"starts_early\": %d, ", early && first->value.programmaticStreamSerializationAllowed);
    printf("\"stream\": %d, \"args\": [", (int)(intptr_t)it->hStream);
    const char *at = loaded->ptx, *comma = "";
    for (; (at = strstr(at + 1, "\n  .param ")); comma = ", ") {
        unsigned bits;
        printf("%s", comma);
        print_hex(*args++, sscanf(at, " .param .b%u", &bits) == 1 ? bits / 8 : sizeof(CUtensorMap));
    }
    printf("], ");
    return CUDA_SUCCESS;
}
#endif
