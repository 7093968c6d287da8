# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: How `gemm` makes a batch. The grid's third axis says which product a workgroup belongs to.
extends: amd_gemm_epilogue

snippets:
  # Moves `pointer` on to this workgroup's product, by the argument `stride`, in elements of `width` bits.
  find_product:
    registers: {Product: {file: s}, Stride: {file: s, size: 2}}
    steps:
      - {use: group_id, with: {to: Product, axis: 2}}
      - {use: load_argument, with: {to: Stride, argument: stride}}
      - set: {pointer: pointer + Product * Stride * width // 8}

options:
  batch:
    kernel:
      grid: ["ceil_div(M, block_m)", "ceil_div(N, block_n)", batch]
      require:
        - that: stride_a % chunk_size == stride_b % chunk_size == 0
          message: stride_a and stride_b must be multiples of {{ chunk_size }}
        - {that: batch < 1 << 16, message: "batch must be at most 65,535"}
    snippets:
      find_block:
        - use: super
        - for: {x: 3}
          use: find_product
          with: {pointer: "Pointer[x]", stride: "[stride_a, stride_b, stride_c][x]", width: "bits[x]"}
