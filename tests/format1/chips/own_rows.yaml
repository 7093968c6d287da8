version: 1
kind: isa
instructions:
  v_sin_f32: {like: v_mov_b32, tags: {slow_unit: true}}
hazards:
  after_slow_unit:
    before: a slow result is read
    first: {is: [slow_unit], uses: [write]}
    then: {is: [valu]}
    wait: 3
    warn: false   # it always holds
    cure: three more instructions
