"""Talks to the user: colour and progress on a terminal, plain text elsewhere."""

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TextIO, TypeVar

T = TypeVar("T")

ERASE_LINE = "\r\x1b[K"
COLOURS = {
    "1;31": r"\berror:|^FAILED|(?<=\| ) *\^$",
    "1;33": r"\bwarning:|not checked:|^skipped|^partial|^passed over",
    "1;32": r"^ok\b",
    "1": r"^(?:\+\+\+|---) .*|^\w[\w ]*:$",
    "36": r"\bnote:|^@@.*",
    "32": r"^\+.*",
    "31": r"^-(?!-).*",
}


def paint(text: str, stream: TextIO) -> str:
    """The text with colours, if the stream is a terminal that wants them."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not stream.isatty():
        return text
    codes, marked = ["", *COLOURS], "|".join(f"({pattern})" for pattern in COLOURS.values())
    return re.sub(f"(?m){marked}", lambda m: f"\x1b[{codes[m.lastindex or 0]}m{m[0]}\x1b[0m", text)


def tell(result: object = "", end: str = "\n") -> None:
    """Print a line of the result, on stdout."""
    print(paint(str(result), sys.stdout), end=end)


def say(remark: object) -> None:
    """Print a remark or an error, on stderr, over any progress line."""
    try:
        sys.stdout.flush()
    finally:
        sys.stderr.write(f"{ERASE_LINE * sys.stderr.isatty()}{paint(str(remark), sys.stderr)}\n")


def progress(items: Iterable[T], total: int, verb: str) -> Iterator[T]:
    """Pass some items through, and show on a terminal how many have gone by."""
    shown, is_watched = time.monotonic(), sys.stderr.isatty()
    try:
        for done, item in enumerate(items):
            if is_watched and time.monotonic() - shown > 0.1:
                shown = time.monotonic()
                print(f"{ERASE_LINE}{verb} {done:,} of {total:,}", end="\r", file=sys.stderr)
            yield item
    finally:
        sys.stderr.write(f"{ERASE_LINE}\r" * is_watched)
