"""The one notation for meaning, which a spec's `computes` and an instruction's row share.

At every point of `for`, apply `formula` to the `values`.
"""

import re
from dataclasses import dataclass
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

    @property
    def names(self) -> set[str]:
        """What its place depends on."""
        return {name for expr in (self.at, self.slot, self.lane) if expr for name in expr.names}


@dataclass(frozen=True, eq=False)
class Meaning:
    loops: dict[str, Expr]
    values: dict[str, ValueDecl]
    formulas: tuple[Formula, ...]

    @property
    def text(self) -> str:
        return "; ".join(formula.text for formula in self.formulas)

    @cached_property
    def inputs(self) -> list[str]:
        read = {name for formula in self.formulas for name in formula.expr.names}
        return [name for name in self.values if name in read]

    def output(self, formula: Formula) -> ValueDecl:
        if formula.expr and formula.output not in self.values:
            raise SpecError(unknown("value", formula.output, self.values), formula.loc)
        return self.values[formula.output]


def read_meaning(data: Map, owner: str) -> Meaning:
    texts, section = data.need("formula", owner).split(";"), data.section("values")
    return Meaning(
        loops=expressions(data.section("for")),
        values={name: read(ValueDecl, value, name, name=name) for name, value in section.items()},
        formulas=tuple(Formula(text.strip(), data.locs["formula"]) for text in texts),
    )
