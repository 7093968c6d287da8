# yaml-language-server: $schema=../../schema/target.schema.json
version: 1
kind: target
doc: NVIDIA Hopper (H100, H200), as PTX.
cpu: sm_90
instruction_set: ptx
assembler: ptxas
template: ptx
lanes: 32
isa: {numbers: numbers}
packing: ptx_packing
tables: {ptx_version: "8.0", lds_bytes: 232448}

# Registers are named and unlimited: ptxas allocates the real ones.
files:
  b32: {bits: 32}
  b64: {bits: 64}

operand:
  one: "%{{ symbol }}_{{ offset }}"
  many: "{{{ join(each) }}}"
