# yaml-language-server: $schema=../../../schema/target.schema.json
version: 2
kind: target
doc: What NVIDIA's chips share, as PTX. `multiprocessors` is that of a typical card; `run` takes its own card's.
instruction_set: ptx
assembler: ptxas
template: ptx
kernel_template: ptx_kernel
lanes: 32
isa: {numbers: numbers, ptx: ptx, threads: ptx_threads, async: ptx_async, arithmetic: ptx_arithmetic}
packing: ptx_packing
features: {wgmma: false}

tables:
  ptx_version: "8.0"
  largest_threads: [1024, 1024, 64]
  largest_grid: [2147483647, 65535, 65535]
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
