# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: Xe-LP (Tiger Lake, DG1).
extends: xe
cpu: 12p1
params:
  grfs: {choices: [128]}
files:
  r: {hint: null}
features: {pipes: false}
