version: 1
kind: block
target: chips/own_names.yaml
patterns: {p: {steps: [use: pause]}}
