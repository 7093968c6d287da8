"""`tilegen decode`"""

from __future__ import annotations

import json
import sys
from argparse import Namespace

from gen import limits
from gen.layout.decode import decode, read_words
from gen.specs import load_layout
from gen.terminal import say
from gen.values import show


def run(args: Namespace) -> int:
    layout = load_layout(args.layout)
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
