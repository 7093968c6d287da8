"""`tilegen decode`"""

import json
import sys
from argparse import Namespace

from gen import limits
from gen.bits import decode, read_words
from gen.cli.terminal import say
from gen.lang import show
from gen.model import load_layout
from gen.source import Library, Ref


def run(args: Namespace, library: Library) -> int:
    layout = load_layout(library, Ref(args.layout))
    text = " ".join(args.words)
    if text in ("", "-"):
        raw = sys.stdin.buffer.read(limits.FILE_BYTES)
        text = raw.decode(json.detect_encoding(raw), errors="replace")
    decoded = decode(layout, read_words(text))
    if args.json:
        print(json.dumps({"fields": decoded.fields, "problems": decoded.problems}))
    else:
        width = max(map(len, decoded.fields), default=0)
        for name, value in decoded.fields.items():
            as_hex = f"(0x{value:x})" if isinstance(value, int) and value > 255 else ""
            words = [show(value), layout.fields[name].unit, as_hex]
            print(f"{name:{width}}  {' '.join(filter(None, words))}")
        for problem in decoded.problems:
            say(f"warning: {problem}")
    return 1 if decoded.problems else 0
