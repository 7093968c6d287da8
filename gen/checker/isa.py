"""The rows of specs/isa/: what a target's instructions mean."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from gen import library
from gen.block import Body
from gen.checker.meaning import Meaning
from gen.checker.numbers import Formats
from gen.data import Map, merge
from gen.errors import SpecError, unknown
from gen.expr import expr_at, expressions
from gen.listing import Listing
from gen.params import read_requirements
from gen.target import Target

OWN_KEYS = {"types", "instructions"}  # what a target or a block may bring by itself
# In a row's name, {x} stands for a number or for a word such as f16, and gives x its value.
PLACEHOLDER = re.compile(r"\\\{(\w+)\\\}")


class Row:
    """One entry of `instructions`, with what it is `like` merged in."""

    def __init__(self, name: str, data: Map) -> None:
        self.name, self.data = name, data
        self.operands: list[str] = data.get("operands", [])
        self.implicit = data.section("implicit")
        self.modifiers = data.section("modifiers")
        self.tags = {tag for tag, on in data.section("tags").items() if on}
        self.when = expr_at(data, "when", True)
        self.lets = expressions(data.section("let"))
        self.require = read_requirements(data)
        self.wait_states = expr_at(data, "wait_states", 1)
        self.caveat: str = data.get("caveat", "").strip()
        for key in ("reads", "writes"):
            for operand in data.get(key, ()):
                self.check_operand(operand, data, key)

    def check_operand(self, name: str, data: Map, key: str) -> str:
        if name not in self.operands and name not in self.implicit:
            known = [*self.operands, *self.implicit]
            raise SpecError(unknown("operand", name, known), data.locs.get(key, data.loc))
        return name

    @cached_property
    def meaning(self) -> Meaning | None:
        """A value that the row leaves out is its operand in lower case, of the row's `type`."""
        if "formula" not in self.data:
            return None
        data, loc = self.data.without("values"), self.data.locs["formula"]
        given, values = self.data.section("values"), Map(loc)
        for name in dict.fromkeys(re.findall(r"[a-z]\w*", data["formula"])):
            if name in given or name.upper() in (*self.operands, *self.implicit):
                default = Map(loc)
                default.put("at", name.upper(), loc, loc)
                if "type" in data:
                    default.take("type", data)
                values.put(name, merge(default, given.section(name)), loc, loc)
        data.put("values", values, loc, loc)
        return Meaning(data, f"the row of {self.name}")


class Isa:
    def __init__(
        self, target: Target, files: tuple[library.Document, ...], body: Body | None
    ) -> None:
        data = Map(target.data.loc)
        for file in files:
            data = merge(data, file.data)
        for own in [target.data, body.data] if body else [target.data]:
            data = merge(data, own.without(*own.keys() - OWN_KEYS))
        self.data = data
        self.formats = Formats(data.section("types"))
        self.flags: list[str] = data.get("flags", [])
        self.entries = data.section("instructions")
        self._patterns = {
            name: re.compile(PLACEHOLDER.sub(r"(?P<\1>[a-z]*[0-9]+)", re.escape(name)))
            for name in self.entries
            if "{" in name and len(set(found := re.findall(r"\{(\w+)\}", name))) == len(found)
        }
        self._old_names = {new: old for old, new in target.renames.items()}
        self._rows: dict[str, Row] = {}

    def rows_for(self, mnemonic: str) -> Iterator[tuple[Row, dict[str, int | str]]]:
        """The rows whose name fits, with the values of their placeholders."""
        for spelling in filter(None, (mnemonic, self._old_names.get(mnemonic))):
            if spelling in self.entries:
                yield self._row(spelling), {}
            for name, pattern in self._patterns.items():
                if match := pattern.fullmatch(spelling):
                    parts = match.groupdict().items()
                    yield self._row(name), {k: int(v) if v.isdigit() else v for k, v in parts}

    def _row(self, name: str) -> Row:
        if name not in self._rows:
            self._rows[name] = Row(name, self._merged(name, ()))
        return self._rows[name]

    def _merged(self, name: str, chain: tuple[str, ...]) -> Map:
        data: Map = self.entries[name]
        if "like" not in data:
            return data
        if data["like"] not in self.entries:
            raise SpecError(unknown("row", data["like"], self.entries), data.locs["like"])
        if name in chain:
            raise SpecError(f"'like' goes round in a cycle: {' → '.join(chain)}", data.locs["like"])
        base = self._merged(data["like"], (*chain, name))
        merged = merge(base, data)
        if data.get("require"):  # a special case keeps the rules of the general one
            merged["require"] = [*base.get("require", ()), *data["require"]]
        return merged


_merged_isa = lru_cache(maxsize=64)(Isa)


def isa_of(listing: Listing) -> Isa:
    names = listing.target.data.section("isa")
    files = tuple(library.open_named(names[key], "isa", names.locs[key]) for key in names)
    body = listing.body if OWN_KEYS & listing.body.data.keys() else None
    return _merged_isa(listing.target, files, body)
