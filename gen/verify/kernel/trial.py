"""One run of a kernel's workgroups, on one set of inputs."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from gen.errors import Problem
from gen.verify.kernel.banks import BankUse
from gen.verify.kernel.buffers import Buffers
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.memory import Memory
from gen.verify.kernel.races import Races
from gen.verify.kernel.shadow import Shadow
from gen.verify.kernel.workgroups import Deadlock, Workgroups
from gen.verify.machine import Numbers, Unmodelled

BATCH_WAVES = 64
BATCH_LDS = 4 << 20  # bytes of LDS times waves: its shadow is 8 times that
RESIDENT = 8  # times as many run together, where they may wait for one another

Watch = Callable[[Workgroups, range], None]  # sees each batch before it runs, with its workgroups


class Trial:
    """It runs the workgroups that its dispatch has chosen, a batch at a time."""

    def __init__(self, dispatch: Dispatch, buffers: Buffers, *watches: Watch) -> None:
        self.dispatch, self.buffers, self.watches = dispatch, buffers, watches
        self.shadow = Shadow(buffers.size, dispatch.slots, buffers.is_paged)
        self.times, self.bank_uses = Counter[int](), dict[int, BankUse]()
        self.done = 0  # workgroups
        waves = min(BATCH_WAVES, BATCH_LDS // max(1, dispatch.lds_bytes))
        self.batch = max(1, waves * (RESIDENT if dispatch.polls else 1) // dispatch.slots)

    def run_batch(self, most: int | None = None) -> None:
        dispatch, count = self.dispatch, min(self.batch, most or self.batch)
        groups = range(self.done, min(self.done + count, len(dispatch.chosen)))
        memory = Memory(dispatch, self.buffers, Races(dispatch, groups, self.shadow))
        memory.bank_uses = None if self.done else self.bank_uses
        runner = Workgroups(dispatch.program, dispatch.start(groups), memory)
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

    def run(self, most: float) -> bool:
        """False, after the first batch, if they would run more instructions than that."""
        while self.done < (count := len(self.dispatch.chosen)):
            if self.done and self.times.total() * count > most * self.done:
                return False
            self.run_batch()
        return True

    def last_store(self, array: str, offsets: Numbers) -> Numbers:
        """The access that last wrote each of some bytes, or 0."""
        return np.asarray(self.shadow.writes[self.buffers.cells(array, offsets)])
