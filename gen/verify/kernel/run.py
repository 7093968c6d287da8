"""Runs a kernel's workgroups, or a sample of them, and compares its memory with `computes`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gen import limits
from gen.errors import Problem, plural
from gen.lang import assignments
from gen.model import Meaning
from gen.verify.kernel import sample
from gen.verify.kernel.blame import explained
from gen.verify.kernel.buffers import Buffers
from gen.verify.kernel.contract import KernelContract, Wrong
from gen.verify.kernel.counts import counts
from gen.verify.kernel.history import History
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.origins import Note, address_notes
from gen.verify.kernel.races import position_of, wave_of
from gen.verify.kernel.trial import Trial, Watch
from gen.verify.kernel.workgroups import Workgroups
from gen.verify.machine import Numbers, Place, Request, State, Unmodelled
from gen.verify.report import Report
from gen.verify.strength import Tally
from gen.verify.trials import BLIND_SPOTS, Trials

OTHER_SIZES = "other sizes and data, caches, and the modes of floating point"
UNSAMPLED = "the other workgroups: their accesses, their races, and that every element is written"
LEAST_SAMPLE, LARGEST_SAMPLE = 6, 64  # workgroups
DRAWN = 8 * 131_071  # elements of an input, which then repeat


class KernelCheck:
    """Adds the steps `results`, `memory` and `races` to a report."""

    def __init__(self, dispatch: Dispatch, report: Report, *watches: Watch) -> None:
        """The `watches` see the first trial, or else the one that fails."""
        self.dispatch, self.report, self.watches = dispatch, report, watches
        self.listing, self.program = dispatch.program.listing, dispatch.program
        self.meaning, self.tally, self.trials = self.listing.body.computes, Tally(), 1

    def run(self) -> None:
        dispatch, report, meaning = self.dispatch, self.report, self.meaning
        report.problems += dispatch.problems()
        if report.problems:
            return
        is_small = dispatch.groups * dispatch.slots <= limits.WAVES
        is_small &= not meaning or sample.fits(meaning, sample.axes_of(self.listing, meaning))
        first = (self._whole() if is_small else None) or self._sampled()
        report.problems += () if report.problems else self.tally.problems()
        if not report.problems:
            report_run(first, report)
            if meaning:
                how = f"{self.tally.how}, in {plural(self.trials, 'trial')}"
                report.step("results", f"{meaning.text}, {how}")
                report.caveats.append(BLIND_SPOTS)
            report_memory(first, report, bool(meaning))

    def _buffers(self, seed: int, pools: dict[str, Numbers]) -> Buffers:
        buffers, launch = Buffers(self.dispatch, seed, pools), self.dispatch.launch
        for name, array in launch.arrays.items():
            is_free = not self.meaning or array.decl.clobbered.holds(launch.scope)
            buffers.is_free[buffers.regions[name]] = is_free
        return buffers

    def _whole(self) -> Trial | None:
        """One trial of each kind, and the first of them; None if they would take too long."""
        meaning = self.meaning
        contract = KernelContract(self.listing, meaning, is_compact=True) if meaning else None
        trials, first = Trials(contract, plain=1), None

        def prepared(number: int, start: State | None) -> Buffers:
            buffers = self._buffers(number, {})
            if contract and start:
                buffers.scatter(contract, start)
                for name, offsets in contract.output_bytes():
                    buffers.allow(name, offsets)
            return buffers

        for number in range(len(trials)):
            start = self._buffers(number, {}).gather(contract, at_first=True) if contract else None
            if start:
                trials.fill(start, number)
            trial = Trial(self.dispatch, prepared(number, start), *self.watches * (not first))
            if not trial.run() and not first:
                return None
            while trial.done < self.dispatch.groups:
                trial.run_batch()
            if contract and start:
                self._compare(trial, contract, start, partial(prepared, number, start))
            first = first or trial
            if self.report.problems:
                break
        self.trials = len(trials)
        return first

    def _sampled(self) -> Trial:
        """One trial, of as many workgroups as the budget allows."""
        dispatch, meaning, pools = self.dispatch, self.meaning, dict[str, Numbers]()
        dispatch.chosen = sample.chosen_groups(dispatch.grid, min(LARGEST_SAMPLE, dispatch.groups))
        outputs = {}
        if meaning:
            axes = sample.axes_of(self.listing, meaning)
            corner = axes | {name: axes[name][:1] for name in meaning.free}
            contract = next(sample.contracts(self.listing, meaning, corner))
            pools = dict(_drawn(contract))
            outputs = {name: contract.places[name].file for name in contract.outputs}

        def prepared() -> Buffers:
            buffers = self._buffers(0, pools)
            buffers.is_free[[buffers.regions[array] for array in outputs.values()]] = True
            return buffers

        stored = defaultdict[int, list[Numbers]](list)  # cells, by workgroup
        trial = Trial(dispatch, prepared(), partial(self._keep_stores, stored), *self.watches)
        trial.run_batch(LEAST_SAMPLE)
        while trial.done < len(dispatch.chosen):
            each = trial.times.total() // trial.done
            room = (limits.RUN_IN_SAMPLE - trial.times.total()) // each
            if trial.done >= min(LEAST_SAMPLE, len(dispatch.chosen)) and room < 1:
                break
            trial.run_batch(max(room, 1))
        dispatch.chosen = dispatch.chosen[: trial.done]
        if meaning:
            self._compare_sample(trial, meaning, outputs, stored, prepared)
        return trial

    def _keep_stores(
        self, stored: dict[int, list[Numbers]], runner: Workgroups, groups: range
    ) -> None:
        def keep(request: Request, cells: Numbers, writes: bool) -> None:
            if writes and request.memory == "global":
                owners = groups.start + request.waves // self.dispatch.slots
                for group in np.unique(owners).tolist():
                    stored[group].append(cells[owners == group].ravel())

        runner.memory.watchers.append(keep)

    def _compare_sample(
        self,
        trial: Trial,
        meaning: Meaning,
        outputs: dict[str, str],
        stored: dict[int, list[Numbers]],
        prepared: Callable[[], Buffers],
    ) -> None:
        buffers, is_whole = trial.buffers, trial.done == self.dispatch.groups
        atomics = [
            op
            for at, op in self.program.cfg.ops.items()
            if trial.times[at] and "atomic" in op.tags and ("global", "write") in op.memory
        ]
        if atomics and not is_whole:
            message = "other workgroups may add to what this writes, so a sample shows nothing"
            raise Unmodelled(
                atomics[0].instruction.origin.problem(f"{message}; choose smaller sizes with -D")
            )

        def is_written(array: str, offsets: Numbers) -> Numbers:
            return np.asarray(trial.shadow.writes[buffers.cells(array, offsets)] != 0)

        every = [np.unique(np.concatenate(cells)) for cells in stored.values()]
        for name, array in outputs.items():
            region, value = buffers.regions[array], meaning.values[name]
            own = [at for cells in every if len(at := cells[buffers.region_of(cells) == region])]
            parts = [
                sample.part_written(self.listing, meaning, value, at - buffers.starts[region])
                for at in own
            ]
            if not own:
                self.report.problems.append(
                    Problem(f"no workgroup that ran writes {array}", value.loc)
                )
            if is_whole:
                parts = [sample.axes_of(self.listing, meaning)]
            for part in (part for part in parts if all(part.values())):
                for contract in sample.contracts(self.listing, meaning, part):
                    if not self.report.problems:
                        start = buffers.gather(contract, at_first=True)
                        self._compare(
                            trial, contract, start, prepared, None if is_whole else is_written
                        )
                        for file, offsets in contract.output_bytes():
                            buffers.allow(file, offsets)
        for name in () if self.report.problems else {*outputs.values()}:
            self.report.problems += self._strays(trial, name, np.concatenate(every))

    def _strays(self, trial: Trial, name: str, cells: Numbers) -> Iterator[Problem]:
        buffers, launch = trial.buffers, self.dispatch.launch
        cells = cells[
            (buffers.region_of(cells) == buffers.regions[name]) & ~buffers.is_output[cells]
        ]
        if len(cells) and not launch.arrays[name].decl.clobbered.holds(launch.scope):
            for cell in cells[buffers.data[cells] != buffers.at_first(cells)][:1]:
                op = self.program[int(position_of(trial.shadow.writes[np.array(cell)]))].op
                message = (
                    f"changes {buffers.name(int(cell))}, which is neither an output nor clobbered"
                )
                yield op.instruction.origin.problem(f"{op.label} {message}")

    def _compare(
        self,
        trial: Trial,
        contract: KernelContract,
        start: State,
        prepared: Callable[[], Buffers],
        counts: Callable[[str, Numbers], Numbers] | None = None,
    ) -> None:
        """Each output's first wrong element is a problem, at the store that wrote it."""
        got, wanted = trial.buffers.gather(contract), contract.expected(start)
        self.tally.add(contract, start, got, wanted)
        for formula, wrong in contract.wrong_elements(start, got, wanted, counts):
            store = trial.shadow.writes[trial.buffers.cells(wrong.array.name, np.array(wrong.byte))]
            if store:
                self.report.problems.append(self._at_store(store, wrong, contract, prepared()))
            else:
                element = wrong.array.element_at(wrong.byte)
                message = f"{element}: no store writes it{wrong.others}"
                self.report.problems.append(
                    Problem(message, formula.loc, related=self._stores(trial))
                )

    def _stores(self, trial: Trial) -> tuple[Note, ...]:
        stores = [at for at in trial.times if ("global", "write") in self.program[at].op.memory]
        lines = {self.program[at].op.instruction.origin.loc: at for at in stores}
        return tuple(address_notes(self.program, [*lines.values()][:2], trial.times))

    def _at_store(
        self, store: Numbers, wrong: Wrong, contract: KernelContract, buffers: Buffers
    ) -> Problem:
        """Run again, and keep what the workgroup does that made it."""
        group, slots = int(wave_of(store)) // self.dispatch.slots, self.dispatch.slots
        histories = []

        def watch(runner: Workgroups, groups: range) -> None:
            if group in groups:
                histories.append(history := History((group - groups.start) * slots, slots))
                runner.watchers.append(history.step)
                runner.memory.watchers.append(history.access)

        again = Trial(self.dispatch, buffers, watch)
        while not histories:
            again.run_batch()
        problem = self.program[int(position_of(store))].op.instruction.origin.problem(str(wrong))
        return explained(problem, wrong, contract, buffers, histories[0], self.program)


