"""What one workgroup did, so that a value can be followed back to the elements that made it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from gen.verify.kernel.origins import data_names
from gen.verify.machine import Action, Numbers, Request
from gen.verify.machine.actions import Access, Assignment
from gen.verify.machine.values import Waves

MOST_FOLLOWED = 1_000_000  # bytes, on the way back from one element
Point = tuple[int, ...]
Key = tuple[str, int]  # a value of a row, and a wave
Way = tuple[int, ...]  # positions of instructions, the latest first


class Byte(NamedTuple):
    """In a register file, for one lane of one wave; or in a memory, where those do not count."""

    file: str
    number: int
    wave: int = 0
    lane: int = 0


class Arrival(NamedTuple):
    """Where a way back ends: at a cell of global memory; or else for the `reason` given."""

    cell: int | None
    way: Way  # the accesses that carried it
    is_exact: bool  # otherwise an instruction mixed it with others, and may have dropped it
    reason: str = ""


@dataclass
class Moment:
    """One instruction: the lanes that ran it, and the cell of each access, or -1 for none."""

    action: Action
    is_on: Numbers  # by lane and wave
    cells: dict[Key, Numbers] = field(default_factory=dict)


class Write(NamedTuple):
    """What last wrote a byte."""

    time: int  # its moment
    assignment: Assignment
    wave: int
    lane: int
    point: Point
    offset: int  # which byte of that value it is

    @property
    def is_copy(self) -> bool:
        return self.assignment.formula.expr.tree.op == "name"

    @property
    def keeps_its_inputs(self) -> bool:
        """An integer formula may drop some, as a shift or a select does."""
        own = self.assignment
        return bool(self.is_copy or own.output.spread.format.dtype or own.summed)


class History:
    """It watches the waves from `first` on, of a batch."""

    def __init__(self, first: int, slots: int, preset: set[tuple[str, int]]) -> None:
        self.preset = preset  # the words that a launch sets
        self.waves, self.moments = range(first, first + slots), list[Moment]()
        self.writers = defaultdict[tuple[str, int], list[int]](list)  # by word
        self.stores = defaultdict[tuple[str, int], list[tuple[int, int, int]]](list)  # by cell
        self._cells: dict[Key, Numbers] = {}
        self.worked_at: dict[int, None] = {}  # the arithmetic on the last way back
        self.is_whole = True  # whether that way was followed to all of its ends

    def access(self, request: Request, cells: Numbers, writes: bool) -> None:
        every = np.full(request.where.shape, -1)
        every[request.where] = cells[:, 0]
        for wave in self.waves:
            if 0 <= wave - request.first_wave < np.size(every, -1):
                first = wave - (wave - self.waves.start) % request.value.serves - request.first_wave
                own = self._cells[request.value.name, wave] = every[..., first].copy()
                for at in np.flatnonzero(own >= 0).tolist() if writes else ():
                    self.stores[request.memory, own.flat[at]].append((len(self.moments), wave, at))

    def step(self, action: Action, waves: Waves) -> None:
        ran = waves.in_lanes if waves.in_lanes is not None else waves.active[None]
        ran = waves.active[None] if action.op.row.all_lanes else ran
        if waves.active[self.waves].any():
            for place, words in ((it.place, it.words) for it in action.writes if it.place):
                for word in words:
                    self.writers[place.file, word].append(len(self.moments))
            self.moments.append(Moment(action, ran[:, self.waves], self._cells))
        self._cells = {}

    def arrivals(self, cell: int) -> list[Arrival]:
        """All that went into the last store to a cell of global memory."""
        found, seen, followed = [], set[object](), 0
        waiting = [(Byte("global", cell), len(self.moments), Way(), True)]
        while waiting and (followed := followed + 1) < MOST_FOLLOWED:
            byte, before, way, is_exact = waiting.pop()
            if byte.number < 0 or (byte.file == "global" and way):
                found.append(Arrival(byte.number if byte.number >= 0 else None, way, is_exact))
            elif not (write := self._store(byte, before) or self._writer(byte, before)):
                if (byte.file, byte.number // 4) in self.preset:
                    continue
                what = "LDS that nothing wrote" if byte.file == "lds" else "a register never set"
                found.append(Arrival(None, way, is_exact, f"it takes in {what}"))
            elif write.is_copy or write[:-1] not in seen:
                action = self.moments[write.time].action
                if not write.is_copy:
                    seen.add(write[:-1])
                    self.worked_at[action.position] = None
                way = (*way, action.position) if action.op.memory else way
                is_exact &= write.keeps_its_inputs
                waiting += [(source, write.time, way, is_exact) for source in self._sources(write)]
        self.is_whole &= not waiting
        return found

    def _store(self, byte: Byte, before: int) -> Write | None:
        starts = ((self.stores.get((byte.file, byte.number - n), ()), n) for n in range(8))
        stores = [(*store, n) for stores, n in starts for store in stores if store[0] < before]
        for time, wave, at, offset in sorted(stores, reverse=True):
            for own in (moment := self.moments[time]).action.assignments:
                is_there = own.output.value.memory == byte.file
                if is_there and 8 * offset < own.output.spread.format.bits:
                    shape = moment.cells[own.output.value.name, wave].shape
                    *point, lane = map(int, np.unravel_index(at, shape))
                    return Write(time, own, wave, lane, tuple(point), offset)
        return None

    def _writer(self, byte: Byte, before: int) -> Write | None:
        times = self.writers.get((byte.file, byte.number // 4), [])
        for time in (times[n] for n in reversed(range(bisect_left(times, before)))):
            moment = self.moments[time]
            if moment.is_on[byte.lane % len(moment.is_on), byte.wave - self.waves.start]:
                for own in moment.action.assignments:
                    if covering := _covering(own.output, byte.file, byte.number, byte.lane):
                        return Write(time, own, byte.wave, byte.lane, *covering)
        return None

    def _sources(self, write: Write) -> Iterator[Byte]:
        """The bytes that it read. One that an access left out has a negative number."""
        time, assignment, wave, lane, point, _ = write
        action, expr = self.moments[time].action, assignment.formula.expr
        meaning = action.op.row.meaning
        assert meaning
        names = data_names(meaning, expr.names)
        formulas = [expr, *(meaning.names[name] for name in names & meaning.names.keys())]
        self.is_whole &= not any(node.op == "at_lane" for it in formulas for node in it.nodes)
        whole = (*assignment.summed, *map(list(meaning.loops).index, meaning.reduced))
        inputs = [access for name, access in action.inputs.items() if name in names]
        for access in filter(None, (*inputs, assignment.start)):
            self.is_whole &= not (access.value.through or access.value.index)
            offsets = _bytes_read(access, write)
            if not access.operand:
                cells = self.moments[time].cells.get((access.value.name, wave), np.array(-1))
                for cell in _at(cells, (*point, lane), whole).ravel().tolist():
                    yield from (Byte(access.value.memory, cell + n * (cell >= 0)) for n in offsets)
            elif (place := access.place) and not access.spread.format.mask:
                both = np.broadcast_arrays(place.bit, lane if place.lane is None else place.lane)
                bits, lanes = (_at(it, point, whole).ravel().tolist() for it in both)
                for bit, own in zip(bits, lanes, strict=True):
                    yield from (Byte(place.file, bit // 8 + n, wave, own) for n in offsets)


def _bytes_read(access: Access, write: Write) -> Sequence[int]:
    """A copy takes one byte from the same place. Of a float, the first stands for all."""
    form = access.spread.format
    if write.is_copy and form.dtype == write.assignment.output.spread.format.dtype:
        return [write.offset] if 8 * write.offset < form.bits else []
    return range(1 if form.dtype else -(-form.bits // 8))


def _at(values: Numbers, point: Point, whole: tuple[int, ...]) -> Numbers:
    """Those at a point, where they may not depend on each index; and along the `whole` axes."""
    values = np.array(values, copy=None, ndmin=len(point))
    point = (0,) * (values.ndim - len(point)) + point
    key = (slice(None) if a in whole else min(n, values.shape[a] - 1) for a, n in enumerate(point))
    return np.asarray(values[tuple(key)])


@cache
def _covering(output: Access, file: str, byte: int, lane: int) -> tuple[Point, int] | None:
    if not (place := output.place) or place.file != file:
        return None
    bits, lanes = np.broadcast_arrays(place.bit, lane if place.lane is None else place.lane)
    covers = (bits < 8 * byte + 8) & (8 * byte < bits + place.format.bits) & (lanes == lane)
    if not covers.any():
        return None
    point = tuple(np.argwhere(covers)[0].tolist())
    return point, max(0, byte - int(bits[point]) // 8)
