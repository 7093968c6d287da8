# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: Xe3 (Panther Lake).
extends: xehpc
cpu: "3"
stand_in: 12p72
