"""Instructions that complete later: what one uses must be left alone until a wait.

Counters, pipe distances and scoreboard tokens are all one thing here. An instruction *joins* a
queue, and a *wait* leaves at most so many of that queue in flight.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from gen import work
from gen.analysis.cfg import OUT, ControlFlowGraph
from gen.analysis.in_flight import ACCESS, ANY, SORT, UNORDERED, Cell, Entry, InFlight, carried
from gen.analysis.instruction import Operand
from gen.analysis.ops import Key, Op, Use, Wait
from gen.errors import Loc, Problem
from gen.model import Queue
from gen.record import Record

Touch = tuple[str, str, Any]  # a memory, a role, and the part that a step names, if it does
NO_WAIT = 63  # a count from here on waits for nothing on purpose
SHARED = "lds"  # the memory whose accesses are taken to overlap even within a wave


class MissingWait(Record):
    """A wait that is missing before an instruction."""

    key: Key
    leave: int
    pending: Op  # the one in flight
    reason: str  # with {} for what that is
    is_sure: bool = True
    sources: bool = False  # it is enough that it has read them

    def words(self) -> tuple[str, str]:
        """Why, and the wait."""
        kind = self.pending.isa.queues[self.key[0]]
        names = {"index": self.key[1], "leave": self.leave, "sources": self.sources}
        scope = self.pending.scope | names
        return self.reason.replace("{}", kind.what(scope) or self.key[0]), kind.fix_up(scope)

    def problem(self, op: Op) -> Problem:
        message, fix = self.words()
        if op.isa.queues[self.key[0]].counted:
            message += f": the count may be at most {self.leave}"
        note = self.pending.note
        message += f"; wait with `{fix}`"
        if not self.is_sure and self.pending.memory and op.instruction.origin.line:
            message += ", or show with `touches` that the two never meet"
        return op.instruction.origin.problem(message, note)


class Board(NamedTuple):
    """What is in flight at one place: the worst that any path brings there."""

    queues: dict[Key, InFlight]
    armed: frozenset[tuple[str, Cell]] = frozenset()


class Scoreboard:
    """Finds missing waits. `is_whole` for a kernel; with `guesses`, any accesses may overlap."""

    def __init__(self, cfg: ControlFlowGraph, is_whole: bool = False, guesses: bool = True) -> None:
        self.cfg, self.kinds, self.is_whole, self.guesses = cfg, cfg.isa.queues, is_whole, guesses
        in_use = {name: self.kinds[name] for op in cfg.ops.values() for name, _ in op.joins}
        self.arming = {name: kind.armed_by for name, kind in in_use.items() if kind.armed_by}
        self.can_finish = any(kind.finished_by for kind in in_use.values())
        self.on = {name: self._on(kind) for name, kind in in_use.items() if kind.on_after}
        self.assumes_armed = not is_whole
        self.needs: dict[int, list[MissingWait]] = {}
        self._is_idle: dict[int, bool] = {}  # of each wait: nothing that it concerns is in flight
        self._beyond: dict[int, set[Touch]] = {}

    def _on(self, kind: Queue) -> set[int]:
        """The places that some path reaches with this queue switched on."""
        switches = [at for at, op in self.cfg.ops.items() if kind.on_after in op.tags]
        return self.cfg.reached_from(switches, lambda op: kind.off_after in op.tags)

    def is_on(self, key: Key, at: int) -> bool:
        return key[0] not in self.on or at in self.on[key[0]]

    def solve(self) -> list[str]:
        """Fills in `needs`. Returns the waits that the code after this must see to."""
        end, waits = self.cfg.solve(Board({}), self.through, self._worse).get(OUT, Board({})), []
        for key, queue in end.queues.items():
            for last in queue.using(ANY) if self.is_on(key, OUT) else ():
                why, wait = MissingWait(key, 0, last.op, "anything depends on the last {}").words()
                waits.append(f"`{wait}` before {why}")
        return waits

    def _worse(self, a: Board, b: Board) -> Board:
        shared = {key: [a.queues[key], b.queues[key]] for key in a.queues.keys() & b.queues}
        both = {key: carried(self.kinds[key[0]].most, *paths) for key, paths in shared.items()}
        return Board(a.queues | b.queues | both, a.armed | b.armed)

    def problems(self) -> Iterator[tuple[Problem, bool]]:
        """Each missing wait, and whether it rests on an assumption."""
        for at, needs in sorted(self.needs.items()):
            yield from ((need.problem(self.cfg.ops[at]), not need.is_sure) for need in needs)

    def needless(self) -> list[Loc]:
        """The waits for memory that have nothing to wait for. What precedes a block is unknown."""
        found, from_outside = [], cache(self._from_outside)
        for at in (at for at, is_idle in sorted(self._is_idle.items()) if is_idle):
            op = self.cfg.ops[at]
            queues = {wait.queue for wait in op.waits if wait.leave < NO_WAIT}
            if queues and all(self.is_whole or at not in from_outside(it) for it in queues):
                found.append(op.instruction.origin.loc)
        return [] if self.cfg.unknown else found

    def _from_outside(self, queue: str) -> set[int]:
        def drains(op: Op) -> bool:
            return any(wait.queue == queue and not wait.leave for wait in op.waits)

        entry = self.cfg.entry
        starts = [] if drains(self.cfg.ops[entry]) else [entry]
        return {entry} | self.cfg.reached_from(starts, drains)

    def through(self, block: list[int], board: Board) -> Board:
        queues = {key: carried(self.kinds[key[0]].most, q) for key, q in board.queues.items()}
        armed = set(board.armed)
        work.spend(10 * len(block))
        for at in block:
            op = self.cfg.ops[at]
            if "wait" in op.tags:
                self._is_idle[at] = all(self._has_none(wait, queues) for wait in op.waits)
            apply(queues, [wait for wait in op.waits if not wait.clause.afterwards])
            for key, queue in queues.items() if self.can_finish else ():
                if self._finishes(op, key[0], queue, armed):
                    queue.leave(0)
            self.meet_needs(at, queues)
            apply(queues, [wait for wait in op.waits if wait.clause.afterwards])
            self._arm(op, armed, once=False)
            for key in op.joins:
                if self.on.get(key[0], True):  # code that never switches it on pays nothing
                    self._join(op, key, queues, armed)
            self._arm(op, armed, once=True)
        live = {key: queue for key, queue in queues.items() if queue.complete < queue.count}
        queues = {key: carried(self.kinds[key[0]].most, queue) for key, queue in live.items()}
        return Board(queues, frozenset(armed))

    def _has_none(self, wait: Wait, queues: dict[Key, InFlight]) -> bool:
        kind, own = self.kinds[wait.queue], (it for key, it in queues.items() if wait.concerns(key))
        is_of_memory = not (kind.files or kind.armed_by or kind.on_after)
        is_empty = is_of_memory and all(queue.complete >= queue.count for queue in own)
        return is_empty or wait.leave >= NO_WAIT

    def meet_needs(self, at: int, queues: dict[Key, InFlight]) -> None:
        self.needs[at] = []
        for key, queue in queues.items():
            if found := self.needs_of(at, key, queues):
                self.needs[at].append(worst([need for need in found if need.is_sure] or found))
                queue.leave(worst(found).leave)  # as the fix would, so that it is said once

    def needs_of(self, at: int, key: Key, queues: dict[Key, InFlight]) -> list[MissingWait]:
        op, queue = self.cfg.ops[at], queues[key]
        may_meet = op.registers & queue.registers or op.memory or op.row.barrier or key in op.joins
        is_live = queue.complete < queue.count and self.is_on(key, at)
        return list(self._needs(at, key, queues)) if may_meet and is_live else []

    def _arm(self, op: Op, armed: set[Any], once: bool) -> None:
        for name, side in self.arming.items():
            if self.kinds[name].armed_once == once:
                for use in op.uses if once and armed else ():
                    if use.role == "write":
                        armed -= {(name, cell) for cell in _cells(use.operand)}
                armed |= {(name, cell) for use in op.uses_for(side) for cell in _pairs(use.operand)}

    def _finishes(self, op: Op, name: str, queue: InFlight, armed: set[Any]) -> bool:
        def is_held(use: Use) -> bool:
            return any(_clashes(use, queue)) or any((name, c) in armed for c in _cells(use.operand))

        uses = op.uses_for(side) if (side := self.kinds[name].finished_by) else []
        return any(map(is_held, uses)) if self.is_whole else bool(uses)

    def _join(self, op: Op, key: Key, queues: dict[Key, InFlight], armed: set[Any]) -> None:
        queue, first = queues.setdefault(key, InFlight()), next(iter(op.joins))
        kind, entry = self.kinds[key[0]], Entry(queue.count, op)
        entries: list[tuple[Cell, object, Entry]] = []
        for use in op.uses:
            operand, writes = use.operand, use.role == "write"
            is_held = kind.holds_results if writes else kind.holds_sources
            if not is_held or (kind.files and operand.file not in kind.files):
                continue
            is_sure = not kind.armed_by or any((key[0], cell) in armed for cell in _cells(operand))
            if is_sure or (self.assumes_armed and not kind.armed_once):
                place = operand.bits, operand.number, operand.size
                way = writes, place, is_sure, kind.until_done and first
                held = Entry(entry.position, op, use, is_sure)
                entries += [(cell, way, held) for cell in _cells(operand)]
        if kind.files and not entries:
            return
        cells = [ANY, *([] if op.joins[key] else [UNORDERED]), *((None, tag) for tag in op.tags)]
        cells += [(None, f"not {tag}") for tag in kind.empty_before if tag not in op.tags]
        entries += [(cell, None, entry) for cell in cells]
        if kind.in_order_by:
            entries.append((SORT, op.tags.intersection(kind.in_order_by), entry))
        if key == first:
            entries += [(ACCESS, touch, entry) for touch in _touches(op)]
        for cell, how, held in entries:
            queue.newest.setdefault(cell, {})[how] = held
            if kind.until_done and held.use:  # its first queue says for how long
                queues[first].newest[None, cell] = {None: Entry(queues[first].count - 1, op)}
        queue.count += not op.instruction.with_next  # a dual issue counts once
        queue.registers |= op.registers
        if kind.depth:
            queue.leave(kind.depth.integer(op.scope | {"index": key[1]}, "'depth'", 1))

    def _needs(self, at: int, key: Key, queues: dict[Key, InFlight]) -> Iterator[MissingWait]:
        op, kind, queue = self.cfg.ops[at], self.kinds[key[0]], queues[key]
        has_one_way = sum(self.kinds[name].holds_results for name, _ in op.joins) <= 1
        in_order = op.joins.get(key) and not kind.overtakes.holds(op.scope)
        uses = op.uses_for(kind.stops) if kind.stops else op.uses
        for use in uses if op.registers & queue.registers else ():
            for entry in _clashes(use, queue):
                if kind.until_done and _is_done(entry, use, queues):
                    continue
                if use.role == "write" and in_order and not kind.holds_results:
                    queue.leave(queue.behind(entry))  # its write comes after that one is done
                    continue
                if use.role == "write" and in_order and has_one_way:
                    continue
                is_source = bool(entry.use and entry.use.role != "write")
                reason = f"{use.operand.text} is still in use by an unfinished {{}}"
                reason += "" if entry.is_sure else ", if a vector instruction has ever read it"
                leave = queue.behind(entry)
                yield MissingWait(key, leave, entry.op, reason, entry.is_sure, is_source)
        last = next(queue.using(ANY), None)
        if last and kind.most and key in op.joins and queue.count - queue.complete >= kind.most:
            reason = f"one more {{}} would make over {kind.most} in flight"
            yield MissingWait(key, kind.most - 1, last.op, reason)
        for tag in op.tags.intersection(kind.empty_before) if key in op.joins else ():
            for other in queue.using((None, f"not {tag}")):
                reason = f"this {tag} must not follow an unfinished {{}}"
                yield MissingWait(key, 0, other.op, reason)
        arrives = "arrive" in op.row.barrier
        if last and arrives and kind.before_barrier.holds(op.scope):
            yield MissingWait(key, 0, last.op, "on this chip, no {} may be in flight at a barrier")
        if self.guesses and (arrives or (op.memory and key not in op.joins)):
            yield from self._through_memory(at, key, queue)

    def _through_memory(self, at: int, key: Key, queue: InFlight) -> Iterator[MissingWait]:
        op, kind = self.cfg.ops[at], self.kinds[key[0]]
        if op.row.barrier:
            later = self._past_barrier(at)
            reason = "a barrier waits for no memory, and other waves may then meet an unfinished {}"
        else:
            later = {touch for touch in _touches(op) if touch[0] == SHARED}
            reason = "this may use the same LDS as an unfinished {}"
        for touch, entry in queue.newest.get(ACCESS, {}).items():
            assert isinstance(touch, tuple)
            memory, role, _ = touch
            is_ordered = memory != SHARED and (role != "write" or kind.shares_order.holds(op.scope))
            is_ordered |= memory == "scratch"  # no other wave reaches it
            if queue.is_live(entry) and not is_ordered and any(_meet(touch, t) for t in later):
                yield MissingWait(key, queue.behind(entry), entry.op, reason, is_sure=False)

    def _past_barrier(self, start: int) -> set[Touch]:
        """The accesses between this barrier and the next."""
        if start not in self._beyond:
            places = self.cfg.reached_from([start], lambda op: "arrive" in op.row.barrier)
            ops = filter(None, map(self.cfg.ops.get, places))
            self._beyond[start] = {touch for op in ops for touch in _touches(op)}
        return self._beyond[start]


def worst(needs: list[MissingWait]) -> MissingWait:
    """The one wait that meets several needs of a queue."""
    need = min(needs, key=lambda need: need.leave)
    return replace(need, sources=all(other.sources for other in needs))


def apply(queues: dict[Key, InFlight], waits: list[Wait]) -> None:
    """Take out of the queues whatever these waits complete."""
    for wait in waits:
        for key, queue in queues.items():
            if wait.concerns(key) and not queue.has((None, wait.clause.unless)):
                if wait.sources:
                    queue.sources_read = max(queue.sources_read, queue.count - wait.leave)
                else:
                    queue.leave(wait.leave)


def _cells(operand: Operand) -> list[Cell]:
    return [(operand.file, operand.number + n) for n in range(operand.size or 1)]


def _pairs(operand: Operand) -> set[Cell]:
    return {(file, n) for file, number in _cells(operand) for n in (number, number ^ 1)}


def _clashes(use: Use, queue: InFlight) -> Iterator[Entry]:
    for cell in _cells(use.operand):
        for entry in queue.using(cell) if cell in queue.newest else ():
            other = entry.use
            if other and "write" in (use.role, other.role) and use.operand.overlaps(other.operand):
                yield entry


def _is_done(entry: Entry, use: Use, queues: dict[Key, InFlight]) -> bool:
    first = queues.get(next(iter(entry.op.joins)), InFlight())
    return not any(first.has((None, cell)) for cell in _cells(use.operand))


def _touches(op: Op) -> list[Touch]:
    return [(memory, role, op.instruction.origin.touches) for memory, role in op.memory]


def _meet(a: tuple[Any, ...], b: Touch) -> bool:
    return a[0] == b[0] and "write" in (a[1], b[1]) and (None in (a[2], b[2]) or a[2] == b[2])
