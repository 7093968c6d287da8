"""Barriers that go through phases: named ones, a cluster's, and those that lie in LDS."""

from dataclasses import dataclass, field

import numpy as np

from gen.analysis import Op
from gen.errors import Problem, plural
from gen.verify.kernel.memory import Memory
from gen.verify.kernel.shadow import position_of
from gen.verify.kernel.threads.clocks import INITS, ticket
from gen.verify.kernel.threads.races import BARRIERS, ThreadRaces
from gen.verify.kernel.threads.use import Use
from gen.verify.machine import Numbers, Unmodelled

SIZE = 8  # bytes of one in LDS
Told = tuple[Numbers, Numbers]  # the clocks that a signal adds to a phase's `near`, and its own


@dataclass(eq=False)
class Phase:
    """What its arrivals have brought; and `near`, to one who acquires only in its workgroup."""

    number: int
    clock: Numbers = field(default_factory=lambda: np.zeros(1, np.int32))
    near: Numbers = field(default_factory=lambda: np.zeros(1, np.int32))
    arrivals: int = 0
    votes: int = 0
    is_over: bool = False
    first: Op | None = None  # to signal


@dataclass
class Barrier:
    """Its column in a clock says how many phases are known to be over; the next, acquired."""

    name: str
    column: int
    expected: int = 0  # arrivals in each phase
    missing: int = 0  # bytes that this phase still waits for
    start: int = 0  # the number of its first phase, since it may be set up again
    now: Phase = field(default_factory=lambda: Phase(0))
    last: Phase = field(default_factory=lambda: Phase(-1))
    set_up: tuple[Op, Numbers] | None = None  # by what, and that one's ticket
    passed: list[tuple[Op, Numbers, int]] = field(default_factory=list)  # in this phase, and when

    @property
    def phases(self) -> int:
        """Those that are over."""
        return self.now.number - self.start

    def settle(self) -> bool:
        """End the phase, if nothing is missing."""
        if is_over := 0 < self.now.arrivals == self.expected and not self.missing:
            for clock in self.now.clock, self.now.near:
                clock[self.column : self.column + 2] = self.now.number + 1
            self.now.is_over = True
            self.last, self.now = self.now, Phase(self.now.number + 1)
        return is_over

    def lack(self, unit: str = "arrival") -> str:
        """Why its phase is not over."""
        absent, lacks = self.expected - self.now.arrivals, []
        if absent > 0:
            lacks.append(f"expects {plural(absent, f'more {unit}')} of {self.expected:,}")
        if self.missing > 0:
            lacks.append(f"expects {plural(self.missing, 'more byte')}")
        elif self.missing:
            lacks.append(f"has had {plural(-self.missing, 'byte')} more than it expects")
        return f"phase {self.phases} of {self.name} {', and '.join(lacks)}"


