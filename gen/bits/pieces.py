"""Cuts fields into the pieces of each word, for code that builds a descriptor at run time."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gen.bits.encode import Segment
from gen.errors import SpecError
from gen.model import WORD, Field


@dataclass(frozen=True)
class Piece:
    """A run of bits from one register. First take `log2`, if set, and add `bias`."""

    source: Any
    start: int
    width: int
    to: int
    log2: bool
    bias: int


@dataclass(frozen=True)
class Word:
    register: Any
    keep: int  # the bits that no segment covers
    constant: int
    pieces: list[Piece]
    fields: list[str]  # those worth naming in a comment

    def parts(self, bits: int) -> list[dict[str, Any]]:
        """The word in parts of `bits`, if each is a constant or a whole part of one register."""
        parts = [self._part(low, bits) for low in range(0, WORD, bits)]
        return [{**part, "high": part["start"] > 0} for part in parts if part] if all(parts) else []

    def _part(self, low: int, bits: int) -> dict[str, Any] | None:
        mask = (1 << bits) - 1
        if kept := self.keep >> low & mask:
            return {"source": self.register, "start": low} if kept == mask else None
        inside = [p for p in self.pieces if p.to < low + bits and low < p.to + p.width]
        if not inside:
            return {"source": hex(self.constant >> low & mask), "start": 0}
        piece = inside[0]
        is_copy = (piece.to, piece.width) == (low, bits) and not (piece.log2 or piece.bias)
        if is_copy and piece.start % bits == 0:
            return {"source": piece.source, "start": piece.start}
        return None


def cut_words(segments: list[Segment], into: Any) -> Iterator[Word]:
    """The words of the registers `into` that change."""
    for index in range(into.size):
        base = index * WORD
        if inside := [s for s in segments if s.low < base + WORD and base < s.low + s.width]:
            yield _word(into[index], inside, base)


def _word(register: Any, segments: list[Segment], base: int) -> Word:
    full = (1 << WORD) - 1
    keep, constant, named = full, 0, []
    pieces: list[Piece] = []
    for segment in segments:
        keep &= ~(((1 << segment.width) - 1) << segment.low >> base)
        if not isinstance(segment.content, int):
            pieces += _pieces(segment, segment.content, base)
            named.append(segment.field.name)
        elif bits := segment.content << segment.low >> base & full:
            constant |= bits
            named.append(segment.field.name)
    named = named or [segment.field.name for segment in segments if keep]
    pieces.sort(key=lambda piece: piece.to)
    return Word(register, keep, constant, pieces, list(dict.fromkeys(named)))


def _pieces(segment: Segment, source: Any, base: int) -> Iterator[Piece]:
    field = segment.field
    log2, bias, shift = (False, 0, 0) if field.item_bits else _recipe(field)
    if (log2 or bias) and (source.size > 1 or segment.width + shift > WORD):
        raise SpecError(f"at run time, the encoding of {field.name} works on one register only")
    bit, end = max(segment.low, base), min(segment.low + segment.width, base + WORD)
    while bit < end:
        register, start = divmod(bit - segment.low + shift, WORD)
        width = min(end - bit, WORD - start)
        if register < source.size:  # above a short source, the field is zero
            yield Piece(source[register], start, width, bit - base, log2, bias)
        bit += width


def _recipe(field: Field) -> tuple[bool, int, int]:
    """An encoding as (log2 or not, then add, then shift right), which scalar code can do."""
    if field.codes is not None:
        return _recipe_of_table(field, field.codes)
    node = field.encoder.tree if field.encoder else ast.Name("x")
    shift = bias = 0
    match node:
        case ast.BinOp(inner, ast.RShift(), ast.Constant(int(n))):
            node, shift = inner, n
        case ast.BinOp(inner, ast.Div() | ast.FloorDiv(), ast.Constant(int(n))) if n & -n == n:
            node, shift = inner, n.bit_length() - 1
    match node:
        case ast.BinOp(inner, ast.Add() | ast.Sub() as op, ast.Constant(int(n))):
            node, bias = inner, n if isinstance(op, ast.Add) else -n
    if ast.unparse(node) not in ("x", "log2(x)"):
        forms = "at run time an encoding can only take log2, add a number and shift right"
        raise SpecError(f"{field.name} must be a constant: {forms}", field.loc)
    return ast.unparse(node) != "x", bias, shift


def _recipe_of_table(field: Field, codes: dict[Any, int]) -> tuple[bool, int, int]:
    if all(isinstance(value, int) for value in codes):
        if len(biases := {code - value for value, code in codes.items()}) == 1:
            return False, biases.pop(), 0
        biases = {code - value.bit_length() + 1 for value, code in codes.items()}
        if len(biases) == 1 and all(value > 0 and value.bit_count() == 1 for value in codes):
            return True, biases.pop(), 0
    raise SpecError(f"{field.name} must be a constant: its codes follow no simple rule", field.loc)
