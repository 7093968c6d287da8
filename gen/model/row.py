"""One entry of `instructions`: what an instruction uses, computes and waits for."""

import re
from dataclasses import replace
from functools import reduce
from typing import Any

from gen.errors import Loc, SpecError, require_known
from gen.lang import Expr, Text
from gen.model.meaning import Meaning, read_meaning
from gen.model.params import Requirement
from gen.model.reading import FALSE, ONE, TRUE, ZERO, exprs_in, key, read
from gen.record import Record
from gen.source import Map, Ref, merge


class Clause(Record):
    """One of a row's `joins`, or of its `waits`."""

    queue: Text
    loc: Loc
    index: Expr = ZERO
    when: Expr = TRUE
    ordered: Expr = TRUE
    leave: Expr = ZERO
    sources: Expr = FALSE
    unless: str = ""  # a tag: while such an instruction is in flight, the wait does nothing
    afterwards: bool = False  # the wait is too late for the instruction's own operands


class Branch(Record):
    """Where an instruction may go next, other than to the following one."""

    to: str = ""  # an operand that is a label
    address: Expr | None = None  # or else a formula; with neither, the wave ends
    taken: Expr | None = key("if", None)
    returns: bool = False  # it is a call


class Descriptor(Record):
    """Operands that hold a layout, whose fields a row's formulas can read."""

    layout: Ref
    at: list[str]


class Encoding(Record):
    """An instruction's machine words, as the fields of a layout."""

    layout: Ref
    fields: dict[str, Expr] = key("set")


class Row(Record, kw_only=True):
    """All that is known of one instruction, or of a family of them."""

    name: str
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
    tags: dict[str, Expr]
    wait_states: Expr = ONE
    joins: list[Clause]
    waits: dict[str, Clause]
    caveat: str = ""
    unreleased: bool = False  # no assembler knows it
    encoding: Encoding | None = None
    branch: Branch | None = None
    barrier: list[str]  # it arrives at one, waits for the others there, or both
    effects: dict[str, dict[str, Expr]]  # between threads, in order: each with its formulas
    descriptors: dict[str, Descriptor]
    all_lanes: bool = False  # it takes no notice of which are enabled
    enabled: Expr | None = None  # formulas, like the rest
    lanes: Expr | None = None  # how many it runs over, if not the wave's own
    expects: list[Requirement]  # or else the code is wrong
    assumes: list[Requirement]  # or else the row does not say what happens

    def sets(self, flag: str) -> bool:
        outputs = map(self.meaning.output, self.meaning.formulas) if self.meaning else ()
        written = [*self.writes, *(value.at.source for value in outputs if value.at)]
        return flag in map(self.implicit.get, written)


def read_row(name: str, entries: Map, form: Map | None = None) -> Row:
    """One row of `entries`, with those that it is `like`. A suffix's `form` lies over it."""
    data = reduce(merge, _lineage(name, entries, (), {}).values())
    data = merge(data, form) if form else data
    if "encoding" not in entries[name]:  # or it would have the opcode of the row that it is like
        data = data.without("encoding")
    row = read(Row, data, name, name=name, meaning=None, joins=_joins(data.section("joins"), name))
    operands = [*row.operands, *row.implicit]
    rules = [rule.that for rule in row.expects + row.assumes]
    others = tuple(exprs_in(row.branch, row.enabled, row.lanes, rules, row.effects))
    if "formula" in data or others:
        row = replace(row, meaning=_read_meaning(data, operands, name, others))
    named = [(item, data.locs[key]) for key in ("reads", "writes") for item in data.get(key, ())]
    named += [(item, d.layout.loc) for d in row.descriptors.values() for item in d.at]
    named += [(row.branch.to, data.locs["branch"])] if row.branch and row.branch.to else []
    for value in row.meaning.values.values() if row.meaning else ():
        named += [(expr.source, expr.loc) for expr in (value.at, value.start) if expr]
        if bool(value.memory) != bool(value.address):
            raise SpecError("'memory' and 'address' go together", value.loc)
    for operand, loc in named:
        require_known("operand", operand, operands, loc)
    return row


def _joins(data: Map, name: str) -> list[Clause]:
    """Its own keys are one clause, and each mapping among them is another."""
    clauses = [data] if "queue" in data else []
    clauses += [value for value in data.values() if isinstance(value, Map)]
    return [read(Clause, clause, f"'joins' of {name}") for clause in clauses]


def _lineage(
    name: str, entries: Map, chain: tuple[str, ...], found: dict[str, Map]
) -> dict[str, Map]:
    """The rows that it is `like`, each once and after its own; and then the row itself."""
    data: Map = entries[name]
    if name in chain:
        raise SpecError(f"'like' goes round in a cycle: {' → '.join(chain)}", data.locs["like"])
    for parent in [data["like"]] if isinstance(data.get("like"), str) else data.get("like") or ():
        require_known("row", parent, entries, data.locs["like"])
        if parent not in found:
            _lineage(parent, entries, (*chain, name), found)
    found[name] = data
    return found


def _read_meaning(row: Map, operands: list[str], name: str, others: tuple[Expr, ...]) -> Meaning:
    """A value that the row leaves out is its operand in lower case, of the row's `type`."""
    data, loc = row.without("values"), row.locs.get("formula", row.loc)
    given, values = row.section("values"), Map(loc)
    by_word = {operand.lower(): operand for operand in operands}
    texts = [data.get("formula", ""), *data.section("with").values(), *(e.source for e in others)]
    for text in texts:
        for word in re.findall(r"(?<![\w.])[a-z]\w*", str(text)):
            if word not in values and (word in given or word in by_word):
                own = given.section(word)
                at = Map(loc) if "memory" in own else Map(loc, at=by_word.get(word, word.upper()))
                values.put(word, merge(merge(data.only("type"), at), own), loc, loc)
                texts += [
                    own.get(key, "") for key in ("through", "index", "address", "valid", "member")
                ]
    data.put("values", values, loc, loc)
    return read_meaning(data, f"the row of {name}", others)
