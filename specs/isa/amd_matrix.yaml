# yaml-language-server: $schema=../../schema/isa.schema.json
version: 1
kind: isa
doc: |
  What every matrix instruction does. A family fills in the tables, which the matrix blocks read
  too. It also says which row is which, and gives type_a, type_b and type_d by `let`.

tables:
  products: {}        # the instructions that matrix.yaml can choose from
  runs: {}            # by type, the most steps of k that lie together in one lane; else all of its own
  sum_runs: {}        # by type, the rows of the sum that lie together in one lane
  sums_in: [vgpr]
  doubled: false      # each half of the wave holds all of A and B
  least_sum_bits: 0   # the room that an element of the sum takes, if more than its own

instructions:
  matrix:
    operands: [D, A, B, C]
    all_lanes: true
    let:
      groups: target.lanes / M
      k_groups: 1 if doubled else groups
      run_a: min(K / k_groups, runs[type] if type in runs else K)
      run_b: run_a
      run_d: sum_runs[type_d]
    for: {i: M, j: N, k: K}
    formula: d += a * b
    values:
      a:
        type: "{{ type_a }}"
        lane: i + M * (k // run_a % k_groups)
        slot: k // (run_a * k_groups) * run_a + k % run_a
        copy: M * (groups - k_groups)
      b:
        type: "{{ type_b }}"
        lane: j + N * (k // run_b % k_groups)
        slot: k // (run_b * k_groups) * run_b + k % run_b
        copy: N * (groups - k_groups)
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
