# yaml-language-server: $schema=../../../schema/target.schema.json
version: 2
kind: target
doc: How PTX builds one register of a layout, of 32 or 64 bits. docs/layouts.md lists the names it gets.

tables: {any_file: true}

snippets:
  word:
    - let: {note: "'  // ' + join(fields) if fields else ''"}
      steps:
        - when: not keep
          asm: mov.b{{ bits }} {{ word }}, {{ hex(constant) }};{{ note }}
        - when: keep
          asm: |
            and.b{{ bits }} {{ word }}, {{ word }}, {{ hex(keep) }};{{ note }}
            or.b{{ bits }} {{ word }}, {{ word }}, {{ hex(constant) }};
        - for: {p: pieces}
          let:
            x: scratch if p.source_bits != bits else p.source
            y: scratch if p.log2 else x
            z: scratch if p.bias else y
          steps:
            - when: p.source_bits < bits
              asm: cvt.u64.u32 {{ scratch }}, {{ p.source }};
            - when: p.source_bits > bits
              asm: mov.b64 {{{ join(['_', scratch] if p.slot else [scratch, '_']) }}}, {{ p.source }};
            - when: p.log2   # bfind gives 32 bits, whatever it reads
              asm: |
                { .reg .b32 found; bfind.u{{ bits }} found, {{ x }}; cvt.u{{ bits }}.u32 {{ scratch }}, found; }
            - when: p.bias
              asm: add.s{{ bits }} {{ scratch }}, {{ y }}, {{ p.bias }};
            - when: p.start
              asm: shr.b{{ bits }} {{ scratch }}, {{ z }}, {{ p.start }};
            - asm: bfi.b{{ bits }} {{ word }}, {{ scratch if p.start else z }}, {{ word }}, {{ p.to }}, {{ p.width }};
