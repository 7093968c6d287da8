"""One entry of `instructions`: what an instruction uses, computes and waits for."""

import re
from dataclasses import dataclass
from typing import Any

from gen.errors import Loc, SpecError, unknown
from gen.lang import Expr
from gen.model.meaning import Meaning, read_meaning
from gen.model.params import Requirement
from gen.model.record import FALSE, ONE, TRUE, ZERO, key, read
from gen.source import Map, joined, merge


@dataclass(frozen=True)
class Clause:
    """A row's `joins`, or one of its `waits`."""

    queue: str
    loc: Loc
    index: Expr = ZERO
    when: Expr = TRUE
    leave: Expr = ZERO
    sources: Expr = FALSE


@dataclass(frozen=True, eq=False, kw_only=True)
class Row:
    operands: list[str]
    optional: int = 0
    implicit: dict[str, str]
    modifiers: dict[str, Any]
    when: Expr = TRUE
    lets: dict[str, Expr] = key("let")
    require: list[Requirement]
    meaning: Meaning | None
    reads: list[str]
    writes: list[str]
    tags: set[str]
    wait_states: Expr = ONE
    joins: Clause | None = None
    waits: dict[str, Clause]
    caveat: str = ""

    def sets(self, flag: str) -> bool:
        outputs = map(self.meaning.output, self.meaning.formulas) if self.meaning else ()
        written = [*self.writes, *(value.at.source for value in outputs if value.at)]
        return flag in map(self.implicit.get, written)


def read_row(name: str, entries: Map) -> Row:
    data = _merged(name, entries, ())
    operands = [*data.get("operands", ()), *data.section("implicit")]
    meaning = _read_meaning(data, operands, name) if "formula" in data else None
    named = [(item, data.locs[key]) for key in ("reads", "writes") for item in data.get(key, ())]
    for value in meaning.values.values() if meaning else ():
        named += [(expr.source, expr.loc) for expr in (value.at, value.start) if expr]
    for operand, loc in named:
        if operand not in operands:
            raise SpecError(unknown("operand", operand, operands), loc)
    tags = {tag for tag, on in data.section("tags").items() if on}
    return read(Row, data, name, meaning=meaning, tags=tags)


def _merged(name: str, entries: Map, chain: tuple[str, ...]) -> Map:
    """The entry, over the one that it is `like`."""
    data: Map = entries[name]
    if "like" not in data:
        return data
    if data["like"] not in entries:
        raise SpecError(unknown("row", data["like"], entries), data.locs["like"])
    if name in chain:
        raise SpecError(f"'like' goes round in a cycle: {' → '.join(chain)}", data.locs["like"])
    base = _merged(data["like"], entries, (*chain, name))
    merged = merge(base, data)
    if data.get("require"):  # a special case keeps the rules of the general one
        merged["require"] = joined(base.get("require"), data["require"])
    return merged


def _read_meaning(row: Map, operands: list[str], name: str) -> Meaning:
    """A value that the row leaves out is its operand in lower case, of the row's `type`."""
    data, loc = row.without("values"), row.locs["formula"]
    given, values = row.section("values"), Map(loc)
    for word in dict.fromkeys(re.findall(r"[a-z]\w*", data["formula"])):
        if word in given or word.upper() in operands:
            default = merge(data.only("type"), Map(loc, at=word.upper()))
            values.put(word, merge(default, given.section(word)), loc, loc)
    data.put("values", values, loc, loc)
    return read_meaning(data, f"the row of {name}")
