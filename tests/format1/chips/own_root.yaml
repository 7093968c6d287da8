version: 1
kind: target
doc: No parent, and so no triple.
instruction_set: amdgpu
assembler: llvm-mc
cpu: gfx90a
files: {v: {bits: 32, count: 256}}
operand: {one: "v{{ number }}"}
