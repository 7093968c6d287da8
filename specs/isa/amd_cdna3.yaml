# yaml-language-server: $schema=../../schema/isa.schema.json
version: 1
kind: isa
doc: gfx942's wait states, and its FNUZ kinds of fp8.
extends: amd_cdna2

types:
  fp8: {dtype: float8_e4m3fnuz}
  bf8: {dtype: float8_e5m2fnuz}

instructions:
  mfma:
    let:
      passes: M / 2 if type in ['f32', 'f64'] else M / 4
      until_overlap: passes + (type != 'f32')
      until_factor: passes + 2 + (type != 'f32')
      until_c_is_free: 0 if type in ['f32', 'f64'] else passes - 1

hazards:
  packed_to_vector:
    before: a vector instruction uses a packed result
    first: {is: [valu], uses: [write]}
    then: {is: [valu]}
    wait: 1 if late else 0
    cure: "`s_nop 0`"
