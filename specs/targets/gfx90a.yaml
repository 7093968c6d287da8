# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: CDNA 2 (MI200).
extends: cdna
cpu: gfx90a
isa: {matrix: amd_cdna2}
