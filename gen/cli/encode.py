"""`tilegen encode`"""

import json
from argparse import Namespace

from gen.bits import encode
from gen.cli.sweep import read_sweep
from gen.errors import SpecError
from gen.model import load_layout
from gen.source import Library, Ref

WORDS_A_LINE = 4


def run(args: Namespace, library: Library) -> int:
    layout = load_layout(library, Ref(args.layout))
    sweep = read_sweep(args, library)
    for name, choices in sweep.params.items():
        if len(choices) > 1:
            raise SpecError(f"encode takes one value for {name}; a list is written {name}=[1,2]")
    words = encode(layout, {name: choices[0] for name, choices in sweep.params.items()})
    if args.json:
        print(json.dumps({"words": words}))
    else:
        for start in range(0, len(words), WORDS_A_LINE):
            print(" ".join(f"0x{word:08x}" for word in words[start : start + WORDS_A_LINE]))
    return 0
