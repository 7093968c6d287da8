"""Compares a kernel's memory with its contract, and finds the store of each wrong element."""

from collections.abc import Callable

import numpy as np

from gen.errors import Problem
from gen.verify.kernel.blame import explained
from gen.verify.kernel.buffers import Buffers
from gen.verify.kernel.contract import KernelContract
from gen.verify.kernel.history import History
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.origins import Note, address_notes
from gen.verify.kernel.shadow import position_of, wave_of
from gen.verify.kernel.trial import Trial
from gen.verify.kernel.workgroups import Workgroups
from gen.verify.machine import Numbers, State
from gen.verify.strength import Tally


class Comparison:
    """It adds to `problems`, and keeps a tally of all its trials."""

    def __init__(self, dispatch: Dispatch, problems: list[Problem]) -> None:
        self.dispatch, self.program = dispatch, dispatch.program
        self.problems, self.tally = problems, Tally()

    def compare(
        self,
        trial: Trial,
        contract: KernelContract,
        start: State,
        prepared: Callable[[], Buffers],
        counts: Callable[[str, Numbers], Numbers] | None = None,
    ) -> None:
        """Each output's first wrong element is a problem. `prepared` gives the memory anew."""
        got, wanted = trial.buffers.gather(contract), contract.expected(start)
        self.tally.add(contract, start, got, wanted)
        for formula, wrong in contract.wrong_elements(start, got, wanted, counts):
            if store := trial.last_store(wrong.array.name, np.array(wrong.byte)):
                origin = self.program[int(position_of(store))].op.instruction.origin
                history = self._history(
                    int(wave_of(store)) // self.dispatch.slots, trial, prepared()
                )
                found = wrong, contract, trial.buffers, history, self.program
                self.problems.append(explained(origin.problem(str(wrong)), *found))
            else:
                message = f"{wrong.array.element_at(wrong.byte)}: no store writes it{wrong.others}"
                self.problems.append(Problem(message, formula.loc, related=self._stores(trial)))

    def _stores(self, trial: Trial) -> tuple[Note, ...]:
        stores = [at for at in trial.times if ("global", "write") in self.program[at].op.memory]
        lines = {self.program[at].op.instruction.origin.loc: at for at in stores}
        return tuple(address_notes(self.program, [*lines.values()][:2], trial.times))

    def _history(self, group: int, trial: Trial, buffers: Buffers) -> History:
        """Run again, and keep what one workgroup does."""
        histories, slots = [], self.dispatch.slots

        def watch(runner: Workgroups, groups: range) -> None:
            if group in groups:
                first = (group - groups.start) * slots
                histories.append(history := History(first, slots, self.dispatch.preset))
                runner.watchers.append(history.step)
                runner.memory.watchers.append(history.access)

        again = Trial(self.dispatch, buffers, *trial.watches, watch)
        while not histories:
            again.run_batch()
        return histories[0]
