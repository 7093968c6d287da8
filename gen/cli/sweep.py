"""Reads -t, -p, -D and --base, and crosses them into variants."""

import re
from argparse import Namespace
from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import Any

from gen import limits
from gen.errors import SpecError
from gen.expand import Selection
from gen.lang import show
from gen.model import Target, load_target
from gen.record import Record
from gen.source import Library, Ref
from gen.source.data import FLAGS, INTEGER, integer

TOO_MANY = f"a sweep is limited to {limits.VARIANTS:,} variants"


class Sweep(Record):
    """Every combination of a command's targets, patterns and parameter values."""

    targets: Sequence[Target | None]
    patterns: Sequence[str | None]
    params: dict[str, list[Any]]
    bases: dict[str, int]
    swept: list[str]  # parameters given as a range or several values, if only as 4..4

    @cached_property
    def size(self) -> int:
        return prod(map(len, [self.targets, self.patterns, *self.params.values()]))

    @property
    def selects(self) -> bool:
        return any([self.targets[0], self.patterns[0], self.params, self.bases])

    def may_skip(self, is_from_folder: bool) -> bool:
        """Whether a refused variant is left out, rather than an error."""
        return self.size > 1 or (is_from_folder and self.selects)

    def variant(self, number: int) -> tuple[Selection, str]:
        """One of the `size` selections, with the tag that tells its file from the others'."""
        picks: list[Any] = []
        for axis in reversed([self.targets, self.patterns, *self.params.values()]):
            number, position = divmod(number, len(axis))
            picks.insert(0, axis[position])
        target, pattern, *values = picks
        params = dict(zip(self.params, values, strict=True))
        tag = "".join([f".{name}-{_tag(params[name])}" for name in self.swept])
        if len(self.patterns) > 1:
            tag = f".{pattern}{tag}"
        return Selection(target, pattern, params, self.bases), tag


def one_variant(args: Namespace, library: Library) -> Selection:
    """The selection of a command that takes no sweep."""
    if (sweep := read_sweep(args, library)).size > 1:
        raise SpecError(f"{args.command} takes one variant, not a sweep")
    return sweep.variant(0)[0]


def read_sweep(args: Namespace, library: Library) -> Sweep:
    """The sweep that a command's options ask for."""
    bases = [pair for text in args.bases for pair in text.split(",")]
    placed = _assignments(bases, "--base", "C=32")
    for name, text in placed.items():
        if not INTEGER.fullmatch(text):
            raise SpecError(f"--base {name} takes a register's number, not '{text}'")
    pairs = _assignments(args.defines, "-D", "tile_m=8")
    sweep = Sweep(
        targets=[load_target(library, Ref(name)) for name in _names(args.targets)] or [None],
        patterns=[*_names(args.patterns)] or [None],
        params={name: _choices(name, text) for name, text in pairs.items()},
        bases={name: int(integer(text)) for name, text in placed.items()},
        swept=[name for name, text in pairs.items() if ".." in text or len(_split(text)) > 1],
    )
    if sweep.size > limits.VARIANTS:
        raise SpecError(TOO_MANY)
    return sweep


def read_shapes(options: list[str], sweep: Sweep) -> list[dict[str, Any]]:
    """The numbers that each --shape gives."""
    shapes = [_assignments(option.split(","), "--shape", "N=4096,K=14336") for option in options]
    for shape in shapes:
        if shape.keys() != shapes[0].keys() or shape.keys() & sweep.params.keys():
            raise SpecError("every --shape must give the same numbers, and none that -D gives")
    if len(shapes) * sweep.size > limits.VARIANTS:
        raise SpecError(TOO_MANY)
    return [{name: _value(name, text) for name, text in shape.items()} for shape in shapes] or [{}]


def _names(options: list[str]) -> list[str]:
    return list(dict.fromkeys(name.strip() for option in options for name in option.split(",")))


def _assignments(options: list[str], flag: str, example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for option in options:
        name, _, value = (part.strip() for part in option.partition("="))
        if not name or not value:
            raise SpecError(f"{flag} takes name=value, as in {flag} {example}; not '{option}'")
        if pairs.setdefault(name, value) != value:
            raise SpecError(f"{flag} {name} is given twice, as {pairs[name]} and as {value}")
    return pairs


def _choices(name: str, text: str) -> list[Any]:
    if len(text) > limits.TEXT:
        raise SpecError(f"-D {name} is limited to {limits.TEXT:,} characters")
    choices: list[Any] = []
    for item in _split(text):
        first, dots, last = (part.strip() for part in item.partition(".."))
        if not (dots and INTEGER.fullmatch(first) and INTEGER.fullmatch(last)):
            choices.append(_value(name, item.strip()))
        elif (count := integer(last) - integer(first) + 1) < 1:
            raise SpecError(f"-D {name}={item} is empty; write the smaller end first")
        elif len(choices) + count > limits.VARIANTS:
            raise SpecError(TOO_MANY)
        else:
            choices += range(integer(first), integer(last) + 1)
    distinct = list({show(choice): choice for choice in choices}.values())
    if len(set(map(_tag, distinct))) < len(distinct):
        raise SpecError(f"two values of -D {name} would give the same file name")
    return distinct


def _split(text: str) -> list[str]:
    """At the commas outside brackets."""
    items: list[str] = []
    for piece in text.split(","):
        if items and items[-1].count("[") > items[-1].count("]"):
            items[-1] += f",{piece}"
        else:
            items.append(piece)
    return items


def _value(name: str, text: str) -> Any:
    if not text:
        raise SpecError(f"-D {name} has an empty value between its commas")
    if text.startswith("[") and text.endswith("]"):
        items = _split(text[1:-1]) if text[1:-1].strip() else []
        if any(item.strip().startswith("[") for item in items):
            raise SpecError(f"-D {name}: a list cannot hold lists")
        return [_value(name, item.strip()) for item in items]
    return integer(text) if INTEGER.fullmatch(text) else FLAGS.get(text.lower(), text)


def _tag(value: Any) -> str:
    return str(value) if type(value) is int else re.sub(r"\W+", "_", show(value)).strip("_")
