"""Instructions that complete later: what one uses must be left alone until a wait.

Counters, pipe distances and scoreboard tokens are all one thing here. An instruction *joins* a
queue, and a *wait* leaves at most so many of that queue in flight.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from gen.analysis.cfg import OUT, Flow
from gen.analysis.in_flight import ACCESS, ANY, UNORDERED, Cell, Hold, Members, Summary
from gen.analysis.instruction import Operand
from gen.analysis.ops import Key, Op, Use, Wait
from gen.errors import Problem
from gen.model import Isa, Queue

Touch = tuple[str, str, Any]  # a memory, a role, and the part that a step names, if it does
SHARED = "lds"  # the memory whose accesses are taken to overlap even within a wave


@dataclass(frozen=True)
class Need:
    """A wait that is missing before an instruction."""

    key: Key
    leave: int
    member: Op
    reason: str  # with {} for what the member is
    is_sure: bool = True
    sources: bool = False  # it is enough that the member has read them

    def words(self) -> tuple[str, str]:
        """Why, and the wait."""
        kind = self.member.isa.queues[self.key[0]]
        scope = self.member.scope | {
            "index": self.key[1],
            "leave": self.leave,
            "sources": self.sources,
        }
        return self.reason.replace("{}", kind.what(scope) or self.key[0]), kind.cure(scope)

    def problem(self, op: Op) -> Problem:
        message, cure = self.words()
        if op.isa.queues[self.key[0]].counted:
            message += f": the count may be at most {self.leave}"
        note = f"that is this {self.member.label}", self.member.instruction.origin
        problem = op.instruction.origin.problem(f"{message}; wait with `{cure}`", note)
        return problem if self.is_sure else problem.as_warning()


@dataclass(frozen=True)
class Point:
    """The worst that any path brings to a place."""

    queues: dict[Key, Summary] = field(default_factory=dict)
    armed: frozenset[tuple[str, Cell]] = frozenset()

    def worse(self, other: "Point") -> "Point":
        both = {
            key: self.queues[key].worse(other.queues[key])
            for key in self.queues.keys() & other.queues
        }
        return Point(self.queues | other.queues | both, self.armed | other.armed)


class Queues:
    """`is_whole` for a kernel, before which nothing ran. With `guesses`, accesses may overlap."""

    def __init__(self, flow: Flow, isa: Isa, is_whole: bool = False, guesses: bool = True) -> None:
        self.flow, self.kinds, self.is_whole, self.guesses = flow, isa.queues, is_whole, guesses
        in_use = {name: self.kinds[name] for op in flow.ops.values() for name, _ in op.joins}
        self.arming = {name: kind.armed_by for name, kind in in_use.items() if kind.armed_by}
        self.can_finish = any(kind.finished_by for kind in in_use.values())
        self.assumes_armed = not is_whole
        self.needs: dict[int, list[Need]] = {}
        self._beyond: dict[int, set[Touch]] = {}

    def solve(self) -> Point:
        """Fills in `needs`. Returns what is in flight where the code ends."""
        return self.flow.settle(Point(), self.through, Point.worse).get(OUT, Point())

    def problems(self) -> list[Problem]:
        return [n.problem(self.flow.ops[at]) for at in sorted(self.needs) for n in self.needs[at]]

    def through(self, stretch: list[int], point: Point) -> Point:
        queues, armed = (
            {key: summary.members() for key, summary in point.queues.items()},
            set(point.armed),
        )
        for at in stretch:
            op = self.flow.ops[at]
            apply(queues, [wait for wait in op.waits if not wait.clause.afterwards])
            for key, members in queues.items() if self.can_finish else ():
                if self._finishes(op, key[0], members, armed):
                    members.leave(0)
            self.meet_needs(at, queues)
            apply(queues, [wait for wait in op.waits if wait.clause.afterwards])
            self._arm(op, armed, once=False)
            for key, ordered in op.joins.items():
                self._join(op, key, ordered, queues.setdefault(key, Members()), armed)
            self._arm(op, armed, once=True)
        live = {key: queue for key, queue in queues.items() if queue.complete < queue.count}
        return Point(
            {k: q.summary(self.kinds[k[0]].most) for k, q in live.items()}, frozenset(armed)
        )

    def meet_needs(self, at: int, queues: dict[Key, Members]) -> None:
        self.needs[at] = []
        for key, members in queues.items():
            if found := self.needs_of(at, key, members):
                self.needs[at].append(worst([need for need in found if need.is_sure] or found))
                members.leave(worst(found).leave)  # as the cure would, so that it is said once

    def needs_of(self, at: int, key: Key, members: Members) -> list[Need]:
        op = self.flow.ops[at]
        may_meet = (
            op.registers & members.registers or op.memory or op.row.barrier or key in op.joins
        )
        return (
            list(self._needs(at, key, members))
            if may_meet and members.complete < members.count
            else []
        )

    def _arm(self, op: Op, armed: set[Any], once: bool) -> None:
        for name, side in self.arming.items():
            if self.kinds[name].armed_once == once:
                for use in op.uses if once and armed else ():
                    if use.role == "write":
                        armed -= {(name, cell) for cell in _cells(use.operand)}
                armed |= {(name, cell) for use in op.uses_for(side) for cell in _pairs(use.operand)}

    def _finishes(self, op: Op, name: str, members: Members, armed: set[Any]) -> bool:
        side = self.kinds[name].finished_by
        return any(
            not self.is_whole
            or any(_clashes(use, members))
            or any((name, cell) in armed for cell in _cells(use.operand))
            for use in (op.uses_for(side) if side else ())
        )

    def _join(self, op: Op, key: Key, ordered: bool, members: Members, armed: set[Any]) -> None:
        kind, hold = self.kinds[key[0]], Hold(members.count, op)
        holds: list[tuple[Cell, object, Hold]] = []
        for use in op.uses:
            operand, writes = use.operand, use.role == "write"
            if (kind.holds_results if writes else kind.holds_sources) and operand.file in (
                kind.files or [operand.file]
            ):
                is_sure = not kind.armed_by or any(
                    (key[0], cell) in armed for cell in _cells(operand)
                )
                if is_sure or (self.assumes_armed and not kind.armed_once):
                    way = writes, operand.bits, operand.number, operand.size, is_sure
                    holds += [
                        (cell, way, Hold(hold.position, op, use, is_sure))
                        for cell in _cells(operand)
                    ]
        if kind.files and not holds:
            return
        cells = [ANY, *([] if ordered else [UNORDERED]), *((None, tag) for tag in op.tags)]
        holds += [(cell, None, hold) for cell in cells]
        if key == next(iter(op.joins)):
            holds += [(ACCESS, touch, hold) for touch in _touches(op)]
        for cell, how, held in holds:
            members.newest.setdefault(cell, {})[how] = held
        members.count += 1
        members.registers |= op.registers
        if kind.depth:
            members.leave(kind.depth.integer(op.scope | {"index": key[1]}, "'depth'", 1))

    def _needs(self, at: int, key: Key, members: Members) -> Iterator[Need]:
        op, kind = self.flow.ops[at], self.kinds[key[0]]
        has_one_way = sum(self.kinds[name].holds_results for name, _ in op.joins) <= 1
        in_order = op.joins.get(key) and has_one_way and not kind.overtakes.holds(op.scope)
        uses = op.uses_for(kind.stops) if kind.stops else op.uses
        for use in uses if op.registers & members.registers else ():
            for hold in _clashes(use, members):
                if use.role == "write" and op.joins.get(key) and not kind.holds_results:
                    members.leave(members.behind(hold))  # its write comes after that one is done
                    continue
                if use.role == "write" and in_order:
                    continue
                is_source = bool(hold.use and hold.use.role != "write")
                reason = f"{use.operand.text} is still in use by an unfinished {{}}"
                reason += "" if hold.is_sure else ", if a vector instruction has ever read it"
                yield Need(key, members.behind(hold), hold.op, reason, hold.is_sure, is_source)
        last = next(members.holding(ANY), None)
        if last and kind.most and key in op.joins and members.count - members.complete >= kind.most:
            yield Need(
                key,
                kind.most - 1,
                last.op,
                f"one more {{}} would make over {kind.most} in flight",
            )
        arrives = "arrive" in op.row.barrier
        if last and arrives and kind.before_barrier.holds(op.scope):
            yield Need(key, 0, last.op, "on this chip, no {} may be in flight at a barrier")
        if self.guesses and (arrives or (op.memory and key not in op.joins)):
            yield from self._through_memory(at, key, kind, members)

    def _through_memory(self, at: int, key: Key, kind: Queue, members: Members) -> Iterator[Need]:
        op = self.flow.ops[at]
        if op.row.barrier:
            later, reason = (
                self._past_barrier(at),
                "a barrier waits for no memory, and other waves may then meet an unfinished {}",
            )
        else:
            later, reason = (
                {t for t in _touches(op) if t[0] == SHARED},
                "this may use the same LDS as an unfinished {}",
            )
        in_flight = list(members.holding(ACCESS))
        for touch, hold in members.newest.get(ACCESS, {}).items():
            assert isinstance(touch, tuple)
            is_ordered = touch[0] != SHARED and (
                touch[1] != "write" or kind.shares_order.holds(op.scope)
            )
            if hold in in_flight and not is_ordered and any(_meet(touch, other) for other in later):
                yield Need(key, members.behind(hold), hold.op, reason, is_sure=False)

    def _past_barrier(self, start: int) -> set[Touch]:
        """The accesses between this barrier and the next."""
        if start not in self._beyond:
            found, seen, waiting = set(), {OUT}, list(self.flow.after[start])
            while waiting:
                if (at := waiting.pop()) not in seen and (op := self.flow.ops.get(at)):
                    seen.add(at)
                    found.update(_touches(op))
                    waiting += [] if "arrive" in op.row.barrier else self.flow.after[at]
            self._beyond[start] = found
        return self._beyond[start]


def worst(needs: list[Need]) -> Need:
    need = min(needs, key=lambda need: need.leave)
    return replace(need, sources=all(other.sources for other in needs))


def unfinished(point: Point) -> list[str]:
    """What the code after this must see to."""
    lasts = {key: summary.holds.get((ANY, None)) for key, summary in point.queues.items()}
    words = [
        Need(key, 0, last.op, "anything depends on the last {}").words()
        for key, last in lasts.items()
        if last
    ]
    return [f"`{cure}` before {reason}" for reason, cure in words]


def apply(queues: dict[Key, Members], waits: list[Wait]) -> None:
    for wait in waits:
        for key, members in queues.items():
            if wait.concerns(key) and not members.has((None, wait.clause.unless)):
                if wait.sources:
                    members.sources_read = max(members.sources_read, members.count - wait.leave)
                else:
                    members.leave(wait.leave)


def _cells(operand: Operand) -> list[Cell]:
    return [(operand.file, operand.number + n) for n in range(operand.size or 1)]


def _pairs(operand: Operand) -> set[Cell]:
    return {(file, n) for file, number in _cells(operand) for n in (number, number ^ 1)}


def _clashes(use: Use, members: Members) -> Iterator[Hold]:
    for cell in _cells(use.operand):
        for hold in members.holding(cell) if cell in members.newest else ():
            if (
                hold.use
                and "write" in (use.role, hold.use.role)
                and use.operand.overlaps(hold.use.operand)
            ):
                yield hold


def _touches(op: Op) -> list[Touch]:
    return [(memory, role, op.instruction.origin.touches) for memory, role in op.memory]


def _meet(a: tuple[Any, ...], b: Touch) -> bool:
    return a[0] == b[0] and "write" in (a[1], b[1]) and (None in (a[2], b[2]) or a[2] == b[2])
