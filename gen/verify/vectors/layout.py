"""A layout's test vectors: legal descriptors at the corners of each field, and illegal ones."""

import random
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gen.bits import decode, encode, joined
from gen.bits.encode import split_words
from gen.errors import SpecError
from gen.model import WORD, Field, Layout
from gen.verify.machine import SEED
from gen.verify.vectors.files import Files

DRAWS = 300  # of random fields, to find the modes, and descriptors to put each corner in
KEPT = 8  # of those, for each mode
Given = dict[str, Any]


def of_layout(layout: Layout) -> Files:
    """The files, for one setting of its parameters."""
    chance, files = random.Random(SEED), Files()
    fields = [field for field in layout.present if not field.always_derived]
    legal: dict[tuple[int, ...], None] = {}
    firsts, tested = [], {field: _tested(layout, field) for field in layout.present}
    for drawn in _by_mode(layout, fields, chance).values():
        legal |= dict.fromkeys(words for _, words in drawn)
        firsts.append(max((words for _, words in drawn), key=len))
        for corner in ({f.name: value} for f in fields for value in _corners(f) + tested[f]):
            tries = (_encoded(layout, given | corner) for given, _ in drawn)
            legal |= dict.fromkeys(filter(None, [next(filter(None, tries), None)]))
    if not legal:
        raise SpecError(f"no legal {layout.name} came up; add one to its 'cases'", layout.loc)
    illegal = {reason: words for first in firsts for reason, words in _spoilt(layout, first)}
    for words in legal if layout.require else ():
        changed = [
            _with(words, f, raw) for f in fields for v in tested[f] if (raw := f.raw(v)) is not None
        ]
        illegal |= _faults(layout, changed, len(words))
    index: dict[str, Any] = {"layout": layout.name, "params": layout.settings}
    index["bits"] = bits = WORD * layout.sizes[-1]
    for name, descriptors in {"legal": list(legal), "illegal": list(illegal.values())}.items():
        index[name] = {"file": files.put(name, map(joined, descriptors), bits)}
        index[name]["descriptors"] = [_entry(layout, list(words)) for words in descriptors]
    return files.indexed(index)


def _entry(layout: Layout, words: list[int]) -> dict[str, Any]:
    decoded = decode(layout, words)
    stored = {name: layout.fields[name].extract(joined(words)) for name in decoded.fields}
    about = {"reasons": decoded.problems} if decoded.problems else {"fields": decoded.fields}
    return {"words": len(words), **about, "stored": stored}


def _encoded(layout: Layout, given: Given) -> tuple[int, ...] | None:
    with suppress(SpecError):
        words = encode(layout, given)
        return None if decode(layout, words).problems else tuple(words)
    return None


def _corners(field: Field) -> list[Any]:
    """Every choice; or both ends of its range, and their neighbours. A list is short or full."""
    if not field.item_bits:
        return field.choices or [*field.examples[:2], *field.examples[-2:]]
    widths = [bits for bits in range(1, min(field.width, 64) + 1) if field.width % bits == 0]
    pairs = [(item, bits) for bits in widths for item in field.item_codes or (0, (1 << bits) - 1)]
    return [[item] * count for item, bits in pairs for count in (1, field.width // bits)]


def _any_value(field: Field, chance: random.Random) -> Any:
    if field.item_bits or field.choices:
        return chance.choice(_corners(field))
    value, is_legal = field.decode(chance.getrandbits(field.width))
    return value if is_legal else chance.choice(field.examples or [value])


def _by_mode(
    layout: Layout, fields: list[Field], chance: random.Random
) -> dict[object, list[tuple[Given, tuple[int, ...]]]]:
    """Some legal choices of fields, with their words, by the fields that those words have."""
    names, found = {field.name for field in fields}, dict[object, list[Any]]()
    seeds = [{n: v for n, v in mode.setting.items() if n in names} for mode in layout.modes]
    draws = [*seeds, *(case.params for case in layout.cases.values())]
    for n in range(DRAWS + 4 * len(seeds)):
        share = chance.choice([0.1, 0.3, 0.6, 1])
        drawn = {f.name: _any_value(f, chance) for f in fields if chance.random() < share}
        draws.append(drawn | (seeds[n % len(seeds)] if n % 3 else {}))
    for given in draws:
        if given.keys() <= names and (words := _encoded(layout, given)):
            there = decode(layout, list(words)).fields
            mode = frozenset(name for name in there if layout.fields[name].when), len(words)
            found.setdefault(mode, []).append((given, words))
    return {
        mode: [*each[:2], *sorted(each[2:], key=lambda it: len(it[0]))[-KEPT:]]
        for mode, each in found.items()
    }


def _tested(layout: Layout, field: Field) -> list[Any]:
    """The numbers that a condition or a rule about a field has, and their neighbours."""
    tests = [*(r.that for r in layout.require), *(c for f in layout.present for c in f.conditions)]
    nodes = [node for test in tests if field.name in test.names for node in test.nodes]
    numbers = {node.value for node in nodes if type(node.value) is int and not field.item_bits}
    return sorted({number + step for number in numbers for step in (-1, 0, 1)})


def _with(words: tuple[int, ...], field: Field, raw: int) -> int:
    return joined(words) & ~field.place(-1) | field.place(raw)


def _spoilt(layout: Layout, words: tuple[int, ...]) -> Iterator[tuple[str, tuple[int, ...]]]:
    """The descriptor with one fault at a time: a bit changed, or a field just out of its range."""
    changed = [joined(words) ^ 1 << bit for bit in range(WORD * len(words))]
    for field in (field for field in layout.present if not field.item_bits):
        raws = [raw for raw in field.samples if not field.decode(raw)[1]]
        ends = [field.raw(end) for end in (field.min, field.max) if end is not None]
        near = [
            (end + step) % (1 << field.width) for end in ends if end is not None for step in (-1, 1)
        ]
        changed += [_with(words, field, raw) for raw in raws[:1] + raws[-1:] + near]
    return _faults(layout, changed, len(words))


def _faults(layout: Layout, numbers: list[int], size: int) -> Iterator[tuple[str, tuple[int, ...]]]:
    for number in numbers:
        words = split_words(number, size)
        if problems := decode(layout, words).problems:
            yield problems[0], tuple(words)
