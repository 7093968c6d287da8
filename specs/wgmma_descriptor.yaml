# yaml-language-server: $schema=../schema/layout.schema.json
version: 2
kind: layout
doc: Tells Hopper's wgmma where a matrix lies in shared memory. From the PTX ISA's "Matrix Descriptor Format".
when: has('wgmma')
unlisted: reserved

fields:
  address:
    {bits: 13:0, unit: bytes, encode: x >> 4, decode: x << 4}
  leading_offset:
    bits: 29:16
    unit: bytes
    default: 16
    encode: x >> 4
    decode: x << 4
    doc: Between core matrices along k. A swizzled matrix with k fastest has no use for it
  stride_offset:
    {bits: 45:32, unit: bytes, encode: x >> 4, decode: x << 4, doc: From 8 rows to the next 8}
  base_offset:
    {bits: 51:49, doc: "For a swizzle pattern that starts off its boundary: bits 9:7 of where"}
  swizzle:
    {bits: 63:62, unit: bytes, choices: {0: 0, 128: 1, 64: 2, 32: 3}}

cases:
  swizzled:
    params: {address: 0x4400, stride_offset: 1024, swizzle: 128}
    words: [0x00010440, 0x40000040]
