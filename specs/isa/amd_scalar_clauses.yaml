# yaml-language-server: $schema=../../schema/isa.schema.json
version: 1
kind: isa
doc: With XNACK, a run of scalar loads may be replayed, so none may spoil an input of the run.

hazards:
  scalar_clause_reuses_input:
    before: a scalar load overwrites the input of one just before it, if XNACK is on
    first: {is: [smem], uses: [read]}
    then: {is: [smem], uses: [write]}
    skips: [smem]
    reach: 5
    wait: 1
    warn: true
  scalar_clause_cannot_repeat:
    before: one of two scalar loads overwrites its address, if XNACK is on
    first: {is: [smem], uses: [write]}
    then: {is: [smem]}
    when: then.overwrites_address or first.overwrites_address
    any_registers: true
    skips: [smem]
    reach: 5
    wait: 1
    warn: true
