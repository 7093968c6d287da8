# yaml-language-server: $schema=../../schema/target.schema.json
version: 2
kind: target
doc: NVIDIA Blackwell for workstations (RTX 50), as PTX. It has clusters and tensor copies, but no wgmma.
extends: sm_90
cpu: sm_120
tables: {capability: 120, ptx_version: "8.7", lds_bytes: 101376, multiprocessors: 170}
