"""The steps of a check, in order: assemble, find each instruction's row, run, look for hazards."""

from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from gen.errors import Problem, plural
from gen.expand import Listing, loop_values
from gen.model import Isa
from gen.render import Renderer
from gen.sync import Assembly, Binder, Op, Origin, hazards, once_a_line, queues
from gen.verify import dataflow, packs
from gen.verify.assemblers import assemble
from gen.verify.contract import Contract
from gen.verify.machine import emulator, prepare
from gen.verify.report import Report
from gen.verify.results import wrong_results

TRIALS = 32, 16  # random ones, and those with full-width floats
TRIALS_ACROSS_LANES = 2, 2  # one such trial already fills hundreds of elements
BLIND_SPOTS = "rounding order, NaNs, denormals and timing"


def check_listing(listing: Listing, render: Renderer) -> Report:
    text, first_line = render.with_position(listing)

    def origins(number: int) -> Origin:
        if 0 <= number - first_line < len(listing.lines):
            line = listing.lines[number - first_line]
            return Origin(line.source.loc, loop_values(line.point), line.pack)
        return Origin(listing.spec.loc)

    return check_assembly(listing, assemble(text, listing.target, origins))


def check_assembly(listing: Listing, assembly: Assembly) -> Report:
    pattern = listing.pattern.name if listing.pattern else None
    report = Report(listing.spec.name, listing.target.name, pattern, listing.params)
    report.not_checked += assembly.caveats
    _step(report, "assembled", assembly.summary, assembly.problems)
    if not report.ok:
        return report
    if assembly.instructions is None:
        report.not_checked.append("results: this instruction set is only assembled")
        return report

    isa, binder = listing.isa, Binder(listing)
    ops = binder.bind_all(assembly.instructions)
    report.problems += once_a_line(binder.problems)
    report.not_checked += dict.fromkeys(op.row.caveat for op in ops if op.row.caveat)
    promises = listing.body.computes or listing.packs
    if promises:
        report.problems += once_a_line(binder.unknown)
    else:
        report.not_checked.append("results: the spec has no 'computes', so it was only assembled")
        for problem in binder.unknown[:1]:
            report.not_checked.append(f"hazards, from here on: {problem.message}")
            before = [op for op in takewhile(bool, binder.in_order) if op]
            report.problems += once_a_line(_missing_waits(before, isa)[0])
    if report.ok and not binder.unknown:
        if promises:
            with np.errstate(all="ignore"):  # random bits make infinities and NaNs
                _run(listing, ops, report)
        missing, report.afterwards = _missing_waits(ops, isa)
        _step(report, "hazards", "inside the block, no rule of specs/isa/ lacks its wait", missing)
    return report


def _missing_waits(ops: list[Op], isa: Isa) -> tuple[list[Problem], list[str]]:
    """Those inside the block, and those that it leaves to the code after it."""
    (too_close, owed), (in_flight, unfinished) = hazards.find(ops, isa), queues.find(ops, isa)
    return too_close + in_flight, owed + unfinished


def _step(report: Report, name: str, what: str, problems: Iterable[Problem]) -> None:
    if found := list(once_a_line(problems)):
        report.problems += found
    else:
        report.checked[name] = what


def _run(listing: Listing, ops: list[Op], report: Report) -> None:
    contract = Contract(listing, listing.body.computes) if listing.body.computes else None
    actions = [prepare(op, listing) for op in ops]
    places = [access.place for action in actions for access in (*action.reads, *action.writes)]
    places += contract.places.values() if contract else ()
    lanes = listing.target.lanes if any(place.lane is not None for place in places) else 1
    random, wide = TRIALS_ACROSS_LANES if lanes > 2 else TRIALS
    trials = random + wide + 2
    state = emulator.random_state(listing, ops, lanes, trials)
    packs.fill_sources(listing.packs, state)
    if contract:
        contract.fill(state, wide)
    wanted = contract.expected(state) if contract else state.copy()
    faults = list(packs.run_with_packs(listing, actions, state))

    promises = []
    if contract:
        faults += wrong_results(contract, actions, state, wanted)
        promises.append(contract.meaning.text)
        report.not_checked.append(BLIND_SPOTS)
    if listing.packs:
        promises.append(f"{plural(len(listing.packs), 'pack')} against encode")
        report.not_checked.append("what the hardware does with a descriptor")
    how = f"exactly, in {plural(trials, 'trial')} on the emulator"
    how += f", across {lanes} lanes" if lanes > 1 else ""
    _step(report, "results", f"{' and '.join(promises)}, {how}", faults)
    misuse = [
        *dataflow.unset_reads(listing, actions, contract),
        *dataflow.stray_writes(listing, actions, state, wanted, contract),
    ]
    _step(report, "registers", "none is read unset; only outputs and clobbered ones change", misuse)
