"""The `pack` step: cuts fields into pieces of words. The target's data picks the instructions."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from gen import library
from gen.errors import Loc, SpecError, closest, plural, unknown
from gen.expr import new_scope
from gen.layout.encode import Segment, segments, words_needed
from gen.layout.field import Field
from gen.layout.spec import WORD, Layout
from gen.listing import Line
from gen.registers import Array, Register
from gen.steps import Step, read_snippets
from gen.target import Target
from gen.values import Value, describe

if TYPE_CHECKING:
    from gen.runner import Runner

FULL = (1 << WORD) - 1
HALF = WORD // 2

_layout_of = lru_cache(maxsize=64)(Layout)


def layout_on(target: Target, layout: library.Document) -> Layout:
    """The layout; or the overlay that this target has in its place."""
    overlays = target.data.section("layouts")
    if layout.name not in overlays and (meant := closest(layout.name, overlays)):
        overlay = library.open_named(overlays[meant], "layout", overlays.locs[meant])
        parents = [source.path.stem for source in overlay.sources]
        if layout.name in parents and meant not in parents:
            raise SpecError(unknown("layout", meant, parents[1:]), overlays.key_locs[meant])
    if layout.name in overlays:
        layout = library.open_named(overlays[layout.name], "layout", overlays.locs[layout.name])
    return _layout_of(layout)


@dataclass(frozen=True)
class Pack:
    """What one `pack` promised, for `check`."""

    loc: Loc
    layout: Layout
    into: Register
    given: Mapping[str, Any]
    whole: bool
    lines: list[Line]


@dataclass
class _NoScratch(Value):
    loc: Loc

    @property
    def text(self) -> str:  # type: ignore[override]
        raise SpecError(
            "a word is made of several values: give 'pack' a 'scratch' register", self.loc
        )


def pack(
    runner: Runner,
    layout: Layout,
    loc: Loc,
    into: Any,
    scratch: Any,
    fields: Mapping[str, Any],
    whole: bool,
) -> None:
    into = _register(into, "'into'")
    scratch = scratch and _register(scratch, "'scratch'")[0]
    given = {name: _as_registers(value) for name, value in fields.items() if value is not None}
    try:
        parts = segments(layout, given, whole)
        if not whole:
            _refuse_mixed_modes(layout, runner.listing.packs, into, given)
    except SpecError as error:
        raise error.noting("packed here", loc) from None
    needed = words_needed(layout, given)
    if into.array.file.bits != WORD or into.size not in layout.sizes or into.size < needed:
        sizes = " or ".join(str(size) for size in layout.sizes if size >= needed)
        raise SpecError(
            f"these fields take {sizes} words, and {into.label} has {plural(into.size, 'register')}"
        )
    _check_sources(parts, into, scratch)

    target, first = runner.listing.target, len(runner.lines)
    steps = _word_steps(target)
    for n in range(into.size):
        names = _word(into[n], [part for part in parts if _touches(part, n)], n * WORD)
        if names["keep"] != FULL:
            runner.run(
                steps,
                new_scope(
                    {**names, "scratch": scratch or _NoScratch(loc), "target": target},
                    has=target.has,
                ),
            )
    runner.listing.packs.append(Pack(loc, layout, into, given, whole, runner.lines[first:]))


def _refuse_mixed_modes(
    layout: Layout, earlier: list[Pack], into: Register, given: Mapping[str, Any]
) -> None:
    """If this block built the descriptor, the updated one must be legal as a whole."""
    fields: dict[str, Any] | None = None
    for previous in earlier:
        if previous.layout is layout and previous.into.overlaps(into):
            fields = {} if previous.whole else fields
            if fields is not None:
                fields |= previous.given
    if fields is not None:
        kept = {n: v for n, v in fields.items() if not layout.fields[n].depends_on & given.keys()}
        segments(layout, {**kept, **given})


def _word_steps(target: Target) -> tuple[Step, ...]:
    reference = target.data.need("packing", f"to pack a layout, {target.name}")
    return _steps_of(library.open_named(reference, "target", target.data.locs["packing"]))


@lru_cache(maxsize=16)
def _steps_of(packing: library.Document) -> tuple[Step, ...]:
    packing.data.section("snippets").need("word", "a 'packing' file's 'snippets'")
    return read_snippets(packing.data)["word"]


def _register(value: Any, what: str) -> Register:
    value = _as_registers(value)
    if not isinstance(value, Register):
        raise SpecError(f"{what} must be a register or an array, not {describe(value)}")
    return value


def _as_registers(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_registers(item) for item in value]
    return value.whole() if isinstance(value, Array) else value


def _check_sources(parts: list[Segment], into: Register, scratch: Register | None) -> None:
    sources = [(p.field.name, p.content) for p in parts if isinstance(p.content, Register)]
    for name, source in [*sources, *([("'scratch'", scratch)] if scratch else [])]:
        if source.array.file is not into.array.file:
            raise SpecError(
                f"{name} is in {source.label}, and must be in the '{into.array.file.name}' file"
            )
        if source.overlaps(into):
            raise SpecError(f"{name} is in {source.label}, inside the descriptor being built")
        if scratch and source is not scratch and source.overlaps(scratch):
            raise SpecError(f"{name} is in {source.label}, which is also the scratch register")


def _touches(part: Segment, word: int) -> bool:
    return part.low < (word + 1) * WORD and word * WORD < part.low + part.width


def _word(word: Register, parts: list[Segment], base: int) -> dict[str, Any]:
    """The names that a target's `word` snippet sees. docs/layouts.md describes them."""
    keep, constant, named = FULL, 0, []
    pieces: list[dict[str, Any]] = []
    for part in parts:
        keep &= ~(((1 << part.width) - 1) << part.low >> base)
        if isinstance(part.content, Register):
            pieces += _pieces(part, part.content, base)
            named.append(part.field.name)
        elif bits := part.content << part.low >> base & FULL:
            constant |= bits
            named.append(part.field.name)
    pieces.sort(key=lambda piece: piece["to"])
    halves = [_half(word, keep, constant, pieces, shift) for shift in (0, HALF)]
    two_sources = all(halves) and (pieces or keep) and not any(p["width"] == WORD for p in pieces)
    return {
        "word": word,
        "keep": keep,
        "constant": constant,
        "pieces": pieces,
        "halves": halves if two_sources else [],
        "fields": list(dict.fromkeys(named or [part.field.name for part in parts if keep])),
    }


