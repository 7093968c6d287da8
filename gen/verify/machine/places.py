"""Where a value lies at every point, as arrays with one axis for each index of `for`."""

from dataclasses import dataclass
from functools import lru_cache
from math import prod

import numpy as np

from gen.errors import SpecError
from gen.expand import Grid, Spread, Table
from gen.model import Format, Formula, Meaning
from gen.verify.machine.numbers import Numbers


@dataclass(frozen=True)
class Place:
    format: Format
    file: str
    bit: Numbers  # counted from the start of the file
    lane: Numbers | None = None  # None: each lane has its own
    copy: int = 0  # the same value lies again this many lanes on

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(self.bit.shape, () if self.lane is None else self.lane.shape)

    def at(self, point: tuple[int, ...]) -> tuple[int, int]:
        """The bit and the lane at one point."""
        lane = 0 if self.lane is None else self.lane
        bit, lane = (np.broadcast_to(a, self.shape)[point] for a in (self.bit, lane))
        return int(bit), int(lane)


def as_array(table: Table) -> Numbers:
    return np.array(table.cells, np.int64).reshape(table.shape)


def place_of(spread: Spread) -> Place:
    """In a register at bit 0 of no file."""
    bit = np.asarray(as_array(spread.slot) * spread.format.width)
    lane = as_array(spread.lane) if spread.lane else None
    return Place(spread.format, "", bit, lane, spread.copy)


@lru_cache(maxsize=256)
def indices(grid: Grid) -> dict[str, Numbers]:
    """Each index along its own axis, with two more for lanes and trials."""
    return dict(zip(grid.axes, np.ix_(*grid.axes.values(), [0], [0]), strict=False))


def summed_axes(meaning: Meaning, formula: Formula, grid: Grid, output: Place) -> tuple[int, ...]:
    """The indices that the output does not depend on."""
    summed = tuple(a for a, n in enumerate(grid.shape) if n > output.shape[a])
    if summed and not formula.accumulates:
        index = list(grid.axes)[summed[0]]
        message = f"'{formula.output}' does not depend on {index}: to sum over it, write +="
        raise SpecError(message, formula.loc)
    lanes = 0 if output.lane is None else output.lane
    if len(np.unique(output.bit * 1024 + lanes)) < prod(output.shape):
        cure = "give it a 'slot' or a 'lane', or split the index that is summed over"
        message = f"two points put '{formula.output}' in one place; {cure}"
        raise SpecError(message, meaning.output(formula).loc)
    return summed
