# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: Hopper with the instructions that no later chip has, such as wgmma.
extends: sm_90
cpu: sm_90a
features: {wgmma: true}
tables: {ptx_version: "8.1"}   # for st.async
