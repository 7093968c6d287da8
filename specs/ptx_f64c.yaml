# yaml-language-server: $schema=../schema/block.schema.json
version: 2
kind: block
doc: Complex double precision.
extends: ptx_tile

params:
  conj_a: {default: false, doc: Use the conjugate of A}
  conj_b: {default: false, doc: Use the conjugate of B}

registers:
  A: {file: b64, parts: {re: 1, im: 1}}
  B: {file: b64, parts: {re: 1, im: 1}}
  C: {file: b64, parts: {re: 1, im: 1}}
  Minus: {file: b64, symbol: Minus, clobbered: true}

computes:
  formula: c += (conj(a) if conj_a else a) * (conj(b) if conj_b else b)
  values:
    a: {type: f64c, at: "A[i, k]"}
    b: {type: f64c, at: "B[j, k]"}
    c: {type: f64c, at: "C[i, j]"}

snippets:
  # Part p of A (0 is re, 1 is im) by part q of B. PTX has no negated operand; ptxas folds the neg.
  term:
    - let:
        c: C[i, j][p ^ q]
        minus: (p & q) ^ (p & conj_a) ^ (q & conj_b)
      steps:
        - when: minus
          asm: neg.f64 {{ Minus }}, {{ A[i, k][p] }};
        - asm: fma.rn.f64 {{ c }}, {{ Minus if minus else A[i, k][p] }}, {{ B[j, k][q] }}, {{ c }};

patterns:
  snake:
    doc: A real outer product for each part of A, turning at each row so that neighbours share an operand.
    steps:
      - for: {k: unroll, p: 2, i: tile_m, n: 2 * tile_n}
        let:
          column: 2 * tile_n - 1 - n if (p * tile_m + i) % 2 else n
        use: term
        with: {j: column // 2, q: column % 2}
  rows:
    doc: A real outer product for each part of A.
    steps:
      - for: {k: unroll, p: 2, i: tile_m, j: tile_n, q: 2}
        use: term
  passes:
    doc: A pass over the tile for each of the four terms.
    steps:
      - for: {k: unroll, p: 2, q: 2, j: tile_n, i: tile_m}
        use: term
  elements:
    doc: The four terms of each element together.
    steps:
      - for: {k: unroll, j: tile_n, i: tile_m, p: 2, q: 2}
        use: term

cases:
  small: {params: {tile_m: 2, tile_n: 1, conj_b: true}}
