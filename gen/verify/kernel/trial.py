"""One run of a kernel's workgroups, on one set of inputs."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from math import inf

import numpy as np

from gen.errors import Problem
from gen.verify.kernel.banks import BankUse
from gen.verify.kernel.buffers import Buffers
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.lockstep import Lockstep, Races
from gen.verify.kernel.memory import Memory
from gen.verify.kernel.shadow import Shadow
from gen.verify.kernel.threads import Ledger, ThreadRaces, Threads
from gen.verify.kernel.threads.flags import has_flags
from gen.verify.kernel.workgroups import Deadlock, Workgroups
from gen.verify.machine import Fault, Numbers, Unmodelled

BATCH_WAVES = 64
BATCH_LDS = 4 << 20  # bytes of LDS times waves: its shadow is 8 times that
RESIDENT = 8  # times as many run together, where they may wait for one another

Watch = Callable[[Workgroups, range], None]  # sees each batch before it runs, with its workgroups


class Trial:
    """It runs the workgroups that its dispatch has chosen, a batch at a time."""

    def __init__(self, dispatch: Dispatch, buffers: Buffers, *watches: Watch) -> None:
        self.dispatch, self.buffers, self.watches = dispatch, buffers, watches
        by_thread = dispatch.program.cfg.isa.independent_threads
        kind = Ledger if by_thread else Shadow
        self.shadow = kind(buffers.size, dispatch.slots, buffers.is_paged)
        self.times, self.bank_uses = Counter[int](), dict[int, BankUse]()
        self.done, self.finds_races = 0, True  # workgroups
        self.fingerprints: list[int] = []  # of each batch
        if by_thread:
            waves = BATCH_WAVES * (RESIDENT // 2 if dispatch.polls or has_flags(dispatch) else 1)
        else:
            waves = min(BATCH_WAVES, BATCH_LDS // max(1, dispatch.lds_bytes))
            waves *= RESIDENT if dispatch.polls else 1
        self.batch = max(1, waves // dispatch.slots)

    def _runner(self, groups: range) -> Workgroups:
        dispatch, shadow = self.dispatch, self.shadow
        if isinstance(shadow, Ledger):
            memory = Memory(dispatch, self.buffers, ThreadRaces(dispatch, groups, shadow))
            return Threads(dispatch.program, dispatch.start(groups), memory)
        memory = Memory(dispatch, self.buffers, Races(dispatch, groups, shadow))
        return Lockstep(dispatch.program, dispatch.start(groups), memory)

    def run_batch(self, most: int | None = None) -> None:
        dispatch, count = self.dispatch, min(self.batch, most or self.batch)
        count = max(count - count % dispatch.members, dispatch.members)  # whole clusters
        groups = range(self.done, min(self.done + count, len(dispatch.chosen)))
        runner = self._runner(groups)
        runner.memory.bank_uses = None if self.done else self.bank_uses
        runner.memory.finds_races = self.finds_races
        for watch in self.watches:
            watch(runner, groups)
        try:
            runner.run()
        except Deadlock as deadlock:
            if groups.stop == dispatch.groups:
                raise
            message = f"this waits for a workgroup that is not among the {len(groups)} which a "
            message += "check runs together; choose smaller sizes with -D"
            raise Unmodelled(Problem(message, deadlock.problem.loc)) from None
        self.times += runner.times
        self.done = groups.stop
        self.fingerprints.append(runner.memory.fingerprint)

    def run(self, most: float) -> bool:
        """False, after the first batch, if they would run more instructions than that."""
        while self.done < (count := len(self.dispatch.chosen)):
            if self.done and self.times.total() * count > most * self.done:
                return False
            self.run_batch()
        return True

    def repeats(self, first: "Trial") -> bool:
        """Run, but look for no races. True if it makes the same accesses, which then have none."""
        self.finds_races = False
        with suppress(Fault):
            self.run(inf)
        self.shadow = first.shadow
        return self.fingerprints == first.fingerprints and self.times == first.times

    def last_store(self, array: str, offsets: Numbers) -> Numbers:
        """The access that last wrote each of some bytes, or 0."""
        return np.asarray(self.shadow.writes[self.buffers.cells(array, offsets)])
