# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: Xe-HPC (Ponte Vecchio).
extends: xe
cpu: 12p72
let: {tokens: 32}
files:
  r: {bits: 512}
features: {dpas: true, tf32: true, f64: true, wide_pipe: false, short_chains: true}
