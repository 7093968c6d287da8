version: 1
kind: block
target: chips/own_names.yaml
waits: auto
patterns:
  p:
    when: has('fast_path')
    steps:
      - asm: |
          v_sin_f32 v0, v1
          v_mov_b32 v2, v0
instructions:
  s_ttracedata: {like: control, tags: {traced: true}}
