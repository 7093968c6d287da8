"""The one notation for meaning, which a spec's `computes` and an instruction's row share.

At every point of `for`, apply `formula` to the `values`.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property

from gen.errors import Loc, SpecError, unknown
from gen.lang import Expr, Text, expressions
from gen.model.record import FALSE, ZERO, key, read
from gen.source import Map


@dataclass(frozen=True, eq=False)
class Formula:
    """`output = …` or `output += …`."""

    text: str
    loc: Loc

    @cached_property
    def output(self) -> str:
        return self.text.partition("=")[0].rstrip("+ \n")

    @cached_property
    def accumulates(self) -> bool:
        return self.text.partition("=")[0].endswith("+")

    @cached_property
    def expr(self) -> Expr:
        """The right-hand side. A block that is only assembled never needs it."""
        if not (parts := re.fullmatch(r"\w+\s*\+?=(?!=)(.+)", self.text, re.DOTALL)):
            raise SpecError("a formula has the form 'c += …' or 'c = …'", self.loc)
        return Expr(parts[1], self.loc)


@dataclass(frozen=True, eq=False)
class ValueDecl:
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


@dataclass(frozen=True, eq=False)
class Meaning:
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
        exprs += [
            e for v in self.values.values() for e in (v.through, v.index, v.address, v.valid) if e
        ]
        return {name for expr in exprs for name in expr.names}

    @cached_property
    def placing_names(self) -> list[str]:
        """Those that decide where its values lie."""
        exprs = [
            e for v in self.values.values() for e in (v.type, v.slot, v.lane, v.copy, v.negate)
        ]
        return sorted({name for e in [*exprs, *self.loops.values()] if e for name in e.names})

    def output(self, formula: Formula) -> ValueDecl:
        if formula.expr and formula.output not in self.values:
            raise SpecError(unknown("value", formula.output, self.values), formula.loc)
        return self.values[formula.output]


def read_meaning(data: Map, owner: str, others: tuple[Expr, ...] = ()) -> Meaning:
    texts = [] if others and "formula" not in data else data.need("formula", owner).split(";")
    section = data.section("values")
    return Meaning(
        loops=expressions(data.section("for")),
        values={name: read(ValueDecl, value, name, name=name) for name, value in section.items()},
        formulas=tuple(Formula(text.strip(), data.locs["formula"]) for text in texts),
        names=expressions(data.section("with")),
        others=others,
    )
