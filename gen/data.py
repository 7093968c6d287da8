"""YAML data that remembers where it was written, and how `extends` merges it."""

from __future__ import annotations

import re
from typing import Any

from gen import limits
from gen.errors import Loc, SpecError

INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F_]+|0[bB][01_]+|0o[0-7_]+|[0-9][0-9_]*)")
FLAGS = {"true": True, "false": False}

# Their keys are axes in order, so half of one and half of another means nothing.
REPLACED_WHOLE = {"for", "shape"}


class Spelled(int):
    """An integer that prints as it was typed, such as 0b010."""

    spelling: str


class Seq(list[Any]):
    def __init__(self, loc: Loc) -> None:
        self.loc = loc
        self.locs: list[Loc] = []


class Map(dict[Any, Any]):
    def __init__(self, loc: Loc) -> None:
        self.loc = loc
        self.key_locs: dict[Any, Loc] = {}
        self.locs: dict[Any, Loc] = {}

    def put(self, key: Any, value: Any, key_loc: Loc, loc: Loc) -> None:
        self[key], self.key_locs[key], self.locs[key] = value, key_loc, loc

    def take(self, key: Any, other: Map) -> None:
        self.put(key, other[key], other.key_locs[key], other.locs[key])

    def section(self, key: str) -> Map:
        """The mapping under `key`, which is empty if absent."""
        found: Map = self.get(key) or Map(self.loc)
        return found

    def need(self, key: str, owner: str) -> Any:
        """A key that the schema cannot demand, since a parent may be the one to give it."""
        if key not in self:
            raise SpecError(f"{owner} needs '{key}'", self.loc)
        return self[key]

    def without(self, *keys: str) -> Map:
        rest = Map(self.loc)
        for key in self:
            if key not in keys:
                rest.take(key, self)
        return rest


def merge(base: Map, over: Map, name: str = "") -> Map:
    """Lay `over` on `base`. Neither changes."""
    merged = Map(over.loc)
    new = [key for key in over if key not in base]
    for key in [*new, *base] if name == "patterns" else [*base, *new]:
        if key not in over:
            merged.take(key, base)
        elif over[key] is not None:
            merged.take(key, over)
            if isinstance(over[key], Map):
                under = base.get(key)
                if not isinstance(under, Map) or (key in REPLACED_WHOLE and name != "params"):
                    under = Map(over.loc)
                merged[key] = (
                    _overlay(under, over[key])
                    if name == "patterns"
                    else merge(under, over[key], key)
                )
    return merged


def _overlay(base: Map, over: Map) -> Map:
    """Merge two versions of a pattern, keeping the nulls that it will lay on its spec."""
    merged = merge(base, over)
    for key, value in over.items():
        if value is None and key not in base:
            merged.take(key, over)
        elif isinstance(value, Map) and key not in REPLACED_WHOLE:
            under = base.get(key)
            merged[key] = _overlay(under if isinstance(under, Map) else Map(over.loc), value)
    return merged


def integer(text: str) -> int:
    """Read text that matches INTEGER."""
    if len(text) > 2 * limits.INTEGER_BITS:
        raise SpecError(f"integers are limited to {limits.INTEGER_BITS} bits")
    if re.match(r"[-+]?0[0-9_]", text):
        raise SpecError(
            f"{text} has a leading zero, which YAML reads as decimal and an assembler as octal; "
            "drop the zero, or write 0b… or 0x…"
        )
    try:
        value = int(text, 0)
    except ValueError:
        raise SpecError(f"{text} has a misplaced underscore") from None
    if value.bit_length() > limits.INTEGER_BITS:
        raise SpecError(f"integers are limited to {limits.INTEGER_BITS} bits")
    if text.lstrip("+-")[1:2].lower() not in ("x", "b"):
        return value
    spelled = Spelled(value)
    spelled.spelling = text.replace("_", "")
    return spelled


def located(entries: dict[str, Any], loc: Loc) -> Map:
    """Data that the engine makes up, as if it were written at `loc`."""
    data = Map(loc)
    for key, value in entries.items():
        data.put(key, located(value, loc) if isinstance(value, dict) else value, loc, loc)
    return data


def plain(value: Any) -> Any:
    """Data without its positions, which lead to paths, and so to files."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value