def _drawn(contract: KernelContract) -> Iterator[tuple[str, Numbers]]:
    """Plain values for each array that holds floats, or integers of a range."""
    trials = Trials(contract, plain=1)
    for name in sorted({*trials.widths, *contract.ranges}):
        form, file = contract.places[name].format, contract.places[name].file
        count = min(DRAWN, contract.arrays[file].bytes * 8 // form.width + 8) // 8 * 8
        pool = np.zeros(count * form.width // 8 + 8, np.uint8)
        place = Place(form, file, np.arange(count) * form.width)
        State.of_bytes({file: pool[: len(pool) // 4 * 4]}).write(
            place, trials.draw(name, (count, 1, 1))
        )
        yield file, pool[:-8]


def report_run(trial: Trial, report: Report) -> None:
    """Add the step `ran`."""
    dispatch = trial.dispatch
    size = f"{plural(dispatch.groups, 'workgroup')} of {plural(dispatch.slots, 'wave')}"
    if trial.done < dispatch.groups:
        report.sample = f"{trial.done:,} of {dispatch.groups:,} workgroups ran"
        size = f"{trial.done:,} of {size}"
        report.caveats.append(UNSAMPLED)
    size += f", with {assignments(dispatch.launch.numbers)}" if dispatch.launch.numbers else ""
    report.step("ran", f"{size}: {plural(trial.times.total(), 'instruction')} on the emulator")


def report_memory(trial: Trial, report: Report, has_outputs: bool) -> None:
    """Add the steps `memory` and `races`, and the counts."""
    program, changes = trial.dispatch.program, "; only outputs change" * has_outputs
    report.step("memory", f"every access lies in an argument or the LDS{changes}")
    report.step("races", "waits, barriers and flags order every two accesses that meet")
    report.counts, report.bank_uses = (
        counts(program.cfg, trial.times, trial.bank_uses),
        trial.bank_uses,
    )
    report.not_seen(program.never_ran(trial.times), "never ran")
    report.caveats.append(OTHER_SIZES)
