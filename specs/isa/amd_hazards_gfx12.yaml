# yaml-language-server: $schema=../../schema/isa.schema.json
version: 1
kind: isa
doc: |
  The hazards of gfx12. Once a vector instruction has read a pair of SGPRs, the hardware no
  longer holds back a reader of their next value: s_wait_alu must.
extends: amd_hazards_gfx11

hazards:
  transcendental_to_vector: null
  transcendental_kept_by_dpp: null
  parity_of_first_sources: null
  parity_of_second_sources: null

queues:
  salu_to_sgpr:
    what: &scalar scalar write
    files: [s]
    armed_by: {is: [valu], uses: [read], files: [s]}
    stops: &any_reader {is: [valu, salu], uses: [read, accumulate]}
    cure: &sa_sdst s_wait_alu depctr_sa_sdst(0)
  salu_to_vcc:
    what: *scalar
    files: [vcc]
    armed_by: &vector_reads_vcc {is: [valu], uses: [read], files: [vcc]}
    stops: *any_reader
    finished_by: {is: [valu], uses: [write], files: [vcc]}
    cure: *sa_sdst
  valu_to_sgpr:
    what: &vector vector instruction's write
    files: [s]
    armed_by: {is: [valu], uses: [read], files: [s]}
    stops: &vector_reader {is: [valu], uses: [read]}
    finished_by: {is: [salu], uses: [read, accumulate], files: [s]}
    cure: s_wait_alu depctr_va_sdst(0)
  valu_to_vcc:
    what: *vector
    files: [vcc]
    armed_by: *vector_reads_vcc
    stops: *vector_reader
    finished_by: {is: [salu], files: [vcc]}
    cure: s_wait_alu depctr_va_vcc(0)

instructions:
  salu:  {joins: {sgpr: {queue: salu_to_sgpr}, vcc: {queue: salu_to_vcc}}}
  unary: {joins: {sgpr: {queue: valu_to_sgpr}, vcc: {queue: valu_to_vcc}}}
  s_wait_alu:
    waits:
      salu_to_sgpr: {queue: salu_to_sgpr, when: sa_sdst == 0}
      salu_to_vcc:  {queue: salu_to_vcc, when: sa_sdst == 0}
      valu_to_sgpr: {queue: valu_to_sgpr, when: va_sdst == 0}
      valu_to_vcc:  {queue: valu_to_vcc, when: va_vcc == 0}
  buffer:
    waits: &all {salu_to_sgpr: {queue: salu_to_sgpr}, salu_to_vcc: {queue: salu_to_vcc}, valu_to_sgpr: {queue: valu_to_sgpr}, valu_to_vcc: {queue: valu_to_vcc}}
  s_load_{width:widths}: {waits: *all}
