"""Runs every workgroup of a kernel, and compares its memory with `computes`."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from gen import limits
from gen.errors import Problem, SpecError, plural
from gen.lang import assignments
from gen.verify.kernel.banks import BankUse
from gen.verify.kernel.contract import KernelContract
from gen.verify.kernel.counts import counts
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.memory import Buffers, Memory
from gen.verify.kernel.races import Races, Shadow, position_of
from gen.verify.kernel.workgroups import Workgroups
from gen.verify.machine import SEED, WORD, Program, State
from gen.verify.report import Report
from gen.verify.strength import empty
from gen.verify.trials import BLIND_SPOTS, Trials

BATCH_WAVES = 64
BATCH_LDS = 4 << 20  # bytes of LDS times waves: its shadow is 8 times that
OTHER_SIZES = "other sizes and data, caches, and the modes of floating point"


def check_kernel(program: Program, settings: dict[str, int], report: Report) -> None:
    """Add the steps `results`, `memory` and `races` to a report, from one trial of each kind."""
    listing, dispatch = program.listing, Dispatch(program, settings)
    contract = KernelContract(listing, listing.body.computes) if listing.body.computes else None
    trials, times = Trials(contract, plain=1), Counter[int]()
    report.problems += dispatch.problems()
    for number in range(len(trials)):
        if not report.problems:
            trials.fill(start := random_arrays(dispatch, number), number)
            counted = (times, report.bank_uses) if number == 0 else (Counter(), None)
            buffers, written = _run(dispatch, contract, start, *counted)
            if contract:
                wanted = contract.expected(start)
                report.problems += _wrong_stores(program, contract, start, wanted, buffers, written)
                report.problems += () if number else empty(contract, start, wanted)
    if report.problems:
        return
    size = f"{plural(dispatch.groups, 'workgroup')} of {plural(dispatch.slots, 'wave')}"
    size += f", with {assignments(dispatch.launch.numbers)}" if dispatch.launch.numbers else ""
    report.step("ran", f"{size}: {plural(times.total(), 'instruction')} on the emulator")
    if contract:
        how = f"exactly, in {plural(len(trials), 'trial')}"
        report.step("results", f"{contract.meaning.text}, {how}")
        report.caveats.append(BLIND_SPOTS)
    changes = "; only outputs change" if contract else ""
    report.step("memory", f"every access lies in an argument or the LDS{changes}")
    report.step("races", "waits and barriers order every two accesses that meet")
    report.counts = counts(program.cfg, times, report.bank_uses)
    report.not_seen(program.never_ran(times), "never ran")
    report.caveats.append(OTHER_SIZES)


def random_arrays(dispatch: Dispatch, seed: int) -> State:
    """Each array of a launch, as a file of random bits."""
    random, state = np.random.default_rng([SEED, seed]), State({})
    for name, array in dispatch.launch.arrays.items():
        state.words[name] = random.integers(0, 1 << WORD, (array.bytes // 4 + 2, 1, 1), np.uint32)
    return state


def _run(
    dispatch: Dispatch,
    contract: KernelContract | None,
    start: State,
    times: Counter[int],
    bank_uses: dict[int, BankUse] | None,
) -> tuple[Buffers, Shadow]:
    """One trial. It counts how often each instruction runs, and perhaps its bank conflicts."""
    buffers, slots = Buffers(dispatch, start), dispatch.slots
    for name, array in dispatch.launch.arrays.items():
        is_free = not contract or array.decl.clobbered.holds(dispatch.launch.scope)
        buffers.part(buffers.may_change, name)[:] = is_free
    for name, cells in contract.output_bytes() if contract else ():
        buffers.part(buffers.may_change, name)[cells] = True
    written = Shadow(len(buffers.data))
    batch = max(1, min(BATCH_WAVES, BATCH_LDS // max(1, dispatch.lds_bytes)) // slots)
    for first in range(0, dispatch.groups, batch):
        groups = range(first, min(first + batch, dispatch.groups))
        memory = Memory(dispatch, buffers, Races(dispatch, groups, written))
        memory.bank_uses = None if first else bank_uses
        runner = Workgroups(dispatch.program, dispatch.start(groups), memory)
        runner.run()
        times += runner.times
        if (count := times.total() * dispatch.groups // groups.stop) > limits.RUN_IN_ALL:
            message = f"a check is limited to {limits.RUN_IN_ALL:,} instructions in all waves"
            message += f", and this would run about {count:,}; choose smaller sizes with -D"
            raise SpecError(message, dispatch.declared.kernel.loc)
    return buffers, written


def _wrong_stores(
    program: Program,
    contract: KernelContract,
    start: State,
    wanted: State,
    buffers: Buffers,
    written: Shadow,
) -> Iterator[Problem]:
    """For each output, its first wrong element, at the store that wrote it."""
    after = {name: buffers.part(buffers.data, name) for name in contract.arrays}
    for formula, wrong in contract.wrong_elements(start, State.of_bytes(after), wanted):
        if store := buffers.part(written.writes, wrong.array.name)[wrong.byte]:
            op = program.cfg.ops[int(position_of(store))]
            yield op.instruction.origin.problem(str(wrong))
        else:
            element = wrong.array.element_at(wrong.byte)
            yield Problem(f"{element}: no store writes it{wrong.others}", formula.loc)
