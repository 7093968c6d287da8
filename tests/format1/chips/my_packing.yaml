# yaml-language-server: $schema=../../../schema/target.schema.json
version: 1
kind: target
doc: How AMD's scalar unit builds one word of a layout. docs/layouts.md lists the names it gets.

snippets:
  word:
    - let:
        note: ('  // ' + join(fields) if fields else '')
        by_halves: halves and (has('pack_hl') or halves[0].high <= halves[1].high)
      steps:
        - when: not pieces and not keep
          asm: s_mov_b32 {{ word }}, {{ hex(constant) if constant else 0 }}{{ note }}

        - when: by_halves
          asm: s_pack_{{ 'lh'[halves[0].high] }}{{ 'lh'[halves[1].high] }}_b32_b16 {{ word }}, {{ halves[0].source }}, {{ halves[1].source }}{{ note }}

        - when: (pieces or keep) and not by_halves
          steps:
            - when: keep and keep | constant != 0xffffffff
              asm: s_and_b32 {{ word }}, {{ word }}, {{ hex(keep) }}{{ '' if pieces or constant else note }}

            # The first piece of a new word is built in place; the others go through scratch.
            - for: {n: len(pieces)}
              let:
                p: pieces[n]
                out: scratch if n or keep else word
                x: out if p.log2 or p.bias else p.source
                ends: n == len(pieces) - 1 and not constant
                say: note if ends and not (n or keep) else ''
                mask: (1 << p.width) - 1
                shape: >
                  'whole' if p.width == 32 else 'up' if p.start == 0 and p.to + p.width == 32
                  else 'down' if p.to == 0 and p.start + p.width == 32
                  else 'in place' if p.start == p.to else 'cut'
              steps:
                - when: p.log2
                  asm: s_ff1_i32_b32 {{ out }}, {{ p.source }}
                - when: p.bias
                  asm: s_{{ 'add' if p.bias > 0 else 'sub' }}_u32 {{ out }}, {{ out if p.log2 else p.source }}, {{ abs(p.bias) }}
                - when: shape == 'whole' and not (p.log2 or p.bias)
                  asm: s_mov_b32 {{ out }}, {{ x }}{{ say }}
                - when: shape == 'up'
                  asm: s_lshl_b32 {{ out }}, {{ x }}, {{ p.to }}{{ say }}
                - when: shape == 'down'
                  asm: s_lshr_b32 {{ out }}, {{ x }}, {{ p.start }}{{ say }}
                - when: shape == 'in place'
                  asm: s_and_b32 {{ out }}, {{ x }}, {{ hex(mask << p.to) }}{{ say }}
                - when: shape == 'cut' and p.start == 0
                  asm: s_and_b32 {{ out }}, {{ x }}, {{ hex(mask) }}
                - when: shape == 'cut' and p.start > 0
                  asm: s_bfe_u32 {{ out }}, {{ x }}, {{ hex(p.width << 16 | p.start) }}{{ '' if p.to else say }}
                - when: shape == 'cut' and p.to > 0
                  asm: s_lshl_b32 {{ out }}, {{ out }}, {{ p.to }}{{ say }}
                - when: n or keep
                  asm: s_or_b32 {{ word }}, {{ word }}, {{ out }}{{ note if ends else '' }}

            - when: constant
              asm: s_or_b32 {{ word }}, {{ word }}, {{ hex(constant) }}{{ note }}
