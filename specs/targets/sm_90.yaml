# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: NVIDIA Hopper (H100, H200), as PTX.
extends: nvidia
cpu: sm_90
tables: {capability: 90, lds_bytes: 232448, multiprocessors: 132, largest_cluster: 8}

tensor_maps:
  bytes: 128
  align: 64
  require:
    - that: len(box) <= 5 and bits in [8, 16, 32, 64]
      message: it takes up to five indices, and elements of 1, 2, 4 or 8 bytes
    # The limits of cuTensorMapEncodeTiled. Each stride but the last is a multiple of the first.
    - that: not strides or strides[0] % 16 == 0
      message: a row must be a multiple of 16 bytes, not {{ strides[0] }}
    - that: not strides or strides[len(strides) - 1] % 16 == 0
      message: a stride must be a multiple of 16 bytes, not {{ strides[len(strides) - 1] }}
    - that: max(bounds) <= 1 << 32
      message: it takes at most 2^32 elements along each index, not {{ max(bounds) }}
    - that: not strides or max(strides) < 1 << 40
      message: each stride must be less than 2^40 bytes, not {{ max(strides) }}
    - that: max(box) <= 256 and box[0] * bits % 128 == 0
      message: a box has at most 256 along each index, and rows of a multiple of 16 bytes
    - that: swizzle in [0, 32, 64, 128] and (not swizzle or box[0] * bits <= 8 * swizzle)
      message: "'swizzle' is 0; or 32, 64 or 128, and no less than the bytes in a row of the box"
