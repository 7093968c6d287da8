"""Runs a batch of workgroups, whose waves meet at barriers."""

import numpy as np

from gen.analysis import OUT
from gen.verify.kernel.memory import Memory
from gen.verify.machine import Action, Fault, Numbers, Program, Runner, State
from gen.verify.machine.values import Values


class Workgroups(Runner):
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
        op, order, active = action.op, self.order, self.emulator.waves.active
        order.issue(op, active)
        if op.row.barrier:
            self.barrier[active] = action.position
            if "arrive" in op.row.barrier:
                if (twice := active & (order.arrivals > order.passes)).any():
                    raise self._fault(
                        action,
                        twice,
                        "arrives at a barrier again, before it has waited at the last",
                    )
                order.arrive(active)
            self.waiting |= active & ("wait" in op.row.barrier)
        if not op.row.branch and self.flow.after[action.position] == [OUT]:
            raise self._fault(
                action, active, "runs past the last instruction: nothing ends the kernel"
            )
        return super().step(action)

    def run(self) -> None:
        super().run()
        if self.waiting.any():
            wave, order = int(self.waiting.argmax()), self.order
            mates = order.arrivals.reshape(-1, order.slots)[wave // order.slots]
            absent = int(mates.argmin())
            why = (
                "it has not signalled"
                if absent == wave % order.slots
                else f"wave {absent} never reaches it"
            )
            raise self._fault(
                self.program[int(self.barrier[wave])],
                self.waiting,
                f"waits at this barrier for ever: {why}",
            )

    def _fault(self, action: Action, waves: Numbers, what: str) -> Fault:
        who = self.memory.describe(self.memory.races.first_wave + int(waves.argmax()), None)
        return Fault(action.op.instruction.origin.problem(f"{who} {what}"))
