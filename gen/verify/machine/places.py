"""Where a value lies at every point, as arrays with one axis for each index of `for`."""

from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from gen.errors import SpecError
from gen.expand import Grid, Spread, Table
from gen.lang import Node, fold
from gen.model import WORD, Format, Formula, Meaning
from gen.record import Record
from gen.verify.machine.numbers import Numbers


class Pass(NamedTuple):
    """The points of a place that lie at one position in their words: no two share a word."""

    shift: np.uint64
    chosen: Numbers
    word: Numbers
    lane: Numbers | None


class Place(Record):
    """Where a value lies at each point: its file, its first bit, and perhaps its lane."""

    format: Format
    file: str
    bit: Numbers  # counted from the start of the file
    lane: Numbers | None = None  # None: each lane has its own
    copies: tuple[int, ...] = ()  # the same value lies again this many lanes on

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(self.bit.shape, () if self.lane is None else self.lane.shape)

    @cached_property
    def word(self) -> Numbers:
        return self.bit // WORD

    @cached_property
    def shift(self) -> Numbers:
        return np.asarray(self.bit % WORD, np.uint64)[..., None, None]

    @cached_property
    def reach(self) -> int:
        """In bits, from the start of a value's first word."""
        return int(self.shift.max()) + self.format.bits

    @cached_property
    def passes(self) -> list[Pass]:
        word, shift = (np.broadcast_to(a, self.shape) for a in (self.word, self.shift[..., 0, 0]))
        lane = None if self.lane is None else np.broadcast_to(self.lane, self.shape)
        amounts = map(np.uint64, set(self.shift.ravel().tolist()))
        groups = [(amount, shift == amount) for amount in amounts]
        return [Pass(n, at, word[at], None if lane is None else lane[at]) for n, at in groups]

    @cached_property
    def parts(self) -> list["Place"]:
        """A complex value's two; and then those of any copy."""
        form, lanes = replace(self.format, complex=False), [self.lane]
        lanes += [] if self.lane is None else [self.lane + copy for copy in self.copies]
        bits = [np.asarray(self.bit + n * form.bits) for n in range(len(self.format.parts))]
        return [Place(form, self.file, bit, lane) for lane in lanes for bit in bits]

    def at(self, point: tuple[int, ...]) -> tuple[int, int]:
        """The bit and the lane at one point."""
        lane = 0 if self.lane is None else self.lane
        bit, lane = (np.broadcast_to(a, self.shape)[point] for a in (self.bit, lane))
        return int(bit), int(lane)


def as_array(table: Table) -> Numbers:
    """A table, with one axis for each index."""
    return np.array(table.cells, np.int64).reshape(table.shape)


def place_of(spread: Spread) -> Place:
    """The place of a value whose register is at bit 0 of no file."""
    bit = np.asarray(as_array(spread.slot) * spread.format.width)
    lane = as_array(spread.lane) if spread.lane else None
    return Place(spread.format, "", bit, lane, spread.copies)


@lru_cache(maxsize=256)
def indices(grid: Grid) -> dict[str, Numbers]:
    """Each index as an array along its own axis, with two more axes for lanes and trials."""
    axes = [np.fromiter(items, np.int64) for items in grid.axes.values()]
    return dict(zip(grid.axes, np.ix_(*axes, np.arange(1), np.arange(1)), strict=False))


def summed_axes(meaning: Meaning, formula: Formula, grid: Grid, output: Place) -> tuple[int, ...]:
    """The axes that a formula sums over: those that its output does not depend on."""
    summed = tuple(a for a, n in enumerate(grid.shape) if n > output.shape[a])
    if meaning.reduced:  # an index that an `over` has used up is not summed again
        spent = meaning.reduced - _depends_on(formula.expr.tree, meaning)
        summed = tuple(axis for axis in summed if list(grid.axes)[axis] not in spent)
    if summed and not formula.accumulates:
        index = list(grid.axes)[summed[0]]
        message = f"'{formula.output}' does not depend on {index}: to sum over it, write +="
        message += f", or sum(…, over={index})" * bool(meaning.reduced)
        raise SpecError(message, formula.loc)
    lanes = 0 if output.lane is None else output.lane
    if (np.diff(np.sort(output.bit * 1024 + lanes, axis=None)) == 0).any():
        fix = "give it a 'slot' or a 'lane', or split the index that is summed over"
        message = f"two points put '{formula.output}' in one place; {fix}"
        raise SpecError(message, meaning.output(formula).loc)
    return summed


def _depends_on(tree: Node, meaning: Meaning) -> set[str]:
    def apply(node: Node, *args: set[str]) -> set[str]:
        if node.op == "name":
            value = meaning.values.get(node.value)
            return value.names if value else {node.value}
        return set().union(*args) - set(node.value[1:] if node.op == "over" else ())

    return fold(tree, apply)
