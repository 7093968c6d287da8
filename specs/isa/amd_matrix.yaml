# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: |
  What every matrix instruction does. A family fills in the tables, which the matrix blocks read
  too. It also says which row is which, and gives type_a, type_b and type_d by `let`.

tables:
  products: {}        # the instructions that matrix.yaml can choose from
  has_sparse: false   # and whether sparse.yaml can, from `sparse_products`
  runs: {}            # by type, the most steps of k that lie together in one lane; else all of its own
  sum_runs: {}        # by type, the rows of the sum that lie together in one lane
  sum_order: {2: [0, 1], 4: [0, 1, 2, 3]}   # which group of lanes each run goes to, by how many there are
  sums_in: [vgpr]
  doubled: false      # each 16 lanes hold all of A and B
  sparse_runs_alike: true   # a sparse A has the runs of its B, which are 16 bytes; else one run a lane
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
      run_d: min(sum_runs[type_d], M / groups)
      copies: range(M * k_groups, target.lanes, M)
    for: {i: M, j: N, k: K}
    formula: d += a * b
    values:
      a:
        type: "{{ type_a }}"
        lane: i + M * (k // run_a % k_groups)
        slot: k // (run_a * k_groups) * run_a + k % run_a
        copy: copies
      b:
        type: "{{ type_b }}"
        lane: j + N * (k // run_b % k_groups)
        slot: k // (run_b * k_groups) * run_b + k % run_b
        copy: copies
      d:
        type: "{{ type_d }}"
        from: C
        lane: j + N * sum_order[groups][i // run_d % groups]
        slot: i // (run_d * groups) * run_d + i % run_d
    require:
      - that: not (overlap(D, A) or overlap(D, B))
        message: the result overlaps A or B, which the assembler allows and the hardware does not
      - that: C.number == D.number or not overlap(C, D)
        message: C partly overlaps the result; it must be the same registers, or apart

  # Lies over a family's row. Of each four steps of k, A has two; X says which, in two bits each.
  sparse:
    operands: [D, A, B, X]
    let:
      C: D
      b_run: min(K / groups, 128 / bits[type_b])
      a_run: b_run if sparse_runs_alike else K / groups
    for: {i: M, j: N, four: K / 4, kept: 2, k: 4}
    formula: d += a * b * (x == k)
    values:
      a:
        lane: &lane i + M * (4 * four // a_run % groups)
        slot: (4 * four // (a_run * groups) * a_run + 4 * four % a_run) / 2 + kept
      x:
        type: u2
        lane: *lane
        slot: (index_set * K / groups + 4 * four // (a_run * groups) * a_run + 4 * four % a_run) / 2 + kept
      b:
        lane: j + N * (4 * four // b_run % groups)
        slot: 4 * four // (b_run * groups) * b_run + 4 * four % b_run + k
      d: {from: D}
