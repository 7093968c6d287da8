"""Takes waves through a program. Those at one instruction run it together."""

from collections import Counter

import numpy as np

from gen import limits
from gen.analysis import OUT
from gen.model import Branch
from gen.verify.machine.actions import CODE_ADDRESS, Action, Program
from gen.verify.machine.emulator import Emulator
from gen.verify.machine.numbers import Numbers
from gen.verify.machine.outside import Fault, Memory
from gen.verify.machine.state import State
from gen.verify.machine.values import Values


class Runner:
    """The earliest instruction goes first, so that waves which parted meet again."""

    def __init__(self, program: Program, state: State, memory: Memory | None = None) -> None:
        self.program, self.flow = program, program.flow
        self.emulator = Emulator(program, state, memory)
        self.position = np.full(state.waves, self.flow.entry if self.flow.ops else OUT)
        self.done = np.zeros(state.waves, np.int64)  # instructions, by wave
        self.times = Counter[int]()  # by position, in all the waves
        self._passes: dict[int, Numbers] = {}

    def ready(self) -> Numbers:
        return np.asarray(self.position != OUT)

    def step(self, action: Action) -> Values | None:
        return self.emulator.execute(action)

    def run(self) -> None:
        with np.errstate(all="ignore"):  # random bits make infinities and NaNs
            while (ready := self.ready()).any():
                at = int(self.position[ready].min())
                self._run_from(
                    at, ready & (self.position == at), set(self.position[ready].tolist())
                )

    def _run_from(self, start: int, active: Numbers, meetings: set[int]) -> None:
        """Up to a branch, a barrier, or a place where other waves stand."""
        self.emulator.waves.choose(active)
        at, count = start, int(active.sum())
        while True:
            values, row = self.step(action := self.program[at]), action.op.row
            self.times[at] += count
            following = self.flow.after[at]
            if row.branch or row.barrier or following[0] == OUT or at + 1 in meetings:
                break
            at += 1
        self.done[active] += at + 1 - start
        destination = self._destination(action, row.branch, values) if row.branch else following[0]
        self.position = np.where(active, destination, self.position)
        if (going_back := active & (self.position <= at) & (self.position != OUT)).any():
            self._count_pass(action, going_back)

    def _destination(self, action: Action, branch: Branch, values: Values | None) -> Numbers | int:
        following = self.flow.after[action.position]
        if values is None or not (branch.taken or branch.address):
            return following[0] if following else OUT
        taken: Numbers | int = following[-1] if following else OUT
        if branch.address:
            taken = self._positions(
                action, np.broadcast_to(np.ravel(values.of(branch.address)), self.position.shape)
            )
        return (
            np.where(np.ravel(values.of(branch.taken)), taken, following[0])
            if branch.taken
            else taken
        )

    def _positions(self, action: Action, addresses: Numbers) -> Numbers:
        code, following = self.flow.instructions, self.flow.after[action.position]
        known = {CODE_ADDRESS + code[at].address: at for at in following if at != OUT}
        if (
            following != [OUT]
            and set(addresses[self.emulator.waves.active].tolist()) - known.keys()
        ):
            message = (
                f"{action.op.label} goes to an address that is no label's, and follows no call"
            )
            raise Fault(action.op.instruction.origin.problem(message))
        return np.array([known.get(address, OUT) for address in addresses.tolist()])

    def _count_pass(self, action: Action, waves: Numbers) -> None:
        passes = self._passes[action.position] = self._passes.get(action.position, 0) + waves
        if passes.max() > limits.LOOP_PASSES or self.done.max() > limits.RUN:
            limit = f"{limits.LOOP_PASSES:,} passes of a loop, and {limits.RUN:,} instructions"
            message = f"this loop does not end within the limit for one wave: {limit}"
            raise Fault(action.op.instruction.origin.problem(message))