class Barriers:
    """Those of one batch."""

    def __init__(self, memory: Memory, races: ThreadRaces) -> None:
        self.memory, self.races, self.clocks = memory, races, races.clocks
        self.size = memory.dispatch.lds_bytes
        self.known: dict[object, Barrier] = {}

    def get(self, key: object, name: str) -> Barrier:
        if key not in self.known:
            if len(self.known) == BARRIERS * self.races.groups:
                raise Unmodelled(Problem(f"a workgroup is limited to {BARRIERS} barriers"))
            self.known[key] = Barrier(name, self.clocks.started + 1 + 2 * len(self.known))
        return self.known[key]

    def cells(self, use: Use) -> Numbers:
        """Of the barrier in LDS that each thread names."""
        at, groups = use["at"], use.threads // self.races.in_group
        if "member" in use.formulas:
            groups = self.memory.dispatch.group_of(groups, use["member"])
        is_wrong = (at > self.size - SIZE) | (at % SIZE != 0) | (groups < 0)
        for threads, wrong, byte in use.alike(is_wrong, at) if np.any(is_wrong) else ():
            if wrong:
                what = f"takes byte {byte:,} of LDS as a barrier, which needs a multiple of {SIZE}"
                where = f"below {self.size:,}, in a workgroup of its cluster"
                raise use.fault(f"{self._subject(use, threads)} {what} {where}")
        return np.asarray(groups * self.size + at)

    def set_up(self, use: Use, threads: Numbers, cell: int, count: int) -> None:
        barrier = self.get(cell, self._name(cell))
        if barrier.set_up:
            what = f"initialises {barrier.name} again; put `{use.op.isa.advice['inval']}` before it"
            raise use.fault(f"{self._subject(use, threads)} {what}", barrier.set_up[0])
        barrier.now, barrier.start = Phase(barrier.now.number), barrier.now.number
        barrier.expected, barrier.missing = count, 0
        barrier.set_up = use.op, ticket(self.clocks.column(INITS, threads[:1]), self.clocks.time)

    def in_use(self, use: Use, threads: Numbers, cell: int) -> Barrier:
        """The one at a cell, which these threads must know to be set up."""
        barrier, advice = self.known.get(cell), use.op.isa.advice
        fix = f"`{advice['workgroup']}`"
        if self.memory.dispatch.members > 1:
            fix = f"`{advice['inits']}` and `{advice['cluster']}`"
        if not barrier or not barrier.set_up:
            what = f"which is not initialised; put `{advice['init']}`, and then {fix}, before it"
            raise use.fault(f"{self._subject(use, threads)} uses {self._name(cell)}, {what}")
        if len(unaware := threads[~self.clocks.knows(threads, barrier.set_up[1])]):
            threads, what = unaware, f"whose initialisation it may not see; put {fix} between them"
        elif self._is_overwritten(cell, barrier.set_up[0]):
            what = "which a store has overwritten since it was initialised"
        else:
            return barrier
        message = f"race: {self._subject(use, threads)} uses {barrier.name}, {what}"
        raise use.fault(message, barrier.set_up[0])

    def signal(
        self, use: Use, threads: Numbers, barrier: Barrier, told: Told, count: int, size: int
    ) -> None:
        """So many arrivals; and so many more bytes to wait for, or below 0 that have come."""
        now = barrier.now
        is_early = self.clocks.known(threads, barrier.column) < now.number
        if barrier.phases and is_early.any():
            what = f"may count towards phase {barrier.phases - 1} of {barrier.name}, or the next"
            why = "it follows no wait for that phase, or the barrier's count is too low"
            message = f"race: {self._subject(use, threads[is_early])} {what}: {why}"
            raise use.fault(message, barrier.last.first)
        now.near, now.clock = np.maximum(now.near, told[0]), np.maximum(now.clock, told[1])
        now.first = now.first or use.op
        now.arrivals += count
        barrier.missing += size
        if now.arrivals > barrier.expected:
            what = f"makes {plural(now.arrivals, 'arrival')} in a phase of {barrier.name}"
            message = f"{self._subject(use, threads)} {what}, which expects {barrier.expected:,}"
            raise use.fault(message, barrier.set_up[0] if barrier.set_up else None)
        if barrier.settle():
            self.memory.changes += 1
            self.require_passed(use, barrier, now.clock, "end the next phase")

    def require_passed(self, use: Use, barrier: Barrier, clock: Numbers, what: str) -> None:
        """A wait that came after this would not end. Lanes that waited together count as one."""
        for op, threads, time in barrier.passed:
            waves = threads // self.races.lanes
            has_run = self.clocks.has_run(clock, threads, time)
            if len(late := np.setdiff1d(waves, waves[has_run])):
                message = f"race: {self.races.who(int(late[0]))} may still wait at {barrier.name} "
                message += f"when {use.op.label} can {what}; let that follow an arrival of the "
                message += f"warp, or a `{op.isa.advice['workgroup']}`"
                raise use.fault(message, op)
        barrier.passed = []

    def _subject(self, use: Use, threads: Numbers) -> str:
        return f"in {self.races.thread(threads[0])}, {use.op.label}"

    def _name(self, cell: int) -> str:
        return f"the barrier at {self.memory.name('lds', cell)}"

    def _is_overwritten(self, cell: int, set_up: Op) -> bool:
        writes, ops = self.races.ledgers["lds"].writes[cell + np.arange(SIZE)], self.races.cfg.ops
        return any(ops[at] is not set_up for at in set(position_of(writes[writes != 0]).tolist()))
