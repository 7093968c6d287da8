"""Runs a batch of workgroups, whose waves may wait in a loop for one another."""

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
    """A runner that lets a wave sleep in a loop which only another wave can end."""

    def __init__(self, program: Program, state: State, memory: Memory) -> None:
        super().__init__(program, state, memory)
        self.memory, self.slots = memory, memory.dispatch.slots
        self.waves.slot = self.waves.slot % self.slots
        shape = self.position.shape
        self.stop = np.full(shape, OUT)  # the last barrier or loop that each came to
        self.asleep = np.full(shape, -1)  # until the memory has had more changes than this
        self.idle = np.full(state.waves, -1)  # how many it had had, when each last repeated itself
        self.waiting, self.spins = np.zeros(shape, bool), np.zeros(shape, np.int64)
        self.group = np.arange(state.waves) // self.slots
        self.rank = np.zeros(state.waves, np.int64)  # of those that are ready, the least go first
        self.is_spin, self.is_lock = np.zeros((2, len(self.cfg.instructions) + 1), bool)
        for loop in (loop for loop in memory.dispatch.loops.values() if loop.polls):
            is_lock = any("atomic" in self.cfg.ops[at].tags for at in loop.polls)
            self.is_spin[list(loop.body)], self.is_lock[list(loop.body)] = True, is_lock
        self.passes: dict[int, Passes] = {}

    def ready(self) -> Numbers:
        """A wave that has spun lets those go first that have spun less. Locks are tried in turn."""
        ready = super().ready() & ~self.waiting & (self.asleep < self.memory.changes)
        if self.memory.dispatch.polls or self.rank.any():
            spins = self.spins * self.is_spin[self.position]
            for rank in (spins, self.group * (spins > 0) * self.is_lock[self.position], self.rank):
                ready = ready & (rank == np.where(ready, rank, 1 << 62).min())
        return np.asarray(ready)

    def step(self, action: Action) -> Values | None:
        try:
            return super().step(action)
        except Fault as fault:
            if action.op.memory and not isinstance(fault, Unmodelled):
                notes = address_notes(self.program, [action.position, *fault.accesses], self.times)
                fault.problem = replace(fault.problem, related=(*fault.problem.related, *notes))
            raise

    def went_back(self, action: Action, looping: Numbers) -> None:
        if (loop := self.memory.dispatch.loops.get(at := action.position)) and not loop.waits:
            self.spins += looping & bool(loop.polls)
            if (same := self._repeating(at, loop, by_wave(looping))).any() and not loop.loads:
                what = "never leaves this loop: nothing that decides it changes"
                raise self.fault(action, same, what, is_loop=True)
            self.idle[same], self.stop[looping] = self.memory.changes, at
            if loop.has_barrier:  # the others need it there
                is_idle = (self.idle == self.memory.changes) | ~by_wave(self.position != OUT)
                looping = is_idle.reshape(-1, self.slots).all(axis=1).repeat(self.slots)
                same = np.ones(self.position.shape, bool)
            self.asleep[same & looping] = self.memory.changes
        super().went_back(action, looping)

    def _repeating(self, at: int, loop: Loop, looping: Numbers) -> Numbers:
        words = self.waves.state.words
        rows = [words[file][n] for file, n in loop.deciding if n < len(words.get(file, ()))]
        now = np.concatenate([np.zeros((1, len(looping)), np.uint32), *rows])
        passes = self.passes.get(at) or self.passes.setdefault(at, Passes(now))
        return passes.repeats(now, self.memory.changes if loop.loads else 0, looping)

    def refuse_spinning(self) -> None:
        """For when none can go on."""
        if (spinning := (self.position != OUT) & ~self.waiting).any():
            what = "waits here for ever, a deadlock: nothing is left to change what the loop reads"
            loop = self.program[int(self.stop[spinning][0])]
            raise Deadlock(self.fault(loop, by_wave(spinning), what, is_loop=True).problem)

    def fault(self, action: Action, waves: Numbers, what: str, is_loop: bool = False) -> Fault:
        """In the first of some waves."""
        who = self.memory.races.who(int(waves.argmax()))
        problem = action.op.instruction.origin.problem(f"{who} {what}")
        notes = deciding_notes(self.program, action.position, self.times) if is_loop else []
        return Fault(replace(problem, related=(*problem.related, *notes)))


def by_wave(chosen: Numbers) -> Numbers:
    """The waves of which any lane is chosen."""
    return np.asarray(chosen if chosen.ndim == 1 else chosen.any(axis=0))
