# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: NVIDIA Hopper (H100, H200), as PTX.
cpu: sm_90
instruction_set: ptx
assembler: ptxas
template: ptx
kernel_template: ptx_kernel
lanes: 32
isa: {numbers: numbers, ptx: ptx, arithmetic: ptx_arithmetic}
packing: ptx_packing
features: {wgmma: false}

tables:
  ptx_version: "8.0"
  lds_bytes: 232448
  largest_cluster: 8
  largest_threads: [1024, 1024, 64]
  largest_grid: [2147483647, 65535, 65535]
  multiprocessors: 132   # of an H100 SXM or an H200; `run` takes the number that its card has
  reserved: [_, WARP_SZ, function_name, inlined_at, done, lds]   # no kernel can be called so

# Registers are named and unlimited: ptxas allocates the real ones.
files:
  b32: {bits: 32}
  b64: {bits: 64}
  b16: {bits: 16}
  pred: {bits: 1}

operand:
  one: "%{{ symbol }}_{{ offset }}"
  many: "{{{ join(each) }}}"

tensor_maps:
  bytes: 128
  align: 64
  require:
    - that: len(box) <= 5 and bits in [8, 16, 32, 64]
      message: it takes up to five indices, and elements of 1, 2, 4 or 8 bytes
    # The limits of cuTensorMapEncodeTiled. Each stride is a multiple of the first.
    - that: not strides or strides[0] % 16 == 0
      message: a row must be a multiple of 16 bytes, not {{ strides[0] }}
    - that: max(bounds) <= 1 << 32
      message: it takes at most 2^32 elements along each index, not {{ max(bounds) }}
    - that: not strides or max(strides) < 1 << 40
      message: each stride must be less than 2^40 bytes, not {{ max(strides) }}
    - that: max(box) <= 256 and box[0] * bits % 128 == 0
      message: a box has at most 256 along each index, and rows of a multiple of 16 bytes
    - that: swizzle in [0, 32, 64, 128] and (not swizzle or box[0] * bits <= 8 * swizzle)
      message: "'swizzle' is 0; or 32, 64 or 128, and no less than the bytes in a row of the box"

snippets:
  load_argument:
    - asm: ld.param.b{{ 8 * argument.size }} {{ to }}, [arg_{{ argument.name }}];
  # The generic address of a tensor map
  locate_argument:
    - asm: |
        mov.b64 {{ to }}, arg_{{ argument.name }};
        cvta.param.u64 {{ to }}, {{ to }};
  group_id:
    - asm: mov.u32 {{ to }}, %ctaid.{{ ['x', 'y', 'z'][axis] }};
  thread_id:
    - asm: mov.u32 {{ to }}, %tid.{{ ['x', 'y', 'z'][axis] }};
  barrier:
    - asm: bar.sync 0;
