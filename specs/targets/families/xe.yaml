# yaml-language-server: $schema=../../../schema/target.schema.json
version: 2
kind: target
doc: What all Intel Xe chips share.
instruction_set: xe
assembler: iga64
isa: {numbers: numbers, core: intel_xe}
packing: xe_packing
lanes: 2   # two threads, since dpasw shares an operand between them

params:
  grfs: {default: 128, choices: [128, 256], doc: "The register mode: how many registers a thread has"}

let:
  grf_bytes: target.files.r.bits / 8
  tokens: 16

files:
  r:
    bits: 256
    count: grfs
    hint: "{{ '-D grfs=256 gives the large register mode' if grfs == 128 else '' }}"

operand:
  one: r{{ number }}
  many: r{{ number }}

named_registers: {"null": zero}

features:
  dpas: false
  dpasw: false
  tf32: false
  f64: false
  pipes: true            # float, integer and 64-bit instructions have their own distances
  wide_pipe: true        # any 64-bit operand selects that last pipe; otherwise only an f64 result does
  short_chains: false    # an {Atomic} chain may have a repeat count below 8
