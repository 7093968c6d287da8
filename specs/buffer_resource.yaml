# yaml-language-server: $schema=../schema/layout.schema.json
version: 2
kind: layout
doc: |
  The buffer resource descriptor (V#) of gfx9 chips. Later ones have theirs in layouts/.
  Word 3 follows rocRoller and TensileLite; words 0 to 2 agree with LLVM.
target: gfx90a
when: target.generation == 9
into: {file: s, symbol: sgprSrd, align: 4}

fields:
  base_address:   {bits: 47:0, unit: bytes}
  stride:         {bits: 61:48, unit: bytes}
  cache_swizzle:  {bits: 62, default: false}
  swizzle_enable: {bits: 63, default: false}
  num_records:    {bits: 95:64, doc: "In strides; or in bytes, if the stride is 0"}
  dst_sel_x:      {bits: 98:96}
  dst_sel_y:      {bits: 101:99}
  dst_sel_z:      {bits: 104:102}
  dst_sel_w:      {bits: 107:105}
  num_format:     {bits: 110:108}
  data_format:
    bits: 114:111
    default: b32
    choices: {invalid: 0, b8: 1, b16: 2, b8_8: 3, b32: 4, b16_16: 5, b10_11_11: 6, b11_11_10: 7, b10_10_10_2: 8, b2_10_10_10: 9, b8_8_8_8: 10, b32_32: 11, b16_16_16_16: 12, b32_32_32: 13, b32_32_32_32: 14}
  user_vm_enable: {bits: 115, default: false}
  user_vm_mode:   {bits: 116}
  index_stride:   {bits: 118:117}
  add_tid_enable: {bits: 119, default: false}
  reserved0:      {bits: 122:120, reserved: true}
  nv:             {bits: 123, default: false}
  reserved1:      {bits: 125:124, reserved: true}
  type:           {bits: 127:126, value: 0}

cases:
  run_time: {params: {base_address: "s[8:9]", stride: s10, num_records: s11}}
  llc:
    params: {base_address: 0x123456789abc, stride: 16, num_records: 100}
    words: [0x56789abc, 0x00101234, 0x00000064, 0x00020000]
