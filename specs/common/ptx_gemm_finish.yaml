# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: |
  What `ptx_gemm` does to its sums before it stores them. A pattern runs `look_ahead` early, for loads;
  and then `for_column`, and `for_sum` for each register `x`. Its `row` and `column` count from Place.
  The pattern gives `rows`, those that a lane holds; and `span`, the columns of a warp.
extends: gemm_options

registers:
  Place:   {file: b32, shape: {axis: 2}, doc: This lane's first row and column in C}
  Left:    {file: b32, doc: This warp's first column}
  Exists:  {file: pred}
  Address: {file: b64}

snippets:
  look_ahead: []
  for_column: []
  for_sum: []

  # Address and Exists, for an element of C
  find_element:
    registers: {Row: {file: b32}, Column: {file: b32}, Pitch: {file: b32}, Stride: {file: b64}}
    steps:
      - {use: load_argument, with: {to: Address, argument: C}}
      - {use: load_argument, with: {to: Pitch, argument: ldc}}
      - {when: batched, use: load_argument, with: {to: Stride, argument: stride_c}}
      - set:
          Row: Place[0] + row
          Column: Place[1] + column
          Address: Address + c_bytes * ((Corner[2] * Stride if batched else 0) + Row * Pitch + Column)
          Exists: Row < Size[0] and Column < Size[1]

  # One value of an array that has one for each row, or for each column
  load_value:
    - {use: load_argument, with: {to: Address, argument: array}}
    - set:
        Address: Address + (4 if kind == 'f32' else 2) * ((Corner[2] * Size[side] if is_batched else 0) + At)
        Exists: At < Size[side]
    - use: load

  # A warp's lanes share the loads for its columns, and each later takes what it needs.
  load_columns:
    for: {n: "ceil_div(span, 32)"}
    registers: {At: {file: b32}}
    steps:
      - set: {At: Left + 32 * n + Thread % 32}
      - {use: load_value, with: {to: "values[n]", side: 1}}
  take_column:
    registers: {Lane: {file: b32}}
    steps:
      - set: {Lane: "Place[1] - Left + column % 32"}
      - asm: shfl.sync.idx.b32 {{ to }}, {{ values[column // 32] }}, {{ Lane }}, 31, -1;

  # What lies at Address, as f32; or 0
  load:
    registers: {Half: {file: b16}}
    steps:
      - let: {bits: "32 if kind == 'f32' else 16", into: "to if kind == 'f32' else Half"}
        asm: |
          mov.b{{ bits }} {{ into }}, 0;
          @{{ Exists }} ld.global.b{{ bits }} {{ into }}, [{{ Address }}];
      - {when: kind != 'f32', asm: "cvt.f32.{{ kind }} {{ to }}, {{ Half }};"}

options:
  scales:
    when: type == 'fp8'
    kernel:
      args:
        ScaleA: {type: f32, shape: {i: M}}
        ScaleB: {type: f32, shape: {j: N}}
    computes: {formula: super; c = c * sa * sb, values: {sa: {at: "ScaleA[i]"}, sb: {at: "ScaleB[j]"}}}
    registers:
      RowScales:    {file: b32, shape: {r: len(rows)}}
      ColumnScales: {file: b32, shape: {n: "ceil_div(span, 32)"}}
      ColumnScale:  {file: b32}
    snippets:
      look_ahead:
        let: {kind: ('f32'), is_batched: batched}
        registers: {At: {file: b32}}
        steps:
          - use: super
          - {use: load_columns, with: {values: ColumnScales, array: ScaleB}}
          - for: {r: len(rows)}
            steps:
              - set: {At: "Place[0] + rows[r]"}
              - {use: load_value, with: {to: "RowScales[r]", array: ScaleA, side: 0}}
      for_column: [use: super, {use: take_column, with: {to: ColumnScale, values: ColumnScales}}]
      for_sum:
        - use: super
        - asm: |
            mul.rn.f32 {{ x }}, {{ x }}, {{ RowScales[r] }};
            mul.rn.f32 {{ x }}, {{ x }}, {{ ColumnScale }};
  batch_scales:
    when: batched and type == 'fp8'
    kernel: {args: {ScaleA: {shape: {i: M, n: batch}}, ScaleB: {shape: {j: N, n: batch}}}}
    computes: {values: {sa: {at: "ScaleA[i, n]"}, sb: {at: "ScaleB[j, n]"}}}

  scaled:
    snippets:
      for_sum:
        registers: {Alpha: {file: b32}, Beta: {file: b32}, Old: {file: b32}}
        steps:
          - use: super
          - {use: load_argument, with: {to: Alpha, argument: alpha}}
          - {use: load_argument, with: {to: Beta, argument: beta}}
          - use: find_element
          - asm: setp.neu.and.f32 {{ Exists }}, {{ Beta }}, 0.0, {{ Exists }};
          - {use: load, with: {to: Old, kind: type_c}}
          - asm: |
              mul.rn.f32 {{ x }}, {{ Alpha }}, {{ x }};
              fma.rn.f32 {{ x }}, {{ Beta }}, {{ Old }}, {{ x }};

  bias:
    registers: {Offsets: {file: b32, shape: {n: "ceil_div(span, 32)"}}, Offset: {file: b32}}
    snippets:
      look_ahead:
        - use: super
        - {use: load_columns, with: {values: Offsets, array: Bias, kind: type_c, is_batched: false}}
      for_column: [use: super, {use: take_column, with: {to: Offset, values: Offsets}}]
      for_sum: [use: super, asm: "add.rn.f32 {{ x }}, {{ x }}, {{ Offset }};"]

  relu: {snippets: {for_sum: [use: super, asm: "max.NaN.f32 {{ x }}, {{ x }}, 0.0;"]}}

  silu:
    snippets:
      for_sum:
        registers: {T: {file: b32}}
        steps:
          - use: super
          - asm: |
              mul.f32 {{ T }}, {{ x }}, -1.44269504;  // -log2(e)
              ex2.approx.ftz.f32 {{ T }}, {{ T }};
              add.f32 {{ T }}, {{ T }}, 1.0;
              rcp.approx.ftz.f32 {{ T }}, {{ T }};
              mul.f32 {{ x }}, {{ x }}, {{ T }};

  # max(x, 0) - |x| * erfc(|x| / sqrt(2)) / 2, with erfc by Abramowitz and Stegun's 7.1.26
  gelu:
    tables: {erfc: ["1.061405429", "-1.453152027", "1.421413741", "-0.284496736", "0.254829592", "0.0"]}
    snippets:
      for_sum:
        registers: {Magnitude: {file: b32}, T: {file: b32}, Bell: {file: b32}, Series: {file: b32}}
        steps:
          - use: super
          - asm: |
              abs.f32 {{ Magnitude }}, {{ x }};
              fma.rn.f32 {{ T }}, {{ Magnitude }}, 0.23164189, 1.0;
              rcp.approx.ftz.f32 {{ T }}, {{ T }};
              mul.f32 {{ Bell }}, {{ x }}, {{ x }};
              fma.rn.f32 {{ Bell }}, {{ Bell }}, -0.72134752, -1.0;  // -log2(e) / 2
              ex2.approx.ftz.f32 {{ Bell }}, {{ Bell }};
              mov.f32 {{ Series }}, {{ erfc[0] }};
          - {for: {n: "range(1, 6)"}, asm: "fma.rn.f32 {{ Series }}, {{ Series }}, {{ T }}, {{ erfc[n] }};"}
          - asm: |
              mul.f32 {{ Series }}, {{ Series }}, {{ Bell }};
              mul.f32 {{ Series }}, {{ Series }}, {{ Magnitude }};
              max.NaN.f32 {{ x }}, {{ x }}, 0.0;
              sub.f32 {{ x }}, {{ x }}, {{ Series }};
