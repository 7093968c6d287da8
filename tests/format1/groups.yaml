version: 1
kind: block
target: sm_90
params: {large: {default: 0}, groups: {type: integer, auto: "target.resident[large]"}}
patterns: {p: {steps: [asm: "mov.u32 %r0, {{ groups }};"]}}
