"""Takes waves through a program. Those at one instruction run it together."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from gen import limits
from gen.analysis import OUT
from gen.model import Branch
from gen.verify.machine.actions import CODE_ADDRESS, Action, Program
from gen.verify.machine.emulator import Emulator
from gen.verify.machine.faults import Fault, Unmodelled
from gen.verify.machine.numbers import Numbers
from gen.verify.machine.outside import Memory
from gen.verify.machine.state import State
from gen.verify.machine.values import Values, Waves


class Runner(Emulator):
    """Runs waves to their end. The earliest instruction goes first, so that parted waves meet.

    Its arrays are by wave; or, where threads are independent, by lane and wave.
    """

    def __init__(self, program: Program, state: State, memory: Memory | None = None) -> None:
        super().__init__(program, state, memory)
        self.program, self.cfg = program, program.cfg
        shape = self.waves.threads.shape if self.cfg.isa.independent_threads else state.waves
        self.position = np.full(shape, self.cfg.entry if self.cfg.ops else OUT)
        self.done = np.zeros(shape, np.int64)  # instructions
        self.times = Counter[int]()  # by position, in all the waves
        self.watchers: list[Callable[[Action, Waves], None]] = []  # called after each instruction

    def ready(self) -> Numbers:
        return np.asarray(self.position != OUT)

    def run(self) -> None:
        with np.errstate(all="ignore"):  # random bits make infinities and NaNs
            while (ready := self.ready()).any():
                at = int(self.position[ready].min())
                meetings = set(np.flatnonzero(np.bincount(self.position[ready])).tolist())
                self._run_from(at, ready & (self.position == at), meetings)
        if self.waves.bad_values:
            raise Fault(self.waves.bad_values[0])

    def admitted(self, action: Action, active: Numbers) -> Numbers | None:
        """Those that may run an instruction with effects now; None for all."""
        return None

    def _run_from(self, start: int, active: Numbers, meetings: set[int]) -> None:
        """Up to a branch, a barrier, or a place where others stand."""
        self.waves.choose(active)
        at, count = start, int(self.waves.active.sum())
        while True:
            row = (action := self.program[at]).op.row
            if row.effects and (admitted := self.admitted(action, active)) is not None:
                self.position[active] = at
                if not (active := admitted).any():
                    return
                self.waves.choose(active)
                count = int(self.waves.active.sum())
            values = self.step(action)
            self.times[at] += count
            for watcher in self.watchers:
                watcher(action, self.running)
            following = self.cfg.successors[at]
            if row.branch or row.barrier or following[0] == OUT or at + 1 in meetings:
                break
            at += 1
        self.done[active] += at + 1 - start
        destination = self._destination(action, row.branch, values) if row.branch else following[0]
        self.position = np.where(active, destination, self.position)
        if OUT in following or not following:
            self.ended(action, active & (self.position == OUT))
        if (looping := active & (self.position <= at) & (self.position != OUT)).any():
            self.went_back(action, looping)

    def ended(self, action: Action, which: Numbers) -> None:
        """Some may have run their last instruction."""

    def went_back(self, action: Action, looping: Numbers) -> None:
        """Some waves have taken a branch to an earlier instruction."""
        if (done := self.done.max()) > limits.RUN:
            limit = f"a check is limited to {limits.RUN:,} instructions in one wave"
            fix = "choose smaller sizes with -D, if it does end"
            message = f"{limit}, and this loop goes on after {done:,}; {fix}"
            raise Unmodelled(action.op.instruction.origin.problem(message))

    def _destination(self, action: Action, branch: Branch, values: Values | None) -> Numbers | int:
        following = self.cfg.successors[action.position]
        if action.op.instruction.guard:
            return np.where(self.running.is_on, following[-1], following[0])
        if values is None or not (branch.taken or branch.address):
            return following[0] if following else OUT
        taken: Numbers | int = following[-1] if following else OUT
        if branch.address:
            addresses = np.broadcast_to(np.ravel(values.of(branch.address)), self.position.shape)
            taken = self._positions(action, addresses)
        if not branch.taken:
            return taken
        return np.where(np.ravel(values.of(branch.taken)), taken, following[0])

    def _positions(self, action: Action, addresses: Numbers) -> Numbers:
        code, following = self.cfg.instructions, self.cfg.successors[action.position]
        known = {CODE_ADDRESS + code[at].address: at for at in following if at != OUT}
        strays = set(addresses[self.waves.active].tolist()) - known.keys()
        if strays and following != [OUT]:
            message = "goes to an address that is no label's, and follows no call"
            raise Fault(action.op.instruction.origin.problem(f"{action.op.label} {message}"))
        return np.array([known.get(address, OUT) for address in addresses.tolist()])
