"""The steps of a block's check that look at its results and its registers."""

from collections.abc import Iterator

import numpy as np

from gen.analysis import Flow
from gen.errors import Problem, plural
from gen.verify.block import dataflow, packs, strength
from gen.verify.block.contract import BlockContract
from gen.verify.block.results import wrong_results
from gen.verify.machine import Fault, Program, random_state
from gen.verify.report import Report
from gen.verify.trials import BLIND_SPOTS, fill, narrowed_inputs

TRIALS = 32, 16  # random ones, and those with full-width floats
TRIALS_ACROSS_LANES = 2, 2  # one such trial already fills hundreds of elements


def check_block(program: Program, report: Report) -> None:
    listing = program.listing
    listing.library.warn(*strength.narrowed(listing))
    report.problems += _dead_code(program.flow)
    if not (listing.body.computes or listing.packs):
        _without_promise(program, report)
        return
    with np.errstate(all="ignore"):  # random bits make infinities and NaNs
        try:
            _run(program, report)
        except Fault as fault:
            report.problems.append(fault.problem)


def _dead_code(flow: Flow) -> Iterator[Problem]:
    for at, instruction in enumerate(flow.instructions):
        if at not in flow.ops and at - 1 in flow.ops and any(o.file for o in instruction.operands):
            yield flow.ops[at - 1].instruction.origin.problem(
                f"the code after {flow.ops[at - 1].label} never runs"
            )


def _without_promise(program: Program, report: Report) -> None:
    """Release 1 did not look at such a block's registers, so what is found is a warning."""
    listing = program.listing
    misuse = [
        *dataflow.undeclared(listing, program.flow.instructions),
        *dataflow.unset_reads(program, None),
        *dataflow.unpromised_writes(listing, program.in_order()),
    ]
    listing.library.warn(*misuse)
    if not misuse and not program.flow.unknown:
        report.checked["registers"] = "none is read unset; only clobbered ones change"


def _lanes_differ(program: Program, contract: BlockContract | None) -> bool:
    """Otherwise one lane stands for all."""
    actions, enables = program.in_order(), program.listing.isa.enables
    places = [access.spread for action in actions for access in (*action.reads, *action.writes)]
    places += contract.places.values() if contract else ()
    ops = [action.op for action in actions if action.op.plan and not action.op.memory]
    return (
        any(place.lane is not None or place.format.mask for place in places)
        or any(op.plan and "lane" in op.plan.meaning.names_read for op in ops)
        or any(use.role == "write" and use.operand.file == enables for op in ops for use in op.uses)
    )


def _run(program: Program, report: Report) -> None:
    listing, actions = program.listing, program.in_order()
    contract = BlockContract(listing, listing.body.computes) if listing.body.computes else None
    lanes = listing.target.lanes if _lanes_differ(program, contract) else 1
    cooperate = lanes > 2 and contract and any(p.lane is not None for p in contract.places.values())
    random, wide = TRIALS_ACROSS_LANES if cooperate else TRIALS
    rounding = random if contract and narrowed_inputs(contract) else 0
    trials = wide + rounding + random + 2
    state = random_state(program, lanes, trials)
    packs.fill_sources(listing.packs, state)
    if contract:
        fill(contract, state, wide, rounding)
    start = state.copy()
    wanted = contract.expected(start) if contract else start
    runner = packs.PackRunner(program, state)
    runner.run()
    faults = runner.problems

    kept = []
    if contract:
        faults += wrong_results(contract, program, state, wanted)
        kept.append(contract.meaning.text)
        report.caveats.append(BLIND_SPOTS)
        listing.library.warn(*strength.gaps(contract, start, wanted))
    if listing.packs:
        kept.append(f"{plural(len(listing.packs), 'pack')} against encode")
        report.caveats.append("what the hardware does with a descriptor")
        listing.library.warn(*packs.changed_afterwards(listing, actions, contract))
        if not contract and any(not action.op.instruction.origin.pack for action in actions):
            report.caveats.append("results outside `pack`: with no 'computes', none is promised")
    how = f"exactly, in {plural(trials, 'trial')} on the emulator"
    how += f", across {lanes} lanes" if lanes > 1 else ""
    report.step("results", f"{' and '.join(kept)}, {how}", faults)
    report.never_ran(program.never_ran(runner.times))
    unset = list(dataflow.unset_reads(program, contract))
    listing.library.warn(*(problem for problem in unset if problem.severity == "warning"))
    misuse = [problem for problem in unset if problem.severity == "error"]
    misuse += dataflow.stray_writes(listing, actions, state, wanted, contract)
    report.step("registers", "none is read unset; only outputs and clobbered ones change", misuse)
