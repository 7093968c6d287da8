"""What one workgroup did, so that a value can be followed back to the elements that made it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from gen.verify.kernel.origins import data_names
from gen.verify.machine import Action, Numbers, Request
from gen.verify.machine.actions import Access, Assignment
from gen.verify.machine.values import Waves

MOST_FOLLOWED = 400_000  # bytes, on the way back from one element
Point = tuple[int, ...]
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
    cells: dict[tuple[bool, int], Numbers] = field(default_factory=dict)  # by writes, and wave


class History:
    """It watches the waves from `first` on, of a batch."""

    def __init__(self, first: int, slots: int) -> None:
        self.waves, self.moments = range(first, first + slots), list[Moment]()
        self.writers = defaultdict[tuple[str, int], list[int]](list)  # by word
        self.stores = defaultdict[tuple[str, int], list[tuple[int, int, int]]](list)  # by cell
        self._cells: dict[tuple[bool, int], Numbers] = {}
        self.worked_at: dict[int, None] = {}  # the arithmetic on the last way back
        self.is_whole = True  # whether that way was followed to all of its ends

    def access(self, request: Request, cells: Numbers, writes: bool) -> None:
        every = np.full(request.where.shape, -1)
        every[request.where] = cells[:, 0]
        for wave in self.waves:
            if 0 <= wave - request.first_wave < np.size(every, -1):
                own = self._cells[writes, wave] = every[..., wave - request.first_wave].copy()
                for at in np.flatnonzero(own >= 0).tolist() if writes else ():
                    self.stores[request.memory, own.flat[at]].append((len(self.moments), wave, at))

    def step(self, action: Action, waves: Waves) -> None:
        ran = waves.in_lanes if waves.in_lanes is not None else waves.active[None]
        ran = waves.active[None] if action.op.row.all_lanes else ran
        if waves.active[self.waves].any():
            for output in (it for it in action.writes if it.place):
                for word in output.words:
                    self.writers[output.place.file, word].append(len(self.moments))  # type: ignore[union-attr]
            self.moments.append(Moment(action, ran[:, self.waves], self._cells))
        self._cells = {}

    def arrivals(self, cell: int) -> list[Arrival]:
        """All that went into the last store to a cell of global memory."""
        found, seen = [], set[object]()
        waiting = [(Byte("global", cell), len(self.moments), Way(), True)]
        while waiting and len(seen) < MOST_FOLLOWED:
            byte, before, way, is_exact = waiting.pop()
            if byte.file == "global" and way:
                found.append(Arrival(byte.number, way, is_exact))
            elif not (writer := self._writer(byte, before)):
                what = (
                    "LDS that nothing wrote"
                    if byte.file == "lds"
                    else "a register that no line set"
                )
                found.append(Arrival(None, way, is_exact, f"it takes in {what}"))
            else:
                time, assignment, wave, lane, point, offset = writer
                action, is_copy = (
                    self.moments[time].action,
                    assignment.formula.expr.tree.op == "name",
                )
                if not is_copy and (key := (time, wave, lane, point)) in seen:
                    continue
                seen.add(key if not is_copy else len(seen))
                self.worked_at |= {} if is_copy else {action.position: None}
                way = (*way, action.position) if action.op.memory else way
                is_exact &= is_copy or bool(
                    assignment.output.spread.format.dtype or assignment.summed
                )
                for source in self._sources(
                    time, assignment, wave, lane, point, offset if is_copy else None
                ):
                    waiting += [(source, time, way, is_exact)] if source.number >= 0 else []
                    found += [] if source.number >= 0 else [Arrival(None, way, is_exact)]
        self.is_whole &= not waiting
        return found

    def _writer(
        self, byte: Byte, before: int
    ) -> tuple[int, Assignment, int, int, Point, int] | None:
        """Its moment, formula, wave, lane and point; and which byte of that value this is."""
        stores = [
            (*it, n) for n in range(8) for it in self.stores.get((byte.file, byte.number - n), ())
        ]
        for time, wave, at, offset in sorted(stores, reverse=True):
            moment = self.moments[time] if time < before else None
            for own in moment.action.assignments if moment else ():
                if not own.output.operand and 8 * offset < own.output.spread.format.bits:
                    *point, lane = np.unravel_index(at, moment.cells[True, wave].shape)  # type: ignore[union-attr]
                    return time, own, wave, int(lane), tuple(map(int, point)), offset
        times = self.writers.get((byte.file, byte.number // 4), [])
        for time in (times[n] for n in reversed(range(bisect_left(times, before)))):
            moment = self.moments[time]
            if moment.is_on[byte.lane % len(moment.is_on), byte.wave - self.waves.start]:
                for own in moment.action.assignments:
                    if covering := _covering(own.output, byte.file, byte.number, byte.lane):
                        return time, own, byte.wave, byte.lane, *covering
        return None

    def _sources(
        self,
        time: int,
        assignment: Assignment,
        wave: int,
        lane: int,
        point: Point,
        offset: int | None,
    ) -> Iterator[Byte]:
        action, meaning = self.moments[time].action, self.moments[time].action.op.row.meaning
        assert meaning
        names = data_names(meaning, assignment.formula.expr.names)
        formulas = [
            assignment.formula.expr,
            *(meaning.names[n] for n in names & meaning.names.keys()),
        ]
        inputs = [it for name, it in action.inputs.items() if name in names]
        self.is_whole &= not any(node.op == "at_lane" for it in formulas for node in it.nodes)
        for access in filter(None, (*inputs, assignment.start)):
            form = access.spread.format
            self.is_whole &= not (access.value.through or access.value.index)
            is_same = offset is not None and form.dtype == assignment.output.spread.format.dtype
            offsets = [0] if form.dtype else range(-(-form.bits // 8))
            offsets = (
                [n for n in (offset,) if n is not None and 8 * n < form.bits]
                if is_same
                else offsets
            )
            if not access.operand:
                cell = _at(self.moments[time].cells[False, wave], (*point, lane), ()).item()
                yield from (
                    Byte(access.value.memory, cell + n if cell >= 0 else -1) for n in offsets
                )
            elif (place := access.place) and not form.mask:
                lanes = np.array(lane) if place.lane is None else place.lane
                bits, lanes = (
                    _at(it, point, assignment.summed)
                    for it in np.broadcast_arrays(place.bit, lanes)
                )
                for bit, own in zip(bits.ravel().tolist(), lanes.ravel().tolist(), strict=True):
                    yield from (Byte(place.file, bit // 8 + n, wave, own) for n in offsets)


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
    hits = np.argwhere(
        (bits < 8 * byte + 8) & (8 * byte < bits + place.format.bits) & (lanes == lane)
    )
    return (
        (tuple(hits[0].tolist()), max(0, byte - int(bits[tuple(hits[0])]) // 8))
        if len(hits)
        else None
    )
