# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: Xe-HP. Whether it has f64 is unconfirmed, so it counts as absent.
extends: xe
cpu: 12p5
features: {dpas: true, dpasw: true}
