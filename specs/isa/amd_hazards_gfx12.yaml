# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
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
  partial_forwarding: null

# They are gfx11's, but in either wave size, and any read arms them for good.
queues:
  salu_to_sgpr:
    armed_by: &vector_reads {is: [valu], uses: [read], operands: null}
    armed_once: false
    stops: &any_reader {is: [valu, salu]}
    fix_up: &sa_sdst s_wait_alu depctr_sa_sdst(0)
  salu_to_vcc:
    armed_by: *vector_reads
    armed_once: false
    stops: *any_reader
    finished_by: {is: [valu], uses: [write], files: [vcc]}
    fix_up: *sa_sdst
  valu_to_sgpr:
    armed_by: *vector_reads
    armed_once: false
    finished_by: {is: [salu], uses: [read, accumulate], files: [s]}
    fix_up: s_wait_alu depctr_va_sdst(0)
  valu_to_vcc:
    armed_by: *vector_reads
    armed_once: false
    finished_by: {is: [salu], files: [vcc]}
    fix_up: s_wait_alu depctr_va_vcc(0)

instructions:
  salu:  &always {joins: {sgpr: {when: true}, vcc: {when: true}}}
  unary: *always
  buffer:
    waits: &all {salu_to_sgpr: {queue: salu_to_sgpr}, salu_to_vcc: {queue: salu_to_vcc}, valu_to_sgpr: {queue: valu_to_sgpr}, valu_to_vcc: {queue: valu_to_vcc}}
  s_load_{width:widths}: {waits: *all}
