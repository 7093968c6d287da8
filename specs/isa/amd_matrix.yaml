# yaml-language-server: $schema=../../schema/isa.schema.json
version: 1
kind: isa
doc: |
  What every matrix instruction does. A family says which row is which, and gives, by `let`:
  type_a, type_b and type_d; run_a and run_b, how many steps of k lie together in one lane;
  and run_d, how many rows of D do.

instructions:
  matrix:
    operands: [D, A, B, C]
    let:
      groups: target.lanes / M
    for: {i: M, j: N, k: K}
    formula: d += a * b
    values:
      a:
        type: "{{ type_a }}"
        lane: i + M * (k // run_a % groups)
        slot: k // (run_a * groups) * run_a + k % run_a
      b:
        type: "{{ type_b }}"
        lane: j + N * (k // run_b % groups)
        slot: k // (run_b * groups) * run_b + k % run_b
      d:
        type: "{{ type_d }}"
        from: C
        lane: j + N * (i // run_d % groups)
        slot: i // (run_d * groups) * run_d + i % run_d
    require:
      - that: not (overlap(D, A) or overlap(D, B))
        message: the result overlaps A or B, which the assembler allows and the hardware does not
      - that: C.number == D.number or not overlap(C, D)
        message: C partly overlaps the result; it must be the same registers, or apart
