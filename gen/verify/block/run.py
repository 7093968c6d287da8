"""The steps of a block's check that look at its results and its registers."""

from collections.abc import Iterator

from gen.analysis import ControlFlowGraph
from gen.errors import Problem, plural
from gen.verify.block import dataflow, packs
from gen.verify.block.contract import BlockContract
from gen.verify.block.results import wrong_results
from gen.verify.contract import Expected
from gen.verify.kernel.threads import HeldRegisters
from gen.verify.machine import Program, Runner, State, random_state
from gen.verify.report import Report
from gen.verify.strength import Tally
from gen.verify.tracing import Tracer
from gen.verify.trials import BLIND_SPOTS, Trials

TRIALS = 32
TRIALS_ACROSS_LANES = 2  # one such trial already fills hundreds of elements


def check_block(program: Program, report: Report, tracer: Tracer | None = None) -> None:
    """Add the steps `results` and `registers` to a report."""
    listing = program.listing
    report.problems += _dead_code(program.cfg)
    if tracer:
        runner = Runner(program, state := prepared(program)[1])
        tracer.watch(runner, range(state.waves), 1)
        runner.run()
    if listing.body.computes or listing.packs:
        _run(program, report)
        return
    if not listing.arrays:
        report.caveats.append("registers: the spec declares none")
        return
    misuse = [
        *dataflow.undeclared(listing, program.cfg.instructions),
        *dataflow.unset_reads(program, None),
        *dataflow.undeclared_writes(listing, program.in_order()),
    ]
    report.step("registers", "none is read unset; only clobbered ones change", misuse)


def _dead_code(cfg: ControlFlowGraph) -> Iterator[Problem]:
    """Where a path stops at an instruction without a row, any code may lie beyond."""
    for at, instruction in enumerate(() if cfg.unknown else cfg.instructions):
        if at not in cfg.ops and at - 1 in cfg.ops and any(o.file for o in instruction.operands):
            last = cfg.ops[at - 1]
            yield last.instruction.origin.problem(f"the code after {last.label} never runs")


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


def prepared(program: Program) -> tuple[BlockContract | None, State]:
    """A block's contract, and the registers before it: each wave of them is a trial."""
    listing = program.listing
    contract = BlockContract(listing, listing.body.computes) if listing.body.computes else None
    lanes = listing.target.lanes if _lanes_differ(program, contract) else 1
    cooperate = lanes > 2 and contract and any(p.lane is not None for p in contract.places.values())
    trials = Trials(contract, TRIALS_ACROSS_LANES if cooperate else TRIALS)
    state = random_state(program, lanes, len(trials))
    packs.fill_sources(listing.packs, state)
    trials.fill(state)
    return contract, state


def _run(program: Program, report: Report) -> None:
    listing, actions, (contract, state) = program.listing, program.in_order(), prepared(program)
    start = state.copy()
    wanted, tally = contract.expected(start) if contract else Expected(start.words, {}), Tally()
    runner = packs.PackRunner(program, state)
    if (held := HeldRegisters(program, state.waves)).queue:
        runner.watchers.append(held.step)
    runner.run()
    faults, kept = runner.problems, []
    if contract:
        faults += wrong_results(contract, program, state, wanted)
        tally.add(contract, start, state, wanted)
        faults += [*tally.problems(), *contract.gaps(start)]
        kept.append(contract.meaning.text)
        report.caveats.append(BLIND_SPOTS)
    if listing.packs and not any(action.op.instruction.origin.line for action in actions):
        faults += packs.unlike_the_specs(program, start, state)
        kept.append("the descriptors that the spec's own code leaves")
        report.caveats.append(
            "the descriptors before the end, and what the hardware does with them"
        )
    elif listing.packs:
        faults += packs.changed_afterwards(listing, actions, contract)
        kept.append(f"{plural(len(listing.packs), 'pack')} against encode")
        report.caveats.append("what the hardware does with a descriptor")
        if not contract and any(not action.op.instruction.origin.pack for action in actions):
            report.caveats.append("results outside `pack`: the spec has no 'computes'")
    lanes = max(words.shape[1] for words in state.words.values())
    how = f"{tally.how}, in {plural(state.waves, 'trial')} on the emulator"
    how += f", across {lanes} lanes" if lanes > 1 else ""
    report.step("results", f"{' and '.join(kept)}, {how}", faults)
    report.not_seen(program.never_ran(runner.times), "never ran")
    misuse = [*dataflow.unset_reads(program, contract)]
    misuse += dataflow.stray_writes(listing, actions, state, wanted, contract)
    report.step("registers", "none is read unset; only outputs and clobbered ones change", misuse)
