version: 1
kind: block
extends: tree_sum.yaml
kernel: {threads: target.lanes}
