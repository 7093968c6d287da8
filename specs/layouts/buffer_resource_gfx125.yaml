# yaml-language-server: $schema=../../schema/layout.schema.json
version: 2
kind: layout
doc: The buffer resource descriptor (V#) of gfx1250. The fields above stride follow TensileLite.
target: gfx1250
when: target.generation == 125
into: {file: s, symbol: sgprSrd, align: 4}
unlisted: reserved

fields:
  base_address:   {bits: 56:0, unit: bytes}
  num_records:    {bits: 101:57}
  stride:         {bits: 121:108, unit: bytes}
  stride_scale:   {bits: 123:122}
  swizzle_enable: {bits: 124, default: false}
  oob_select:     {bits: 125}
  type:           {bits: 127:126, value: 0}

cases:
  run_time: {params: {base_address: "s[8:9]", stride: s10, num_records: "s[12:13]"}}
  llc:
    params: {base_address: 0x123456789abc, stride: 16, num_records: 100}
    words: [0x56789abc, 0xc8001234, 0x00000000, 0x00010000]
