"""Runs a batch of workgroups, whose waves meet at barriers."""

import numpy as np

from gen.analysis import OUT
from gen.verify.kernel.memory import Memory
from gen.verify.machine import Action, Fault, Numbers, Program, Runner, State, Values


class Workgroups(Runner):
    """A runner that holds each wave at a barrier until its whole workgroup has arrived."""

    def __init__(self, program: Program, state: State, memory: Memory) -> None:
        super().__init__(program, state, memory)
        self.memory, self.order = memory, memory.races.order
        self.barrier = np.full(state.waves, OUT)  # the last that each came to
        self.waiting = np.zeros(state.waves, bool)

    def ready(self) -> Numbers:
        if self.waiting.any():
            self.waiting &= ~self.order.release(self.waiting)
        return np.asarray(super().ready() & ~self.waiting)

    def step(self, action: Action) -> Values | None:
        op, order, active = action.op, self.order, self.waves.active
        order.issue(op, active)
        if op.row.barrier:
            self.barrier[active] = action.position
            if "arrive" in op.row.barrier:
                if (twice := active & (order.arrivals > order.passes)).any():
                    what = "arrives at a barrier again, before it has waited at the last"
                    raise self._fault(action, twice, what)
                order.arrive(active)
            self.waiting |= active & ("wait" in op.row.barrier)
        if not op.row.branch and self.cfg.successors[action.position] == [OUT]:
            what = "runs past the last instruction: nothing ends the kernel"
            raise self._fault(action, active, what)
        return super().step(action)

    def run(self) -> None:
        super().run()
        if self.waiting.any():
            wave, order = int(self.waiting.argmax()), self.order
            mates = order.arrivals.reshape(-1, order.slots)[wave // order.slots]
            absent = int(mates.argmin())
            is_itself = absent == wave % order.slots
            why = "it has not signalled" if is_itself else f"wave {absent} never reaches it"
            barrier = self.program[int(self.barrier[wave])]
            raise self._fault(barrier, self.waiting, f"waits at this barrier for ever: {why}")

    def _fault(self, action: Action, waves: Numbers, what: str) -> Fault:
        who = self.memory.races.who(int(waves.argmax()))
        return Fault(action.op.instruction.origin.problem(f"{who} {what}"))
