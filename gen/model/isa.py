"""The files of specs/isa/: number formats, rows, hazards and queues."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from gen.errors import SpecError, unknown
from gen.lang import Expr, Text
from gen.model.record import BUILT_IN, NO_TEXT, TRUE, key, read
from gen.model.row import Row, read_row
from gen.source import Map, plain

# In a row's name, {x} stands for a number or for a word such as f16, and gives x its value.
PLACEHOLDER = re.compile(r"\\\{(\w+)\\\}")


@dataclass(frozen=True)
class Format:
    """An integer; or a float that is the bits of `dtype` from `shift` up."""

    name: str
    bits: int
    signed: bool = True
    dtype: str = ""
    shift: int = 0
    ignored: int = 0  # low bits that are stored, but read as zero
    complex: bool = False  # it fills two slots

    @property
    def parts(self) -> tuple[str, ...]:
        return ("re", "im") if self.complex else ("",)

    @property
    def width(self) -> int:
        return self.bits * len(self.parts)


INTEGERS = tuple(Format(f"{sign}{n}", n, sign == "i") for n in range(1, 65) for sign in "iu")


@dataclass(frozen=True)
class Side:
    """Which instructions a hazard is about, and how they use the register."""

    tags: tuple[str, ...] = key("is")
    roles: tuple[str, ...] = key("uses", ("read", "accumulate", "write"))


@dataclass(frozen=True)
class Hazard:
    before: str
    first: Side
    then: Side
    wait: Expr
    counts: list[str]
    when: Expr = TRUE
    any_registers: bool = False
    cure: Text = Text("{{ missing }} more", BUILT_IN)


@dataclass(frozen=True)
class Queue:
    what: Text = NO_TEXT
    cure: Text = NO_TEXT
    depth: Expr | None = None
    counted: bool = False
    holds_sources: bool = False


@dataclass(frozen=True, eq=False)
class Isa:
    """Its parts are read on first use: a block needs a few rows out of hundreds."""

    _data: Map

    @cached_property
    def flags(self) -> list[str]:
        return list(self._data.get("flags", ()))

    @cached_property
    def tables(self) -> dict[str, Any]:
        """Those written, and the width of each type."""
        bits = {name: form.width for name, form in self._formats.items()}
        widths = {"bits": bits, "bytes": {name: -(-n // 8) for name, n in bits.items()}}
        return {**widths, **plain(self._data.section("tables"))}

    @cached_property
    def hazards(self) -> list[Hazard]:
        return [read(Hazard, v, f"hazard '{k}'") for k, v in self._data.section("hazards").items()]

    @cached_property
    def queues(self) -> dict[str, Queue]:
        return {name: read(Queue, v, name) for name, v in self._data.section("queues").items()}

    def format(self, name: str) -> Format:
        if name not in self._formats:
            usual = ["i8", "u8", "i16", "u16", "i32", "u32"]
            raise SpecError(unknown("type", name, [*self._data.section("types"), *usual]))
        return self._formats[name]

    def rows_for(self, *spellings: str) -> Iterator[tuple[Row, dict[str, int | str]]]:
        """The rows whose name fits a mnemonic, with the values of their placeholders."""
        for spelling in spellings:
            if spelling in self._data.section("instructions"):
                yield self._row(spelling), {}
            for name, pattern in self._patterns.items():
                if match := pattern.fullmatch(spelling):
                    parts = match.groupdict().items()
                    yield self._row(name), {k: int(v) if v.isdigit() else v for k, v in parts}

    @cache  # noqa: B019
    def _row(self, name: str) -> Row:
        return read_row(name, self._data["instructions"])

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        return {
            name: re.compile(PLACEHOLDER.sub(r"(?P<\1>[a-z]*[0-9]+)", re.escape(name)))
            for name in map(str, self._data.section("instructions"))
            if "{" in name and len(set(found := re.findall(r"\{(\w+)\}", name))) == len(found)
        }

    @cached_property
    def _formats(self) -> dict[str, Format]:
        """A file may only add to another's type, so one without `bits` is not a type yet."""
        types = self._data.section("types").items()
        own = [read(Format, data, name, name=name) for name, data in types if "bits" in data]
        return {form.name: form for form in [*INTEGERS, *own]}
