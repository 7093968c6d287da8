# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: Xe2 (Lunar Lake, Battlemage).
extends: xehpc
cpu: "2"
stand_in: 12p72
let: {tokens: 32 if grfs == 256 else 16}
