"""`tilegen decode`"""

import json
import sys
from argparse import Namespace

from gen import limits
from gen.bits import decode
from gen.bits.paste import PasteReader
from gen.cli.encode import chosen_layout
from gen.cli.terminal import say
from gen.errors import SpecError, unknown
from gen.lang import show
from gen.source import Library


def run(args: Namespace, library: Library) -> int:
    """Print the fields of some words, and fail if they are illegal."""
    layout, fields = chosen_layout(args, library)
    for name in fields:
        raise SpecError(f"decode takes no fields: {unknown('parameter', name, layout.params)}")
    text = " ".join(args.words)
    if is_dump := text in ("", "-"):
        raw = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
        if len(raw) > limits.FILE_BYTES:
            raise SpecError(f"decode is limited to {limits.FILE_BYTES // 1024} KiB of input")
        text = raw.decode(json.detect_encoding(raw), errors="replace")
    reader = PasteReader(layout.sizes, args.radix, args.order, args.bits, is_dump)
    decoded = decode(layout, reader.read(text))
    if args.json:
        print(json.dumps({"fields": decoded.fields, "problems": decoded.problems}, default=float))
    else:
        width = max(map(len, decoded.fields), default=0)
        for name, value in decoded.fields.items():
            as_hex = f"(0x{value:x})" if isinstance(value, int) and value > 255 else ""
            words = [show(value), layout.fields[name].unit, as_hex]
            print(f"{name:{width}}  {' '.join(filter(None, words))}")
        for problem in decoded.problems:
            say(f"error: {problem}")
    return 1 if decoded.problems else 0
