"""The steps of a check, in order: assemble, find each instruction's row, run, look for hazards."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

import numpy as np

from gen.errors import Problem, plural
from gen.expand import Listing, loop_values
from gen.model import WORD, Isa
from gen.render import Renderer
from gen.sync import Assembly, Binder, Instruction, Op, Origin, hazards, once_a_line, queues
from gen.verify import dataflow, packs, promises
from gen.verify.assemblers import assemble
from gen.verify.contract import Contract
from gen.verify.machine import emulator, prepare
from gen.verify.report import Report
from gen.verify.results import wrong_results
from gen.verify.trials import fill, narrowed_inputs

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
    report.caveats += assembly.caveats
    _step(report, "assembled", assembly.summary, [*assembly.problems, *_too_old(assembly, listing)])
    if report.problems:
        return report
    if assembly.instructions is None or any(f.bits % WORD for f in listing.target.files.values()):
        message = (
            f"results, registers and hazards: code for {listing.target.name} is only assembled"
        )
        report.partial.append(Problem(message, listing.spec.loc))
        return report

    binder = Binder(listing)
    ops = binder.bind_all(assembly.instructions)
    report.problems += once_a_line(binder.problems)
    report.caveats += dict.fromkeys(op.row.caveat for op in ops if op.row.caveat)
    listing.library.warn(*promises.narrowed(listing))
    if listing.body.computes or listing.packs:
        report.problems += once_a_line(binder.unknown)
        if not report.problems:
            with np.errstate(all="ignore"):  # random bits make infinities and NaNs
                _run(listing, ops, report)
    else:
        report.caveats.append("results: the spec has no 'computes', so it promises none")
        if not report.problems:
            ops = [op for op in takewhile(bool, binder.in_order) if op]
            _without_promise(listing, assembly.instructions, ops, report)
        for problem in binder.unknown[:1]:
            message = f"registers and hazards, from here on: {problem.message}"
            report.partial.append(replace(problem, message=message))
    if binder.problems or (binder.unknown and not report.partial):
        return report
    missing, afterwards = _missing_waits(ops, listing.isa)
    _step(report, "hazards", "inside the block, no rule of specs/isa/ lacks its wait", missing)
    report.afterwards = [] if report.partial else afterwards
    return report


def _too_old(assembly: Assembly, listing: Listing) -> Iterator[Problem]:
    """An instruction that has a row is no typo."""
    for mnemonic, version in assembly.too_old_for.items():
        if any(listing.isa.rows_for(mnemonic)):
            yield Problem(f"{version}, which may be older than {mnemonic}: try a newer assembler")
            return


def _without_promise(
    listing: Listing, instructions: list[Instruction], ops: list[Op], report: Report
) -> None:
    """Release 1 did not look at such a block's registers, so what is found is a warning."""
    actions = [prepare(op, listing) for op in ops]
    misuse = [
        *dataflow.undeclared(listing, instructions),
        *dataflow.unset_reads(listing, actions, None),
        *dataflow.unpromised_writes(listing, actions),
    ]
    listing.library.warn(*misuse)
    if not misuse and len(ops) == len(instructions):
        report.checked["registers"] = "none is read unset; only clobbered ones change"


def _missing_waits(ops: list[Op], isa: Isa) -> tuple[list[Problem], list[str]]:
    """Those inside the block, and those that it leaves to the code after it."""
    (too_close, owed), (in_flight, unfinished) = hazards.find(ops, isa), queues.find(ops, isa)
    return too_close + in_flight, owed + unfinished


def _step(report: Report, name: str, what: str, problems: Iterable[Problem]) -> None:
    if found := list(once_a_line(problems)):
        report.problems += found
    elif not report.partial:
        report.checked[name] = what


def _run(listing: Listing, ops: list[Op], report: Report) -> None:
    contract = Contract(listing, listing.body.computes) if listing.body.computes else None
    actions = [prepare(op, listing) for op in ops]
    places = [access.place for action in actions for access in (*action.reads, *action.writes)]
    places += contract.places.values() if contract else ()
    lanes = listing.target.lanes if any(place.lane is not None for place in places) else 1
    random, wide = TRIALS_ACROSS_LANES if lanes > 2 else TRIALS
    rounding = random if contract and narrowed_inputs(contract) else 0
    trials = wide + rounding + random + 2
    state = emulator.random_state(listing, ops, lanes, trials)
    packs.fill_sources(listing.packs, state)
    if contract:
        fill(contract, state, wide, rounding)
    start = state.copy()
    wanted = contract.expected(start) if contract else start
    faults = list(packs.run_with_packs(listing, actions, state))

    kept = []
    if contract:
        faults += wrong_results(contract, actions, state, wanted)
        kept.append(contract.meaning.text)
        report.caveats.append(BLIND_SPOTS)
        listing.library.warn(*promises.gaps(contract, start, wanted))
    if listing.packs:
        kept.append(f"{plural(len(listing.packs), 'pack')} against encode")
        report.caveats.append("what the hardware does with a descriptor")
        listing.library.warn(*packs.changed_afterwards(listing, actions, contract))
        if not contract and any(not op.instruction.origin.pack for op in ops):
            report.caveats.append("results outside `pack`: with no 'computes', none is promised")
    how = f"exactly, in {plural(trials, 'trial')} on the emulator"
    how += f", across {lanes} lanes" if lanes > 1 else ""
    _step(report, "results", f"{' and '.join(kept)}, {how}", faults)
    unset = list(dataflow.unset_reads(listing, actions, contract))
    listing.library.warn(*(problem for problem in unset if problem.severity == "warning"))
    misuse = [problem for problem in unset if problem.severity == "error"]
    misuse += dataflow.stray_writes(listing, actions, state, wanted, contract)
    _step(report, "registers", "none is read unset; only outputs and clobbered ones change", misuse)
