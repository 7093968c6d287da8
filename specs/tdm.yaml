# yaml-language-server: $schema=../schema/layout.schema.json
version: 2
kind: layout
doc: |
  The descriptor of gfx1250's Tensor Data Mover, which copies a tile between global memory and LDS.
  Dimension 0 is innermost, and stride n is the step of dimension n + 1.
target: gfx1250
when: has('tdm')
words: [12, 20]   # groups 0 and 1 serve rank 1 and 2; the rest needs all four
into: {file: s, symbol: sgprTdm, align: 4}

fields:
  # Group 0
  count:             {bits: 1:0, default: 1, max: 1, doc: "1 is active, 0 does nothing"}
  reserved0:         {bits: 29:2, reserved: true}
  gather_index_bits: {bits: 30, default: 16, choices: {16: 0, 32: 1}, only_if: gather_mode}
  gather_mode:       {bits: 31, value: given('gather_rows')}
  lds_address:       {bits: 63:32, unit: bytes}
  global_address:    {bits: 120:64, unit: bytes, doc: The start of the tile; bounds count from here}
  reserved1:         {bits: 125:121, reserved: true}
  type:              {bits: 127:126, value: 2}

  # Group 1
  workgroup_mask:    {bits: 143:128, doc: Multicast; loads only}
  element_bytes:     {bits: 145:144, default: 1, encode: log2(x), decode: 1 << x}
  barrier_enable:    {bits: 146, value: given('atomic_barrier_address')}
  iterate_enable:    {bits: 147, value: given('iterate_count') or given('lds_increment') or given('global_increment')}
  pad_enable:        {bits: 148, value: given('pad_interval') or given('pad_amount')}
  early_timeout:     {bits: 149, default: false}
  pad_interval:      {bits: 152:150, unit: dwords, encode: log2(x) - 1, decode: 2 << x, only_if: pad_enable, doc: LDS is padded after this many; loads only}
  pad_amount:        {bits: 159:153, unit: dwords, encode: x - 1, decode: x + 1, only_if: pad_enable, doc: How much LDS skips each time}
  atomic_barrier_address: {bits: 175:160, unit: bytes, encode: x >> 3, decode: x << 3, only_if: barrier_enable, doc: In LDS}
  tensor_dim0:       {bits: 207:176, unit: elements}
  tensor_dim1:       {bits: 239:208, unit: elements}
  tile_dim0:         {bits: 255:240, unit: elements}
  tile_dim1:         {bits: 271:256, unit: elements, value: len(gather_rows) if gather_mode else none, doc: "In gather mode, the number of rows"}
  tile_dim2:         {bits: 287:272, unit: elements, min_words: 20, only_if: not gather_mode}
  tensor_dim0_stride: {bits: 335:288, unit: elements}
  tensor_dim1_stride: {bits: 383:336, unit: elements}

  # Groups 2 and 3
  tensor_dim2:        {bits: 415:384, unit: elements, when: not gather_mode}
  tensor_dim3:        {bits: 447:416, unit: elements, when: &normal not (iterate_enable or gather_mode)}
  tensor_dim2_stride: {bits: 495:448, unit: elements, when: *normal}
  tile_dim3:          {bits: 511:496, unit: elements, when: *normal}
  tensor_dim3_stride: {bits: 559:512, unit: elements, when: *normal}
  tensor_dim4:        {bits: 591:560, unit: elements, when: *normal}
  tile_dim4:          {bits: 607:592, unit: elements, when: *normal}
  reserved2:          {bits: 639:608, reserved: true, when: *normal}

  # Groups 2 and 3 in iterate mode (rank 2 or 3)
  lds_increment:      {bits: 447:416, unit: elements, when: iterate_enable}
  global_increment:   {bits: 495:448, unit: elements, when: iterate_enable}
  iterate_count:      {bits: 511:496, min: 1, max: 256, encode: x - 1, decode: x + 1, when: iterate_enable}
  reserved3:          {bits: 639:512, reserved: true, when: iterate_enable}

  # Groups 2 and 3 in gather mode (rank 2)
  gather_rows:        {bits: 639:384, item_bits: gather_index_bits, length: tile_dim1, when: gather_mode}

require:
  - that: given('pad_interval') == given('pad_amount')
    message: pad_interval (a power of two, 2 to 256 dwords) and pad_amount (1 to 128 dwords) go together; give both or neither
  - that: not (iterate_enable and gather_mode)
    message: gather_rows is of gather mode, and iterate_count, lds_increment and global_increment of iterate mode; a descriptor has one mode

cases:
  constants:
    params: {element_bytes: 2, global_address: 0x7f1200001000, tensor_dim0: 4096, tensor_dim1: 1024, tile_dim0: 128, tile_dim1: 64, tensor_dim0_stride: 4096, pad_interval: 64, pad_amount: 4}
  run_time:
    params: {global_address: "s[20:21]", tensor_dim0: s22, tensor_dim1: s23, tile_dim0: 128, tensor_dim0_stride: "s[24:25]", tensor_dim1_stride: "s[26:27]", pad_interval: s28, pad_amount: s29}
  iterate:
    params: {iterate_count: s20, lds_increment: 8192, global_increment: "s[22:23]"}
  gather:
    params: {gather_rows: [7, s20, s21], tile_dim0: 128}
  shifted:
    params: {atomic_barrier_address: s20, tensor_dim1: s21, tile_dim0: s22, lds_address: s23, element_bytes: s24}
