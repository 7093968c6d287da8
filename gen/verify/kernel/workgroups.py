"""Runs a batch of workgroups, whose waves meet at barriers and may wait for one another."""

from dataclasses import replace

import numpy as np

from gen.analysis import OUT
from gen.analysis.loops import Loop
from gen.verify.kernel.memory import Memory
from gen.verify.kernel.origins import address_notes, deciding_notes
from gen.verify.machine import Action, Fault, Numbers, Program, Runner, State, Unmodelled, Values


class Deadlock(Fault):
    """A wave waits for a store that none of those which are running will make."""


class Passes:
    """What each wave brought to a loop's branch, kept at each power of two (Brent's method)."""

    def __init__(self, now: Numbers) -> None:
        self.seen, (self.count, self.changes) = now, np.zeros((2, now.shape[1]), np.int64)

    def repeats(self, now: Numbers, changes: int, looping: Numbers) -> Numbers:
        is_recent = (self.count > 0) & (self.changes == changes)
        same = looping & is_recent & (now == self.seen).all(axis=0)
        self.count += looping
        renews = looping & (~is_recent | (self.count & self.count - 1 == 0))
        self.seen, self.changes[renews] = np.where(renews, now, self.seen), changes
        return np.asarray(same)


class Workgroups(Runner):
    """A runner that holds a wave at a barrier, or in a loop that only another wave can end."""

    def __init__(self, program: Program, state: State, memory: Memory) -> None:
        super().__init__(program, state, memory)
        self.memory, self.order = memory, memory.races.order
        self.group = np.arange(state.waves) // self.order.slots
        self.stop = np.full(state.waves, OUT)  # the last barrier or spin that each came to
        self.waiting = np.zeros(state.waves, bool)
        self.asleep = np.full(state.waves, -1)  # until the memory has had more changes than this
        self.idle = np.full(state.waves, -1)  # how many it had had, when each last repeated itself
        self.spins = np.zeros(state.waves, np.int64)
        self.rank = np.zeros(state.waves, np.int64)  # of those that are ready, the least go first
        self.is_spin, self.is_lock = np.zeros((2, len(self.cfg.instructions) + 1), bool)
        for loop in (loop for loop in memory.dispatch.loops.values() if loop.polls):
            self.is_spin[list(loop.body)] = True
            self.is_lock[list(loop.body)] = any(
                "atomic" in self.cfg.ops[at].tags for at in loop.polls
            )
        self.passes: dict[int, Passes] = {}

    def ready(self) -> Numbers:
        """A wave that has spun lets those go first that have spun less. Locks are tried in turn."""
        if self.waiting.any():
            self.waiting &= ~self.order.release(self.waiting)
        ready = super().ready() & ~self.waiting & (self.asleep < self.memory.changes)
        if not (self.memory.dispatch.polls or self.rank.any()):
            return np.asarray(ready)
        spins = self.spins * self.is_spin[self.position]
        for rank in (spins, self.group * (spins > 0) * self.is_lock[self.position], self.rank):
            ready = ready & (rank == rank[ready].min(initial=1 << 62))
        return np.asarray(ready)

    def step(self, action: Action) -> Values | None:
        op, order, active = action.op, self.order, self.waves.active
        order.issue(op, active)
        if (flags := self.memory.races.flags) and op.tags & {"writes_back", "invalidates"}:
            flags.control_cache(op, active)
        if op.row.barrier:
            self.stop[active] = action.position
            if "arrive" in op.row.barrier:
                if (twice := active & (order.arrivals > order.passes)).any():
                    what = "arrives at a barrier again, before it has waited at the last"
                    raise self._fault(action, twice, what)
                order.arrive(active)
            self.waiting |= active & ("wait" in op.row.barrier)
        if not op.row.branch and self.cfg.successors[action.position] == [OUT]:
            what = "runs past the last instruction: nothing ends the kernel"
            raise self._fault(action, active, what)
        try:
            return super().step(action)
        except Fault as fault:
            if op.memory and not isinstance(fault, Unmodelled):
                notes = address_notes(self.program, [action.position, *fault.accesses], self.times)
                fault.problem = replace(fault.problem, related=(*fault.problem.related, *notes))
            raise

    def went_back(self, action: Action, looping: Numbers) -> None:
        if loop := self.memory.dispatch.loops.get(at := action.position):
            self.spins += looping & bool(loop.polls)
            if (same := self._repeating(at, loop, looping)).any() and not loop.loads:
                what = "never leaves this loop: nothing that decides it changes"
                raise self._fault(action, same, what, is_loop=True)
            self.idle[same], self.stop[looping] = self.memory.changes, at
            if loop.has_barrier:  # the others need it there
                is_idle = (self.idle == self.memory.changes) | (self.position == OUT)
                same = is_idle.reshape(-1, self.order.slots).all(axis=1).repeat(self.order.slots)
            self.asleep[same] = self.memory.changes
        super().went_back(action, looping)

    def _repeating(self, at: int, loop: Loop, looping: Numbers) -> Numbers:
        words = self.waves.state.words
        rows = [words[file][n] for file, n in loop.deciding if n < len(words.get(file, ()))]
        now = np.concatenate([np.zeros((1, len(looping)), np.uint32), *rows])
        passes = self.passes.get(at) or self.passes.setdefault(at, Passes(now))
        return passes.repeats(now, self.memory.changes if loop.loads else 0, looping)

    def run(self) -> None:
        super().run()
        if (spinning := (self.position != OUT) & ~self.waiting).any():
            what = "waits here for ever, a deadlock: no wave is left to change what the loop reads"
            loop = self.program[int(self.stop[spinning.argmax()])]
            raise Deadlock(self._fault(loop, spinning, what, is_loop=True).problem)
        if self.waiting.any():
            wave, order = int(self.waiting.argmax()), self.order
            mates = order.arrivals.reshape(-1, order.slots)[wave // order.slots]
            absent = int(mates.argmin())
            is_itself = absent == wave % order.slots
            why = "it has not signalled" if is_itself else f"wave {absent} never reaches it"
            barrier = self.program[int(self.stop[wave])]
            raise self._fault(barrier, self.waiting, f"waits at this barrier for ever: {why}")

    def _fault(self, action: Action, waves: Numbers, what: str, is_loop: bool = False) -> Fault:
        who = self.memory.races.who(int(waves.argmax()))
        problem = action.op.instruction.origin.problem(f"{who} {what}")
        notes = deciding_notes(self.program, action.position, self.times) if is_loop else []
        return Fault(replace(problem, related=(*problem.related, *notes)))
