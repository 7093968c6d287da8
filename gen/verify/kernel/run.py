"""Runs a kernel's workgroups, and says in a report what that has shown."""

from dataclasses import replace
from functools import partial
from math import inf

from gen import limits
from gen.errors import plural
from gen.lang import assignments
from gen.verify.kernel import parts
from gen.verify.kernel.buffers import Buffers
from gen.verify.kernel.comparison import Comparison
from gen.verify.kernel.contract import KernelContract
from gen.verify.kernel.counts import counts
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.orders import other_orders
from gen.verify.kernel.sample import Sample
from gen.verify.kernel.trial import Trial, Watch
from gen.verify.machine import State
from gen.verify.report import Report
from gen.verify.trials import BLIND_SPOTS, Trials

OTHER_SIZES = "other sizes and data, caches, and the modes of floating point"
UNSAMPLED = "the other workgroups, that every element is written, and how results are rounded"
BY_ORDER = "it is right in another order of the threads, so a barrier or a wait may be missing"


def check_kernel(dispatch: Dispatch, report: Report, *watches: Watch) -> None:
    """Add the steps `results`, `memory` and `races`. The `watches` see the first trial."""
    listing = dispatch.program.listing
    report.problems += dispatch.problems()
    if report.problems:
        return
    meaning, comparison = listing.body.computes, Comparison(dispatch, report.problems)
    is_small = dispatch.groups * dispatch.slots <= limits.WAVES
    is_small &= dispatch.has_atomics or dispatch.bytes <= limits.DENSE_BYTES
    is_small &= not meaning or parts.fits(meaning, parts.axes_of(listing, meaning))
    trials = _run_whole(dispatch, comparison, *watches) if is_small else []
    trials = trials or [Sample(dispatch, comparison).run(*watches)]
    report.problems += () if report.problems else comparison.tally.problems()
    if not report.problems:
        report_run(trials[0], report)
        if meaning:
            how = f"{comparison.tally.how}, in {plural(len(trials), 'trial')}"
            report.step("results", f"{meaning.text}, {how}")
            report.caveats.append(BLIND_SPOTS)
        report_memory(trials[0], report, bool(meaning))


def _run_whole(dispatch: Dispatch, comparison: Comparison, *watches: Watch) -> list[Trial]:
    """One trial of each kind, the first standing for all; or none, if they would take too long."""
    listing, done = dispatch.program.listing, list[Trial]()
    meaning = listing.body.computes
    contract = KernelContract(listing, meaning, is_compact=True) if meaning else None
    trials = Trials(contract, plain=1)

    def prepared(number: int, start: State | None) -> Buffers:
        buffers = Buffers(dispatch, number)
        if contract and start:
            buffers.scatter(contract, start)
            buffers.allow_outputs(contract)
        return buffers

    most = limits.RUN_IN_ALL if dispatch.has_atomics else limits.RUN_WHOLE
    runs: list[tuple[int, tuple[Watch, ...]]] = [(n, ()) for n in range(len(trials))]
    runs += [(0, (order,)) for order in other_orders(dispatch)]
    for number, own in runs:
        start = Buffers(dispatch, number).gather(contract, at_first=True) if contract else None
        if start:
            trials.fill(start, number)
        trial = Trial(dispatch, prepared(number, start))
        if not done or own or not trial.repeats(done[0]):
            trial = Trial(dispatch, prepared(number, start), *(own if done else watches))
            if not trial.run(inf if done else most):
                return []
        if contract and start:
            comparison.compare(trial, contract, start, partial(prepared, number, start))
        done.append(done[0] if done else trial)
        if comparison.problems:
            if own:
                first = comparison.problems[0]
                comparison.problems[0] = replace(first, message=f"{first.message}; {BY_ORDER}")
            break
    return done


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
    report.counts = counts(program.cfg, trial.times, trial.bank_uses)
    report.bank_uses = trial.bank_uses
    report.not_seen(program.never_ran(trial.times), "never ran")
    report.caveats.append(OTHER_SIZES)
