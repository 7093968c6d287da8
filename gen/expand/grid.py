"""The points of a meaning's `for`, and where each of its values lies at them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import product
from math import prod
from typing import Any, NamedTuple

from gen import limits, work
from gen.errors import SpecError
from gen.lang import Expr, Scope, as_integer, loop_items, show
from gen.model import Format, Isa, ValueDecl
from gen.record import Record


class Table(NamedTuple):
    """A number for each point. An axis that it does not depend on has length 1."""

    shape: tuple[int, ...]
    cells: list[int]


class Grid:
    """Every combination of the indices of a `for`."""

    def __init__(self, loops: dict[str, Expr], scope: Scope) -> None:
        self.scope = scope
        self.axes: dict[str, Sequence[int]] = {}
        for name, over in loops.items():
            self.axes[name] = over.converted(scope, partial(_axis, name))
            if prod(map(len, self.axes.values())) > limits.POINTS:
                raise SpecError(f"'for' is limited to {limits.POINTS:,} points", over.loc)
        self.shape = tuple(map(len, self.axes.values()))

    def points(self, names: set[str]) -> Iterator[tuple[dict[str, int], Scope]]:
        """Each setting of the indices among `names`, and a scope that holds it until the next."""
        used = {name: items for name, items in self.axes.items() if name in names}
        if prod(map(len, used.values())) > limits.ITERATIONS:
            raise SpecError(f"a value is limited to {limits.ITERATIONS:,} places")
        scope = self.scope.copy()
        for point in product(*used.values()):
            scope.update(indices := dict(zip(used, point, strict=True)))
            yield indices, scope

    def tabulate(self, expr: Expr, convert: Callable[[Any], int]) -> Table:
        cells: list[int] = []
        indices: dict[str, int] = {}
        try:
            with work.metered("placing a value", "work out in a `let` what no index changes"):
                for indices, scope in self.points(expr.names):  # noqa: B007
                    work.spend(len(expr.nodes))
                    cells.append(convert(expr(scope)))
        except SpecError as error:
            raise error.within(expr.loc, {name: show(n) for name, n in indices.items()}) from None
        shape = (len(items) if name in expr.names else 1 for name, items in self.axes.items())
        return Table(tuple(shape), cells)


class Spread(Record):
    """How a value lies in its register, at every point."""

    format: Format
    slot: Table
    lane: Table | None  # None: each lane has its own
    copies: tuple[int, ...]  # the same value lies again this many lanes on

    @cached_property
    def bits(self) -> range:
        """From the first that it touches to the last."""
        width = self.format.width
        return range(min(self.slot.cells) * width, (max(self.slot.cells) + 1) * width)


def spread(value: ValueDecl, grid: Grid, isa: Isa, lanes: int) -> Spread:
    """Work out a value's slot and lane at each point of a grid."""
    if not value.type:
        raise SpecError(f"value '{value.name}' needs 'type'", value.loc)
    form = value.type.converted(grid.scope, isa.format)
    copies = value.copy.converted(grid.scope, _copies)
    slot = grid.tabulate(value.slot, lambda n: _below(n, "slot", limits.REGISTERS))
    if not value.lane:
        return Spread(form, slot, None, copies)
    lane = grid.tabulate(value.lane, lambda n: _below(n, "lane", lanes - max(copies, default=0)))
    return Spread(form, slot, lane, copies)


def _copies(value: Any) -> tuple[int, ...]:
    items = value if isinstance(value, list | range) else [value]
    return tuple(filter(None, (as_integer(item, "'copy'") for item in items[: limits.ITEMS])))


def _axis(name: str, over: Any) -> Sequence[int]:
    if not (items := loop_items(over)[: limits.POINTS + 1]):
        raise SpecError(f"the index '{name}' has no values")
    if isinstance(items, range) and min(items[0], items[-1]) >= 0:
        return items
    return [as_integer(item, f"the index '{name}'") for item in items]


def _below(value: Any, what: str, bound: int) -> int:
    value = +value if isinstance(value, bool) else value
    if as_integer(value, f"a {what}") >= bound:
        raise SpecError(f"{what} {value} is out of range (0 to {bound - 1})")
    return int(value)
