version: 2
kind: block
extends: tree_sum.yaml
kernel: {threads: target.lanes}
