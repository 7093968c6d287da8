version: 1
kind: block
extends: f16
require: []   # odd tiles are meant
also_require:
  # the register budget
  - that: tile_m <= 9
    message: small tiles
patterns:
  one:
    require: [{that: tile_n < 40, message: narrow}]   # kept
    also_require: [{that: tile_n > 0, message: some}]
    steps:
      - {use: pause, with: {length: 3, twice: 2 * length}}
      - asm: s_nop {{ 1 if target.matrix == 'gfx942' else 0 }}
snippets:
  pause: [asm: "s_sleep {{ twice }}"]
