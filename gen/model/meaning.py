"""The one notation for meaning, which a spec's `computes` and an instruction's row share.

At every point of `for`, apply `formula` to the `values`.
"""

import re
from dataclasses import field
from functools import cached_property

from gen.errors import Loc, SpecError, require_known
from gen.lang import Expr, Text, expressions
from gen.model.reading import FALSE, ZERO, exprs_in, key, read
from gen.record import Record
from gen.source import Map


class Formula(Record):
    """`output = expr`; or `output += expr`, which accumulates."""

    text: str
    loc: Loc
    output: str
    accumulates: bool
    expr: Expr


class ValueDecl(Record):
    """An entry of `values`: the type of a name in a formula, and where it lies."""

    name: str
    loc: Loc
    type: Text | None = None
    at: Expr | None = None
    slot: Expr = ZERO
    lane: Expr | None = None
    copy: Expr = ZERO
    start: Expr | None = key("from", None)
    negate: Expr | None = None
    clears: Expr = FALSE
    # The rest are formulas, for a row.
    through: Expr | None = None  # changes its register's bits, `x`, on their way in or out
    index: Expr | None = None  # it lies this many registers further on
    memory: str = ""
    address: Expr | None = None
    valid: Expr | None = None  # elsewhere it reads as 0, and is not written

    @property
    def names(self) -> set[str]:
        """What its place depends on."""
        return {name for expr in (self.at, self.slot, self.lane) if expr for name in expr.names}


class Meaning(Record):
    """Formulas, the indices that they hold for, and where their values lie."""

    loops: dict[str, Expr]
    values: dict[str, ValueDecl]
    formulas: tuple[Formula, ...]
    names: dict[str, Expr] = field(default_factory=dict)  # a row's `with`
    others: tuple[Expr, ...] = ()  # its further formulas, such as a branch's condition

    @property
    def text(self) -> str:
        return "; ".join(formula.text for formula in self.formulas)

    @cached_property
    def inputs(self) -> list[str]:
        return [name for name in self.values if name in self.names_read]

    @cached_property
    def names_read(self) -> set[str]:
        exprs = [*(formula.expr for formula in self.formulas), *self.names.values(), *self.others]
        for value in self.values.values():
            exprs += filter(None, (value.through, value.index, value.address, value.valid))
        return {name for expr in exprs for name in expr.names}

    @cached_property
    def placed_by(self) -> tuple[list[str], list[str]]:
        """The names that decide where its values lie, and the attributes that are read of them."""
        keys = [(v.type, v.slot, v.lane, v.copy, v.negate) for v in self.values.values()]
        nodes = [node for expr in exprs_in(keys, self.loops) for node in expr.nodes]
        attributes = {node.value for node in nodes if node.op == "."}
        attributes |= {"text" for node in nodes if node.op == "overlap"}
        return sorted({node.value for node in nodes if node.op == "name"}), sorted(attributes)

    def output(self, formula: Formula) -> ValueDecl:
        return self.values[require_known("value", formula.output, self.values, formula.loc)]


def read_meaning(data: Map, owner: str, others: tuple[Expr, ...] = ()) -> Meaning:
    """The model of a `computes`, or of a row's formulas. `owner` is for messages."""
    texts = [] if others and "formula" not in data else data.need("formula", owner).split(";")
    section = data.section("values")
    return Meaning(
        loops=expressions(data.section("for")),
        values={name: read(ValueDecl, value, name, name=name) for name, value in section.items()},
        formulas=tuple(_read_formula(text.strip(), data.locs["formula"]) for text in texts),
        names=expressions(data.section("with")),
        others=others,
    )


def _read_formula(text: str, loc: Loc) -> Formula:
    if not (parts := re.fullmatch(r"(\w+)\s*(\+?)=(?!=)(.+)", text, re.DOTALL)):
        raise SpecError("a formula has the form 'c += …' or 'c = …'", loc)
    return Formula(text, loc, parts[1], bool(parts[2]), Expr(parts[3], loc))
