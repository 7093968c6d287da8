"""The one notation for meaning, which a spec's `computes` and an instruction's row share.

At every point of `for`, apply `formula` to the `values`. An array here has one axis for each
index of `for`, of length 1 where it does not depend on that index.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np

from gen import limits
from gen.checker.formula import Formula
from gen.checker.numbers import Format, Formats, Numbers
from gen.data import Map
from gen.errors import SpecError, unknown
from gen.expr import Expr, Scope, expr_at, expressions, text_at
from gen.values import as_integer, loop_items, show


@dataclass(frozen=True)
class Place:
    """Where a value lies at every point."""

    format: Format
    file: str
    bit: Numbers  # counted from the start of the file
    lane: Numbers | None = None  # None: each lane has its own
    copy: int = 0  # the same value lies again this many lanes on

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(
            self.bit.shape, np.shape(self.lane if self.lane is not None else 0)
        )

    @property
    def width(self) -> int:
        return self.format.bits * len(self.format.parts)

    def moved(self, file: str, bit: Numbers) -> Place:
        return Place(self.format, file, bit, self.lane, self.copy)

    def at(self, point: tuple[int, ...]) -> tuple[int, int]:
        """The bit and the lane at one point."""
        lane = 0 if self.lane is None else self.lane
        bit, lane = (np.broadcast_to(a, self.shape)[point] for a in (self.bit, lane))
        return int(bit), int(lane)


class Grid:
    """The points of a `for`."""

    def __init__(self, loops: dict[str, Expr], scope: Scope) -> None:
        self.scope = scope
        self.axes: dict[str, list[int]] = {}
        for name, over in loops.items():
            try:
                items = loop_items(over(scope))[: limits.ITERATIONS + 1]
                self.axes[name] = [as_integer(item, f"the index '{name}'") for item in items]
            except SpecError as error:
                raise error.within(over.loc) from None
            if not self.axes[name]:
                raise SpecError(f"the index '{name}' has no values", over.loc)
            if prod(map(len, self.axes.values())) > limits.POINTS:
                raise SpecError(f"'for' is limited to {limits.POINTS:,} points", over.loc)
        self.shape = tuple(map(len, self.axes.values()))
        arrays = np.ix_(*self.axes.values(), [0], [0])
        self.indices = dict(zip(self.axes, arrays, strict=False))

    def tabulate(self, expr: Expr, convert: Callable[[Any], int]) -> Numbers:
        """Evaluate `expr` over just the indices that it reads."""
        used = {name: items for name, items in self.axes.items() if name in expr.names}
        if prod(map(len, used.values())) > limits.ITERATIONS:
            raise SpecError(f"a value is limited to {limits.ITERATIONS:,} places", expr.loc)
        scope, results = dict(self.scope), []
        try:
            for point in product(*used.values()):
                scope.update(zip(used, point, strict=True))
                results.append(convert(expr(scope)))
        except SpecError as error:
            raise error.within(expr.loc, {name: show(scope[name]) for name in used}) from None
        shape = [len(items) if name in used else 1 for name, items in self.axes.items()]
        return np.array(results, np.int64).reshape(shape)


class ValueDecl:
    def __init__(self, name: str, data: Map) -> None:
        self.name, self.data = name, data
        data.need("type", f"value '{name}'")
        self.type = text_at(data, "type")
        self.slot = expr_at(data, "slot", 0)
        self.lane = expr_at(data, "lane") if "lane" in data else None
        self.copy = expr_at(data, "copy", 0)

    def place(self, grid: Grid, formats: Formats, lanes: int) -> Place:
        """Its place in a register at bit 0 of no file."""
        try:
            form = formats[self.type(grid.scope)]
        except SpecError as error:
            raise error.within(self.type.loc) from None
        copy = self.copy.integer(grid.scope, "'copy'")
        slot = grid.tabulate(self.slot, lambda value: _below(value, "slot", limits.REGISTERS))
        lane = None
        if self.lane:
            lane = grid.tabulate(self.lane, lambda value: _below(value, "lane", lanes - copy))
        return Place(form, "", slot * form.bits * len(form.parts), lane, copy)


class Meaning:
    def __init__(self, data: Map, owner: str) -> None:
        self.loops = expressions(data.section("for"))
        section = data.section("values")
        self.values = {name: ValueDecl(name, section[name]) for name in section}
        texts, loc = data.need("formula", owner).split(";"), data.locs["formula"]
        self.formulas = [Formula(text, loc, [*self.values, *self.loops]) for text in texts]
        for formula in self.formulas:
            if formula.output not in self.values:
                raise SpecError(unknown("value", formula.output, self.values), loc)
        self.inputs = [n for n in self.values if any(n in f.names for f in self.formulas)]

    def summed_axes(self, formula: Formula, grid: Grid, output: Place) -> tuple[int, ...]:
        """The indices that the output does not depend on."""
        summed = tuple(a for a, n in enumerate(grid.shape) if n > output.shape[a])
        if summed and not formula.accumulates:
            index = list(grid.axes)[summed[0]]
            message = f"'{formula.output}' does not depend on {index}: to sum over it, write +="
            raise SpecError(message, formula.loc)
        lanes = 0 if output.lane is None else output.lane
        if len(np.unique(output.bit * 1024 + lanes)) < prod(output.shape):
            message = (
                f"two points put '{formula.output}' in one place; give it a 'slot' or a 'lane', "
                "or split the index that is summed over"
            )
            raise SpecError(message, self.values[formula.output].data.loc)
        return summed


def _below(value: Any, what: str, bound: int) -> int:
    value = +value if isinstance(value, bool) else value
    if as_integer(value, f"a {what}") >= bound:
        raise SpecError(f"{what} {value} is out of range (0 to {bound - 1})")
    return int(value)
