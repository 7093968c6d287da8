# yaml-language-server: $schema=../../../schema/target.schema.json
version: 2
kind: target
doc: How Intel Xe builds one word of a layout. docs/layouts.md lists the names it gets.

tables: {word_bits: 32}

snippets:
  word:
    - let:
        w: "{{ word }}.{{ slot }}"
        note: ('  // ' + join(fields) if fields else '')
        after: ('{A@1}' if has('pipes') else '{@1}')
      steps:
        - when: not keep
          asm: (W) mov (1|M0) {{ w }}<1>:ud {{ hex(constant) }}:ud{{ note }}
        - when: keep
          asm: |
            (W) and (1|M0) {{ w }}<1>:ud {{ w }}<0;1,0>:ud {{ hex(keep) }}:ud {{ after }}{{ note }}
            (W) or (1|M0) {{ w }}<1>:ud {{ w }}<0;1,0>:ud {{ hex(constant) }}:ud {{ after }}
        - for: {p: pieces}
          let:
            t: "{{ scratch }}.0"
            source: "{{ p.source }}.{{ p.slot }}"
            x: t if p.log2 or p.bias else source
            shift: ('shl' if p.to > p.start else 'shr')
          steps:
            - when: p.log2
              asm: (W) fbl (1|M0) {{ t }}<1>:ud {{ source }}<0;1,0>:ud {{ after }}
            - when: p.bias
              asm: (W) add (1|M0) {{ t }}<1>:ud {{ t if p.log2 else source }}<0;1,0>:ud {{ p.bias }}:d {{ after }}
            - asm: |
                (W) {{ shift }} (1|M0) {{ t }}<1>:ud {{ x }}<0;1,0>:ud {{ abs(p.to - p.start) }}:uw {{ after }}
                (W) and (1|M0) {{ t }}<1>:ud {{ t }}<0;1,0>:ud {{ hex((1 << p.width) - 1 << p.to) }}:ud {{ after }}
                (W) or (1|M0) {{ w }}<1>:ud {{ w }}<0;1,0>:ud {{ t }}<0;1,0>:ud {{ after }}
