version: 1
kind: block
extends: xe_fma
notes:
  - "{{ bytes[type_a] }} {{ bytes['u4'] }} {{ bytes['hf8'] }}"
