// What the test kernels share. They use builtins, since clang has no OpenCL library here.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define THREADS(...) kernel __attribute__((reqd_work_group_size(__VA_ARGS__))) void
#define TX ((int)__builtin_amdgcn_workitem_id_x())
#define TY ((int)__builtin_amdgcn_workitem_id_y())
#define GX ((int)__builtin_amdgcn_workgroup_id_x())
#define GY ((int)__builtin_amdgcn_workgroup_id_y())
#define GZ ((int)__builtin_amdgcn_workgroup_id_z())
#define BARRIER()                                          \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), \
   __builtin_amdgcn_s_barrier(),                          \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#ifdef __GFX9__
#define LANES 64
#else
#define LANES 32
#endif
