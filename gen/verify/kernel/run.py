"""Runs every workgroup of a kernel, and compares its memory with `computes`."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from gen import limits
from gen.errors import Problem, SpecError, assignments, plural
from gen.verify.kernel.contract import KernelContract
from gen.verify.kernel.counts import of_busiest_loop
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.memory import Buffers, Memory
from gen.verify.kernel.races import Races, Shadow, position_of
from gen.verify.kernel.workgroups import Workgroups
from gen.verify.machine import SEED, WORD, Fault, Program, State, Unmodelled
from gen.verify.report import Report
from gen.verify.trials import BLIND_SPOTS, fill, narrowed_inputs, wide_inputs

BATCH_WAVES = 64
BATCH_LDS = 4 << 20  # bytes of LDS times waves: its shadow is 8 times that
OTHER_SIZES = "other sizes and data, caches, and the modes of floating point"


def check_kernel(program: Program, settings: dict[str, int], report: Report) -> None:
    listing, dispatch = program.listing, Dispatch(program, settings)
    if problems := list(dispatch.problems()):
        report.problems += problems
        return
    contract = KernelContract(listing, listing.body.computes) if listing.body.computes else None
    with np.errstate(all="ignore"):  # random bits make infinities and NaNs
        try:
            trials = [_Trial(dispatch, contract, start) for start in _starts(dispatch, contract)]
            for trial in trials:
                trial.run(watchful=trial is trials[0])
                report.problems += trial.problems
                if report.problems:
                    return
        except Unmodelled as stop:
            message = f"results, memory and races, from here on: {stop.problem.message}"
            report.partial.append(Problem(message, stop.problem.loc, stop.problem.loop))
            return
        except Fault as fault:
            report.problems.append(fault.problem)
            return
    _say_what_ran(dispatch, trials, report)


def _say_what_ran(dispatch: Dispatch, trials: list["_Trial"], report: Report) -> None:
    times, contract = trials[0].times, trials[0].contract
    size = f"{plural(dispatch.groups, 'workgroup')} of {plural(dispatch.slots, 'wave')}"
    numbers = f", with {assignments(dispatch.launch.numbers)}" if dispatch.launch.numbers else ""
    report.step("ran", f"{size}{numbers}: {plural(times.total(), 'instruction')} on the emulator")
    if contract:
        report.step(
            "results", f"{contract.meaning.text}, exactly, in {plural(len(trials), 'trial')}"
        )
        report.caveats.append(BLIND_SPOTS)
    report.step(
        "memory",
        "every access lies in an argument or the LDS" + "; only outputs change" * bool(contract),
    )
    report.step("races", "waits and barriers order every two accesses that meet")
    report.counts = of_busiest_loop(dispatch.program.flow, times, trials[0].conflicts)
    report.never_ran(dispatch.program.never_ran(times))
    report.caveats.append(OTHER_SIZES)


def _starts(dispatch: Dispatch, contract: KernelContract | None) -> list[State]:
    """One trial of each kind, the plainest first."""
    wide = int(bool(contract and wide_inputs(contract)))
    rounding = int(bool(contract and narrowed_inputs(contract)))
    random, count = np.random.default_rng(SEED), 1 + wide + rounding
    sizes = {
        name: (array.bytes // 4 + 2, 1, count) for name, array in dispatch.launch.arrays.items()
    }
    state = State(
        {name: random.integers(0, 1 << WORD, size, np.uint32) for name, size in sizes.items()}
    )
    if contract:
        fill(contract, state, wide, rounding, extremes=False)
    return [state.trial(n) for n in reversed(range(count))]


class _Trial:
    def __init__(self, dispatch: Dispatch, contract: KernelContract | None, start: State) -> None:
        self.dispatch, self.contract, self.start = dispatch, contract, start
        self.times = Counter[int]()
        self.conflicts: dict[int, int] = {}
        self.problems: list[Problem] = []

    def run(self, watchful: bool) -> None:
        """Races in LDS are looked for only if `watchful`: they seldom depend on the data."""
        dispatch, buffers = self.dispatch, self._buffers()
        written, slots = Shadow(len(buffers.data)), dispatch.slots
        batch = max(1, min(BATCH_WAVES, BATCH_LDS // max(1, dispatch.lds_bytes)) // slots)
        for first in range(0, dispatch.groups, batch):
            groups = range(first, min(first + batch, dispatch.groups))
            shadows = {"global": written} | (
                {"lds": Shadow(len(groups) * dispatch.lds_bytes)} if watchful else {}
            )
            races = Races(dispatch.program.flow, groups, slots, shadows, dispatch.describe)
            memory = Memory(
                buffers, dispatch.declared.lds, dispatch.lds_bytes, races, dispatch.describe
            )
            memory.conflicts = self.conflicts if watchful and not first else None
            runner = Workgroups(dispatch.program, dispatch.start(groups), memory)
            runner.run()
            self.times += runner.times
            self.problems += runner.emulator.waves.problems[:1]
            if (
                expected := self.times.total() * dispatch.groups // groups.stop
            ) > limits.RUN_IN_ALL:
                message = f"a check is limited to {limits.RUN_IN_ALL:,} instructions in all waves"
                message += f", and this would run about {expected:,}"
                raise SpecError(
                    f"{message}; choose smaller sizes with -D", dispatch.declared.kernel.loc
                )
        if self.contract and not self.problems:
            self.problems += self._wrong_elements(self.contract, buffers, written)

    def _buffers(self) -> Buffers:
        arrays, scope = self.dispatch.launch.arrays, self.dispatch.launch.scope
        contents = {
            name: words.astype("<u4").ravel().view(np.uint8)
            for name, words in self.start.words.items()
        }
        buffers = Buffers(self.dispatch.arguments, arrays, contents)
        for name, array in arrays.items():
            buffers.part(buffers.may_change, name)[:] = (
                not self.contract or array.decl.clobbered.holds(scope)
            )
        for name, cells in self.contract.output_bytes() if self.contract else ():
            buffers.part(buffers.may_change, name)[cells] = True
        return buffers

    def _wrong_elements(
        self, contract: KernelContract, buffers: Buffers, written: Shadow
    ) -> Iterator[Problem]:
        got = State(
            {
                name: buffers.part(buffers.data, name).view("<u4")[:, None, None]
                for name in contract.arrays
            }
        )
        for formula, wrong in contract.wrong_elements(self.start, got):
            if store := buffers.part(written.writes, wrong.array.name)[wrong.byte]:
                op = self.dispatch.program.flow.ops[int(position_of(store))]
                yield op.instruction.origin.problem(str(wrong))
            else:
                element = wrong.array.element_at(wrong.byte)
                yield Problem(f"{element}: no store writes it{wrong.others}", formula.loc)
