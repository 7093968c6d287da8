# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: Xe-HPG (Alchemist).
extends: xe
cpu: 12p71
features: {dpas: true, dpasw: true}
