"""Runs a batch of workgroups whose waves meet at barriers."""

import numpy as np

from gen.analysis import OUT
from gen.verify.kernel.lockstep.races import Races
from gen.verify.kernel.memory import Memory
from gen.verify.kernel.workgroups import Workgroups
from gen.verify.machine import Action, Numbers, Program, State, Values


class Lockstep(Workgroups):
    """A runner that holds a wave at a barrier."""

    def __init__(self, program: Program, state: State, memory: Memory) -> None:
        super().__init__(program, state, memory)
        assert isinstance(memory.races, Races)
        self.order, self.flags = memory.races.order, memory.races.flags

    def ready(self) -> Numbers:
        if self.waiting.any():
            self.waiting &= ~self.order.release(self.waiting)
        return super().ready()

    def step(self, action: Action) -> Values | None:
        op, order, active = action.op, self.order, self.waves.active
        order.issue(op, active)
        if self.flags and op.tags & {"writes_back", "invalidates"}:
            self.flags.control_cache(op, active)
        if op.row.barrier:
            self.stop[active] = action.position
            if "arrive" in op.row.barrier:
                if (twice := active & (order.arrivals > order.passes)).any():
                    what = "arrives at a barrier again, before it has waited at the last"
                    raise self.fault(action, twice, what)
                order.arrive(active)
            self.waiting |= active & ("wait" in op.row.barrier)
        if not op.row.branch and self.cfg.successors[action.position] == [OUT]:
            what = "runs past the last instruction: nothing ends the kernel"
            raise self.fault(action, active, what)
        return super().step(action)

    def run(self) -> None:
        super().run()
        self.refuse_spinning()
        if self.waiting.any():
            wave, slots = int(self.waiting.argmax()), self.slots
            absent = int(np.argmin(self.order.arrivals.reshape(-1, slots)[wave // slots]))
            is_itself = absent == wave % slots
            why = "it has not signalled" if is_itself else f"wave {absent} never reaches it"
            barrier = self.program[int(self.stop[wave])]
            raise self.fault(barrier, self.waiting, f"waits at this barrier for ever: {why}")
