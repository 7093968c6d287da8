# yaml-language-server: $schema=../../schema/block.schema.json
version: 2
kind: block
doc: |
  What AMD's GEMM kernels share: finding the block, its edges, and the stores.
  The axes 0, 1 and 2 are M, N and K. A line of a matrix is what lies together in memory.
  For A, B and C a child gives `bits`, of an element; `along`, the axis that a line runs along; and `across`.
extends: gemm_options
waits: auto

tables:
  widths: {1: ubyte, 2: ushort, 4: dword, 8: dwordx2, 12: dwordx3, 16: dwordx4}   # of an access, by its bytes

let:
  spare: 1 if target.generation == 125 else 0   # it may clamp an access that fits a buffer exactly
  outside: 1 << 31                              # an offset that no buffer reaches

registers:
  Launch:  {file: s, base: 0, size: target.launch_sgprs}
  Pointer: {file: s, shape: {matrix: 3}, size: 2, doc: "To this workgroup's part of A, B and C"}
  Pitch:   {file: s, shape: {matrix: 3}, doc: Bytes from one line to the next}
  Corner:  {file: s, shape: {axis: 2}, doc: The block's first row and column}
  Inside:  {file: s, shape: {axis: 3}, doc: "How many of its rows and columns exist, and K"}
  Output:  {file: s, size: 4, doc: The buffer resource of C}
  Thread:  {file: v, base: 0}
  Place:   {file: v, shape: {axis: 2}, doc: This lane's first row and column in the block}

snippets:
  # `leading` has the arguments that give the elements from one line to the next.
  find_block:
    - {for: {axis: 2}, use: group_id, with: {to: "Corner[axis]"}}
    - for: {x: 3}
      steps:
        - {use: load_argument, with: {to: "Pointer[x]", argument: "[A, B, C][x]"}}
        - {use: load_argument, with: {to: "Pitch[x]", argument: "leading[x]"}}
        - {use: load_argument, with: {to: "Inside[x]", argument: "[M, N, K][x]"}}
    - for: {axis: 2}
      set:
        Corner[axis]: Corner[axis] * extents[axis]
        Inside[axis]: min(Inside[axis] - Corner[axis], extents[axis])
    - for: {x: 3}
      let: {first: "[Corner[0], Corner[1], 0]"}
      set:
        Pitch[x]: Pitch[x] * bits[x] // 8
        Pointer[x]: Pointer[x] + first[across[x]] * Pitch[x] + first[along[x]] * bits[x] // 8

  # A buffer resource for matrix x. It ends with the last element that the block has, and drops later lines.
  describe:
    registers: {Bytes: {file: s}}
    steps:
      - set:
          Bytes: (Inside[across[x]] - 1) * Pitch[x] + Inside[along[x]] * bits[x] // 8 + spare
      - pack:
          layout: buffer_resource
          into: resource
          set: {base_address: "Pointer[x]", num_records: Bytes}

  # Sets the caller's Start to the offset of this lane's first element of C.
  find_output:
    - {use: describe, with: {x: 2, resource: Output}}
    - set:
        Start: Place[across[2]] * Pitch[2] + Place[along[2]] * (bits[2] / 8)

  # Sets the caller's Offset to that of the element `skip` further along its line.
  find_run:
    let: {axis: "along[2]", further: "skip * bits[2] / 8"}
    set:
      Offset: outside if is_ragged and Place[axis] + skip >= Inside[axis] else Start + further

  # Stores `size` registers there, and into the following lines.
  # `lines` has where each line's registers begin in `data`, and `apart` the bytes between two.
  store:
    registers: {Offset: {file: v}}
    steps:
      - use: find_run
      - for: {first: lines}
        steps:
          - {when: "first != lines[0]", set: {Offset: Offset + apart}}
          - for: {word: "range(0, size, 4)"}
            let:
              part: data[first + word:first + min(word + 4, size)]
              op: buffer_store_{{ widths[4 * part.size] }}
              address: "{{ Offset }}, {{ Output }}, {{ target.no_sgpr }} offen offset:{{ 4 * word }}"
            asm: "{{ op }} {{ part }}, {{ address }}"
