version: 1
kind: target
extends: gfx942   # all but the names below
isa: {hazards: own_hazards.yaml, extra: own_rows.yaml}
features: {fast_path: true}
tables: {stepping: 2, simd: {ports: 4}}
rename: {s_sleep_var: s_sleep}
snippets:
  pause: [asm: "s_sleep_var {{ target.stepping + target.simd.ports }}"]
