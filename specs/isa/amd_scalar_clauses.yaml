# yaml-language-server: $schema=../../schema/isa.schema.json
version: 2
kind: isa
doc: With XNACK, a run of scalar loads may be replayed, so none may spoil an input of the run.

hazards:
  scalar_clause:
    before: a run of scalar loads goes on that overwrites one of its inputs, if XNACK is on
    first: {is: [smem], uses: [write]}
    then: {is: [smem]}
    when: rewrites(then, 'smem')
    any_registers: true
    wait: 0 if target.xnack == 'off' else 1
    assumed: target.xnack == 'any'
