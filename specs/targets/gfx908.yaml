# yaml-language-server: $schema=../../schema/target.schema.json
version: 1
kind: target
doc: CDNA 1 (MI100).
extends: amdgpu
cpu: gfx908
lanes: 64
