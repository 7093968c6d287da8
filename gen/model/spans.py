"""Where a field's bits lie."""

import re
from itertools import pairwise
from typing import Any, NamedTuple

from gen import limits
from gen.errors import Loc, SpecError
from gen.source import Map, Seq

WORD = 32


class Span(NamedTuple):
    """A run of a descriptor's bits, which holds a field's stored bits from `start` up."""

    low: int
    width: int
    start: int = 0

    @property
    def high(self) -> int:
        return self.low + self.width - 1

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1

    @property
    def text(self) -> str:
        return f"{self.high}:{self.low}" if self.width > 1 else str(self.low)

    def cut(self, bits: int) -> list["Span"]:
        """At each multiple of `bits`."""
        edges = [self.low, *range(self.low // bits * bits + bits, self.high + 1, bits)]
        parts = pairwise([*edges, self.high + 1])
        return [Span(low, end - low, self.start + low - self.low) for low, end in parts]


def read_spans(data: Map, name: str) -> tuple[Span, ...]:
    """A field's pieces: the least significant first, although `bits` has it last."""
    data.need("bits", f"field '{name}'")
    pieces, words = _listed(data, "bits"), _listed(data, "word")
    if len(words) not in (0, 1, len(pieces)):
        raise SpecError("'word' is one number, or one for each piece of 'bits'", data.locs["word"])
    match [text for text, _ in pieces]:
        case [int(a), int(b)] if a != b + 1 and len({word for word, _ in words}) < 2:
            fix = f"write {max(a, b)}:{min(a, b)} for a range, or [{a}:{a}, {b}:{b}] for two bits"
            raise SpecError(f"other tools write a range so; {fix}", data.locs["bits"])
    spans: list[Span] = []
    for n, (text, loc) in reversed(list(enumerate(pieces))):
        high, low = _ends(str(text), loc)
        if words and high >= WORD:
            fix = "for a field that runs on, write word: [2, 1] and bits: [15:0, 31:0]"
            raise SpecError(f"beside 'word', bits count from 0 to {WORD - 1}; {fix}", loc)
        base = WORD * words[n % len(words)][0] if words else 0
        spans.append(Span(base + low, high - low + 1, sum(span.width for span in spans)))
        if base + high >= limits.LAYOUT_BITS or spans[-1].start + high - low >= limits.INTEGER_BITS:
            bounds = f"{limits.LAYOUT_BITS:,} bits, and a field to {limits.INTEGER_BITS:,}"
            raise SpecError(f"a layout is limited to {bounds}", loc)
    return tuple(spans)


def _listed(data: Map, key: str) -> list[tuple[Any, Loc]]:
    if isinstance(value := data.get(key), Seq):
        return list(zip(value, value.locs, strict=True))
    return [] if value is None else [(value, data.locs[key])]


def _ends(text: str, loc: Loc) -> tuple[int, int]:
    if not (ends := re.fullmatch(r"(\d{1,6})(?:\s*:\s*(\d{1,6}))?", text)):
        raise SpecError("'bits' is one bit, or high:low as in 31:16, or a list of those", loc)
    high, low = int(ends[1]), int(ends[2] or ends[1])
    if high < low:
        raise SpecError(f"'bits' has the high bit first: {low}:{high}", loc)
    return high, low
