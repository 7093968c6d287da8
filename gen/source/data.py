"""YAML data that remembers where it was written."""

import re
from collections.abc import Iterable, Mapping
from decimal import Context
from fractions import Fraction
from typing import Any, Self

from gen import limits
from gen.errors import Loc, SpecError

INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F_]+|0[bB][01_]+|0o[0-7_]+|[0-9][0-9_]*)")
FLOAT = re.compile(r"[-+]?((\d+\.\d*|\.\d+)([eE][-+]?\d{1,3})?|\d+[eE][-+]\d{1,3})")
REAL = re.compile(rf"{FLOAT.pattern}|[-+]?\d+[eE]\d{{1,3}}")  # elsewhere, 1e4 may be a name
FLAGS = {"true": True, "false": False}


class Spelled(int):
    """An integer that prints as it was typed, such as 0b010."""

    spelling: str


class Fractional(str):
    """A number such as 1.5, as it was typed. Only a few keys take it for a number."""


class Seq(list[Any]):
    """A YAML list, with the place of each item."""

    def __init__(self, loc: Loc, items: Iterable[Any] = (), locs: Iterable[Loc] = ()) -> None:
        super().__init__(items)
        self.loc, self.locs = loc, list(locs) or [loc] * len(self)


class Map(dict[Any, Any]):
    """A YAML mapping, with the place of each key and of each value."""

    def __init__(self, loc: Loc, **entries: Any) -> None:
        """`entries` are made up by the engine, as if they were written at `loc`."""
        super().__init__(entries)
        self.loc = loc
        self.key_locs: dict[Any, Loc] = dict.fromkeys(entries, loc)
        self.locs = dict(self.key_locs)

    def put(self, key: Any, value: Any, key_loc: Loc, loc: Loc) -> None:
        self[key], self.key_locs[key], self.locs[key] = value, key_loc, loc

    def take(self, key: Any, other: Self) -> None:
        self.put(key, other[key], other.key_locs[key], other.locs[key])

    def section(self, key: str) -> "Map":
        """The mapping under `key`, which is empty if absent."""
        found = self.get(key)
        return found if isinstance(found, Map) else Map(self.loc)

    def need(self, key: str, owner: str) -> Any:
        """A key that the schema cannot demand, since a parent may be the one to give it."""
        if key not in self:
            raise SpecError(f"{owner} needs '{key}'", self.loc)
        return self[key]

    def without(self, *keys: str) -> "Map":
        rest = Map(self.loc)
        for key in self:
            if key not in keys:
                rest.take(key, self)
        return rest

    def only(self, *keys: str) -> "Map":
        return self.without(*self.keys() - set(keys))

    def copy(self) -> "Map":
        return self.without()


def integer(text: str) -> int:
    """Read text that matches INTEGER."""
    if len(text) > 2 * limits.INTEGER_BITS:
        raise SpecError(f"integers are limited to {limits.INTEGER_BITS} bits")
    if re.match(r"[-+]?0[0-9_]", text):
        message = (
            f"{text} has a leading zero, which YAML reads as decimal and an assembler as octal"
        )
        raise SpecError(f"{message}; drop the zero, or write 0b… or 0x…")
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


def plain(value: Any) -> Any:
    """Data without its positions, which lead to paths, and so to files."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value


def show(value: Any) -> str:
    """A value as a user would type it."""
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    if isinstance(value, Fraction):  # of a power of two, so its digits end
        return f"{Context(prec=limits.INTEGER_BITS).divide(*value.as_integer_ratio()):f}"
    if isinstance(value, list):
        return f"[{','.join(map(show, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {show(item)}" for key, item in value.items()) + "}"
    return str(getattr(value, "label", value))  # a register, say, names itself


def assignments(values: Mapping[str, object]) -> str:
    """Text such as `i = 1, j = 2`."""
    return ", ".join([f"{name} = {show(value)}" for name, value in values.items()])


def describe(value: Any) -> str:
    """A value as a message names it, such as "the text 'x'"."""
    if isinstance(value, list | range | dict):
        return "a mapping" if isinstance(value, dict) else "a list"
    if isinstance(value, str) and not FLOAT.fullmatch(value):
        return f"the text '{value[:60]}'"
    return "nothing" if value is None else show(value)
