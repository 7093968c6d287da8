# yaml-language-server: $schema=../../../schema/target.schema.json
version: 1
kind: target
doc: What all AMD chips share.
instruction_set: amdgpu
template: amdgpu

files:
  v: {bits: 32, count: 256}
  s: {bits: 32, count: 102, align: 4 if size > 2 else size}

# Offsets are folded before they are printed: the assembler reads v[2+1<<1] as v4.
operand:
  one: "{{ file }}[{{ symbol }}+{{ offset }}]"
  many: "{{ file }}[{{ symbol }}+{{ offset }}:{{ symbol }}+{{ offset + size - 1 }}]"
  one_fixed: "{{ file }}{{ number }}"
  many_fixed: "{{ file }}[{{ number }}:{{ number + size - 1 }}]"
