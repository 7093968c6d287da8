# yaml-language-server: $schema=../../schema/isa.schema.json
version: 1
kind: isa
doc: gfx1200's WMMA, in wave32. For its hazards vector instructions count, and s_nop does not.
extends: amd_matrix

instructions:
  wmma:
    like: matrix
    tags: {wmma: true}
    when: M == N
    let:
      run_a: 4 if type in ['f16', 'bf16'] else K / 2
      run_b: run_a
      run_d: 8
      until_factor: 1
  v_wmma_{type_d}_{M}x{N}x{K}_iu{width}:
    like: wmma
    modifiers: {neg_lo: [0, 0, 0], type: integer}
    let:
      type_a: "{{ 'ui'[neg_lo[0]] }}{{ width }}"
      type_b: "{{ 'ui'[neg_lo[1]] }}{{ width }}"
  v_wmma_{type_d}_{M}x{N}x{K}_{type}:          {like: wmma, let: {type_a: type, type_b: type}}
  v_wmma_{type_d}_{M}x{N}x{K}_{type}_{type_b}: {like: wmma, let: {type_a: type}}

hazards:
  result_to_factor:
    before: a matrix result is a matrix instruction's A or B
    first: {is: [wmma], uses: [write]}
    then: {is: [wmma], uses: [read]}
    wait: until_factor
    counts: [valu, wmma]
    cure: "{{ missing }} × `v_nop`"
