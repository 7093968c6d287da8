"""The steps of a check, in order: assemble, find each instruction's row, run, look for hazards."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from gen.checker import dataflow, emulator, hazards, packs, queues
from gen.checker.contract import Contract
from gen.checker.instruction import Assembly, Origin, Origins, once_a_line
from gen.checker.isa import Isa, isa_of
from gen.checker.ops import Binder, Op
from gen.checker.report import Report
from gen.checker.results import wrong_results
from gen.data import plain
from gen.errors import Problem, plural
from gen.listing import Listing
from gen.render import Renderer

TRIALS = 32, 16  # random ones, and those with full-width floats
TRIALS_ACROSS_LANES = 2, 2  # one such trial already fills hundreds of elements
BLIND_SPOTS = "rounding order, NaNs, denormals and timing"

_render = Renderer()


def check_listing(listing: Listing) -> Report:
    text = _render(listing)
    first_line = text.count("\n", 0, text.rfind(listing.code)) + 1

    def origins(line: int) -> Origin:
        if 0 <= (index := line - first_line) < len(listing.lines):
            return Origin(*listing.origin(index), index)
        return Origin(listing.spec.data.loc)

    return check_assembly(listing, assemble(text, listing, origins))


def assemble(text: str, listing: Listing, origins: Origins) -> Assembly:
    name = listing.target.data.need("assembler", f"to be checked, {listing.target.name}")
    module = importlib.import_module(f"gen.checker.{name.replace('-', '_')}")  # the schema's enum
    assembly: Assembly = module.assemble(text, listing, origins)
    return assembly


def check_assembly(listing: Listing, assembly: Assembly) -> Report:
    pattern = listing.pattern.name if listing.pattern else None
    report = Report(listing.spec.name, listing.target.name, pattern, plain(listing.params))
    report.not_checked += assembly.caveats
    _step(report, "assembled", assembly.summary, assembly.problems)
    if not report.ok:
        return report
    if assembly.instructions is None:
        report.not_checked.append("results: this instruction set is only assembled")
        return report

    isa = isa_of(listing)
    binder = Binder(listing, isa)
    ops = binder.bind_all(assembly.instructions)
    report.problems += once_a_line(binder.problems)
    report.not_checked += dict.fromkeys(op.row.caveat for op in ops if op.row.caveat)
    promises = "computes" in listing.body.data or listing.packs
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
                _run(listing, isa, ops, report)
        missing, report.afterwards = _missing_waits(ops, isa)
        _step(report, "hazards", "inside the block, no rule of specs/isa/ lacks its wait", missing)
    return report


def _missing_waits(ops: list[Op], isa: Isa) -> tuple[list[Problem], list[str]]:
    """Those inside the block, and those that it leaves to the code after it."""
    (too_close, owed), (in_flight, unfinished) = hazards.find(ops, isa), queues.find(ops, isa)
    return too_close + in_flight, owed + unfinished


def _step(report: Report, name: str, what: str, problems: Iterable[Problem]) -> None:
    if found := once_a_line(problems):
        report.problems += found
    else:
        report.checked[name] = what


def _run(listing: Listing, isa: Isa, ops: list[Op], report: Report) -> None:
    contract = Contract(listing, isa.formats) if "computes" in listing.body.data else None
    places = [access.place for op in ops for access in op.accesses]
    places += contract.places.values() if contract else ()
    lanes = listing.target.lanes if any(place.lane is not None for place in places) else 1
    random, wide = TRIALS_ACROSS_LANES if lanes > 2 else TRIALS
    trials = random + wide + 2
    state = emulator.random_state(listing, ops, lanes, trials)
    packs.fill_sources(listing.packs, state)
    if contract:
        contract.fill(state, wide)
    wanted = contract.expected(state) if contract else state.copy()
    faults = list(packs.run_with_packs(listing, ops, state))

    promises = []
    if contract:
        faults += wrong_results(contract, ops, state, wanted)
        promises.append("; ".join(formula.text for formula in contract.meaning.formulas))
        report.not_checked.append(BLIND_SPOTS)
    if listing.packs:
        promises.append(f"{plural(len(listing.packs), 'pack')} against encode")
        report.not_checked.append("what the hardware does with a descriptor")
    how = f"exactly, in {plural(trials, 'trial')} on the emulator"
    how += f", across {lanes} lanes" if lanes > 1 else ""
    _step(report, "results", f"{' and '.join(promises)}, {how}", faults)
    misuse = [
        *dataflow.unset_reads(listing, ops, contract),
        *dataflow.stray_writes(listing, ops, state, wanted, contract, isa.flags),
    ]
    _step(report, "registers", "none is read unset; only outputs and clobbered ones change", misuse)