def _pieces(part: Segment, source: Register, base: int) -> Iterator[dict[str, Any]]:
    """Runs of bits that lie in one source register and in this word."""
    log2, bias, shift = (False, 0, 0) if part.field.item_bits else _recipe(part.field)
    if (log2 or bias) and (source.size > 1 or part.width + shift > WORD):
        raise SpecError(
            f"at run time, the encoding of {part.field.name} works on one register only"
        )
    bit, end = max(part.low, base), min(part.low + part.width, base + WORD)
    while bit < end:
        register, start = divmod(bit - part.low + shift, WORD)
        width = min(end - bit, WORD - start)
        if register < source.size:  # above a short source, the field is zero
            piece = {"source": source[register], "start": start, "width": width, "to": bit - base}
            yield {**piece, "log2": log2, "bias": bias}
        bit += width


def _recipe(field: Field) -> tuple[bool, int, int]:
    """An encoding as (log2 or not, then add, then shift right), which scalar code can do."""
    if field.codes is not None:
        return _recipe_of_table(field, field.codes)
    node = field.encoder.parse(field.encoder.source) if field.encoder else ast.Name("x")
    shift = bias = 0
    match node:
        case ast.BinOp(inner, ast.RShift(), ast.Constant(int(n))):
            node, shift = inner, n
        case ast.BinOp(inner, ast.Div() | ast.FloorDiv(), ast.Constant(int(n))) if (
            n.bit_count() == 1
        ):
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


def _half(
    word: Register, keep: int, constant: int, pieces: list[dict[str, Any]], shift: int
) -> dict[str, Any] | None:
    """A half of the word, if it is a constant or just a half of one register."""
    mask = (1 << HALF) - 1
    inside = [p for p in pieces if p["to"] < shift + HALF and shift < p["to"] + p["width"]]
    if kept := keep >> shift & mask:
        return {"source": word, "high": bool(shift)} if kept == mask else None
    if not inside:
        return {"source": hex(constant >> shift & mask), "high": False}
    piece = inside[0]
    plain = piece["width"] == HALF and piece["to"] == shift and not (piece["log2"] or piece["bias"])
    if plain and piece["start"] % HALF == 0:
        return {"source": piece["source"], "high": bool(piece["start"])}
    return None
