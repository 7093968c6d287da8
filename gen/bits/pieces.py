"""Cuts fields into the pieces of each word, for code that builds a descriptor at run time."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gen.bits.encode import Segment
from gen.errors import SpecError
from gen.lang import Node
from gen.model import Field, Span
from gen.record import Record


class Piece(Record):
    """A run of bits from one word of a register. First take `log2`, if set, and add `bias`."""

    source: Any
    slot: int  # which word of that register
    source_bits: int  # the register's width
    start: int
    width: int
    to: int
    log2: bool
    bias: int


class Word(Record):
    """What one word of a descriptor is made of."""

    word: Any  # its register
    slot: int
    bits: int
    keep: int  # the bits that must stay as they are
    constant: int
    pieces: list[Piece]
    fields: list[str]  # those worth naming in a comment

    def parts(self, bits: int) -> list[dict[str, Any]]:
        """The word in parts of `bits`, if each is a constant or a whole part of one register."""
        parts = [self._part(low, bits) for low in range(0, self.bits, bits)]
        return list(filter(None, parts)) if all(parts) else []

    def _part(self, low: int, bits: int) -> dict[str, Any] | None:
        mask = (1 << bits) - 1
        if kept := self.keep >> low & mask:
            return {"source": self.word, "start": low} if kept == mask else None
        inside = [p for p in self.pieces if p.to < low + bits and low < p.to + p.width]
        if not inside:
            return {"source": hex(self.constant >> low & mask), "start": 0}
        piece = inside[0]
        is_copy = (piece.to, piece.width) == (low, bits) and not (piece.log2 or piece.bias)
        if is_copy and piece.start % bits == 0:
            return {"source": piece.source, "start": piece.start}
        return None


def cut_words(segments: list[Segment], into: Any, bits: int, end: int, whole: bool) -> list[Word]:
    """The words of `bits` that change, in the registers `into`, below the descriptor's `end`."""
    inside: dict[int, list[Segment]] = {base: [] for base in range(0, end, bits)}
    for segment in segments:
        for span in segment.span.cut(bits):
            inside.get(span.low // bits * bits, []).append(replace(segment, span=span))
    words = [(base, parts) for base, parts in inside.items() if parts or whole]
    return [_word(into, base, bits, parts, whole) for base, parts in words]


def _word(into: Any, base: int, bits: int, segments: list[Segment], whole: bool) -> Word:
    keep, constant, named = 0 if whole else (1 << bits) - 1, 0, []
    pieces: list[Piece] = []
    for segment in segments:
        span, content = segment.span, segment.content
        keep &= ~(span.mask << span.low - base)
        if not isinstance(content, int):
            pieces += _pieces(segment.field, span._replace(low=span.low - base), content, bits)
            named.append(segment.field.name)
        elif raw := content >> span.start & span.mask:
            constant |= raw << span.low - base
            named.append(segment.field.name)
    named = named or [segment.field.name for segment in segments if keep]
    pieces.sort(key=lambda piece: piece.to)
    register, offset = divmod(base, into.array.file.bits)
    fields = list(dict.fromkeys(named))
    return Word(into[register], offset // bits, bits, keep, constant, pieces, fields)


def _pieces(field: Field, span: Span, source: Any, bits: int) -> Iterator[Piece]:
    log2, bias, shift = (False, 0, 0) if field.item_bits else _recipe(field)
    register_bits = source.array.file.bits
    unit = min(bits, register_bits)
    if (log2 or bias) and (source.size > 1 or field.width + shift > unit):
        raise SpecError(f"at run time, the encoding of {field.name} works on one register only")
    if field.signed and field.width + shift > source.size * register_bits:
        message = f"{field.name} is signed, and takes {field.width + shift} bits"
        raise SpecError(f"{message}; {source.label} is too short, so extend its sign first")
    for bit, width, to in Span(span.start + shift, span.width, span.low).cut(unit):
        register, offset = divmod(bit, register_bits)
        if register < source.size:  # above a short source, the field is zero
            slot, start = divmod(offset, unit)
            yield Piece(source[register], slot, register_bits, start, width, to, log2, bias)


def _recipe(field: Field) -> tuple[bool, int, int]:
    """An encoding as (log2 or not, then add, then shift right), which scalar code can do."""
    if field.codes is not None:
        return _recipe_of_table(field, field.codes)
    x = Node("name", (), "x")
    node, shift, bias = field.encoder.tree if field.encoder else x, 0, 0
    match node:
        case Node(">>", (inner, Node("constant", _, int(n)))):
            node, shift = inner, n
        case Node("/" | "//", (inner, Node("constant", _, int(n)))) if n.bit_count() == 1:
            node, shift = inner, n.bit_length() - 1
    match node:
        case Node("+" | "-" as sign, (inner, Node("constant", _, int(n)))):
            node, bias = inner, n if sign == "+" else -n
    if node not in (x, Node("log2", (x,), ())):
        forms = "at run time an encoding can only take log2, add a number and shift right"
        raise SpecError(f"{field.name} must be a constant: {forms}", field.loc)
    return node != x, bias, shift


def _recipe_of_table(field: Field, codes: dict[Any, int]) -> tuple[bool, int, int]:
    if all(isinstance(value, int) for value in codes):
        if len(biases := {code - value for value, code in codes.items()}) == 1:
            return False, biases.pop(), 0
        biases = {code - value.bit_length() + 1 for value, code in codes.items()}
        if len(biases) == 1 and all(value > 0 and value.bit_count() == 1 for value in codes):
            return True, biases.pop(), 0
    raise SpecError(f"{field.name} must be a constant: its codes follow no simple rule", field.loc)
