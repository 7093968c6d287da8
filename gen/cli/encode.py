"""`tilegen encode`"""

import json
from argparse import Namespace
from typing import Any

from gen.bits import encode, joined
from gen.cli.sweep import read_sweep
from gen.errors import SpecError
from gen.model import Layout, layout_on, load_layout
from gen.source import Library, Ref

WORDS_A_LINE = 4


def run(args: Namespace, library: Library) -> int:
    """Print the words that some fields make."""
    words = encode(*chosen_layout(args, library), library.warn)
    if args.json:
        print(json.dumps({"words": words}))
    elif args.number:
        print(f"0x{joined(words):0{8 * len(words)}x}")
    else:
        for start in range(0, len(words), WORDS_A_LINE):
            print(" ".join(f"0x{word:08x}" for word in words[start : start + WORDS_A_LINE]))
    return 0


def chosen_layout(args: Namespace, library: Library) -> tuple[Layout, dict[str, Any]]:
    """The layout for the target and parameters of a command, and the fields that it gives."""
    layout, sweep = load_layout(library, Ref(args.spec)), read_sweep(args, library)
    for name, choices in sweep.params.items():
        if len(choices) > 1:
            message = f"{args.command} takes one value for {name}"
            raise SpecError(f"{message}; a list is written {name}=[1,2]")
    if sweep.size > 1:
        raise SpecError(f"{args.command} takes one target")
    selection = sweep.variant(0)[0]
    return layout_on(library, selection.target, layout).split(selection.params)
