"""Runs a batch of workgroups whose threads branch, and wait, each on its own."""

from copy import copy

import numpy as np

from gen.analysis import OUT
from gen.errors import plural
from gen.verify.kernel.memory import Memory
from gen.verify.kernel.threads.barriers import Barriers
from gen.verify.kernel.threads.effects import Effects
from gen.verify.kernel.threads.holds import Holds
from gen.verify.kernel.threads.races import ThreadRaces
from gen.verify.kernel.threads.registers import HeldRegisters
from gen.verify.kernel.workgroups import Workgroups, by_wave
from gen.verify.machine import Action, Fault, Numbers, Program, State, Unmodelled, Values, distinct

PATIENCE = 4  # how often every test of a barrier may give up while nothing changes


class Threads(Workgroups):
    """Threads run until they are held up. When all are, each tries again."""

    def __init__(self, program: Program, state: State, memory: Memory) -> None:
        super().__init__(program, state, memory)
        assert isinstance(memory.races, ThreadRaces)
        self.races, self.threads = memory.races, self.waves.threads
        exists = self.threads % self.races.in_group < np.prod(memory.dispatch.threads)
        self.position[~exists] = OUT
        barriers = Barriers(memory, self.races)
        self.effects, self.holds = Effects(barriers), Holds(barriers, exists.T.flatten())
        self.reasons = np.full(self.threads.size, None)  # by thread, why it was last held
        self.gives_up = np.zeros(self.threads.shape, bool)
        if (held := HeldRegisters(program, state.waves)).queue:
            self.watchers.append(held.step)

    def ready(self) -> Numbers:
        """Those that are held at an instruction try again with any that come to it."""
        ready = super().ready()
        if ready.any() and self.waiting.any():
            ready = ready | self.waiting & (self.position == self.position[ready].min())
            self.waiting &= ~ready
        return ready

    def admitted(self, action: Action, active: Numbers) -> Numbers | None:
        op, stays = action.op, np.zeros(self.threads.size, bool)
        waves = self.waves.guarded(op.instruction.guard)
        for name in op.row.effects:
            if waves.active.any() and (held := [*self.holds.apply(Values(waves, action), name)]):
                for threads, reason in held:
                    stays[threads], self.reasons[threads] = True, reason
                waves = copy(waves)
                waves.choose(waves.is_on & ~stays[self.threads])
        held_up = stays[self.threads] & ~(self.gives_up & ("test" in op.row.effects))
        self.gives_up &= ~active
        self.waiting |= held_up
        return np.asarray(active & ~held_up) if held_up.any() else None

    def step(self, action: Action) -> Values | None:
        self.races.clocks.time += 1
        return super().step(action)

    def prepare(self, values: Values) -> None:
        if effects := values.action.op.row.effects:
            values.update(dict.fromkeys(effects, self.holds.results[values.waves.threads]))
            self.effects.apply(values)
        super().prepare(values)

    def ended(self, action: Action, lanes: Numbers) -> None:
        threads, size = self.threads[lanes], self.races.in_group
        self.holds.is_alive[threads] = False
        for group in distinct(threads // size).tolist():
            is_last = not self.holds.is_alive[group * size : (group + 1) * size].any()
            self.races.lifetimes.leave(action.op, group, threads[threads // size == group], is_last)
        self.holds.count_again()

    def went_back(self, action: Action, looping: Numbers) -> None:
        super().went_back(action, looping)
        if self.spins[looping].any():  # it may spin for one that is held
            self.waiting[:] = False

    def run(self) -> None:
        super().run()
        changes, tries = -1, 0
        while self.waiting.any() and tries < PATIENCE:
            before, self.waiting = self.times.total(), np.zeros_like(self.waiting)
            super().run()
            if self.times.total() == before:  # a test that is not in a loop must not wait for ever
                tries = tries + 1 if changes == self.memory.changes else 1
                changes, self.gives_up = self.memory.changes, self.waiting & (tries < PATIENCE - 1)
        self.refuse_spinning()
        if self.waiting.any():
            self._refuse_parted_lanes()
            raise self._deadlock()

    def _refuse_parted_lanes(self) -> None:
        """Some instructions let a warp's lanes meet from different places. That is no deadlock."""
        for wave in np.flatnonzero(by_wave(self.waiting)):
            places = distinct(self.position[self.waiting[:, wave], wave])
            ops = [op for at in places if "unaligned" in (op := self.cfg.ops[at]).tags]
            if len({op.label for op in ops}) < len(ops):
                message = f"lanes that meet from two different {ops[0].label} are not modelled"
                raise Unmodelled(ops[0].instruction.origin.problem(message))

    def _deadlock(self) -> Fault:
        """What each wave waits for. A barrier in LDS comes first, as the likeliest cause."""
        stops = []
        for at in distinct(self.position[self.waiting]).tolist():
            here = self.waiting & (self.position == at)
            waves = np.flatnonzero(by_wave(here))
            reason = self.reasons[self.threads[:, waves[0]][here[:, waves[0]]][0]]
            others = f" (and {plural(len(waves) - 1, 'more warp')})" * (len(waves) > 1)
            who = f"{self.races.who(int(waves[0]))}{others}"
            stops.append((self.program[at].op, f"{who} waits here {reason}"))
        (op, text), *rest = sorted(stops, key=lambda stop: "test" not in stop[0].row.effects)
        notes = [(text, other.instruction.origin) for other, text in rest]
        return Fault(op.instruction.origin.problem(f"deadlock: {text}", *notes))
