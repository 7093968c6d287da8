# yaml-language-server: $schema=../../schema/layout.schema.json
version: 2
kind: layout
doc: The buffer resource descriptor (V#) of gfx10. Word 3 and its defaults follow Tensile.
extends: buffer_resource
target: gfx1030
when: target.generation == 10
unlisted: reserved

fields:
  num_format: null
  data_format: null
  user_vm_enable: null
  user_vm_mode: null
  nv: null
  reserved0: null
  reserved1: null
  format:         {bits: 114:108, default: 4, doc: Untyped accesses need only that it is not 0}
  resource_level: {bits: 120, default: 1}
  llc_noalloc:    {bits: 123:122}
  oob_select:     {bits: 125:124, default: 3, doc: 3 checks the offset against num_records in bytes}

cases:
  llc: {words: [0x56789abc, 0x00101234, 0x00000064, 0x31004000]}
