"""The steps of a check, in order: assemble, find each instruction's row, run, look for hazards."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gen import work
from gen.analysis import Assembly, Binder, ControlFlowGraph, Hazards, Scoreboard, build_cfg
from gen.analysis.instruction import Origin, Origins
from gen.analysis.syntax import read_listing, syntax_of
from gen.errors import Problem, SpecError, once_a_line, plural, require_known
from gen.expand import Listing
from gen.expand.launch import choose_launch
from gen.model import WORD
from gen.render import Renderer
from gen.source import is_shipped
from gen.verify.assemblers import assemble
from gen.verify.block import check_block
from gen.verify.kernel import Dispatch, check_kernel, find_kernel
from gen.verify.kernel.given import launch_for, run_on
from gen.verify.kernel.metadata import fewer_threads
from gen.verify.machine import Fault, Program, Unmodelled
from gen.verify.report import Report
from gen.verify.strength import narrowed
from gen.verify.tracing import Trace, Tracer

Part = tuple[str | None, str | None]  # the labels where it starts and ends


class Probe(NamedTuple):
    """What a caller adds to a check: registers to trace, or its own arrays for a kernel."""

    trace: Trace | None = None
    arrays: Mapping[str, Any] | None = None


PLAIN = Probe()


def rendered(listing: Listing, render: Renderer) -> tuple[str, Origins]:
    """A listing's file, and the way from each of its lines back to the spec."""
    text, first_line = render.with_position(listing)

    def origins(number: int) -> Origin:
        if listing.lines and 0 <= number - first_line <= len(listing.lines):
            # The line after the last is where an unfinished statement shows.
            return Origin.of(listing.lines[min(number - first_line, len(listing.lines) - 1)])
        return Origin(listing.spec.loc)

    return text, origins


def check_listing(
    listing: Listing, render: Renderer, part: Part | None = None, probe: Probe = PLAIN
) -> Report:
    """Check a spec's own code, as the assembler reads the file that it makes."""
    text, origins = rendered(listing, render)
    assembly = assemble(text, listing, origins)
    if listing.target.assembler == "ptxas" and not (assembly.problems or listing.memory):
        assembly = replace(read_listing(listing, syntax_of(listing)), summary=assembly.summary)
    return check_assembly(listing, assembly, part, probe)


def check_assembly(
    listing: Listing, assembly: Assembly, part: Part | None = None, probe: Probe = PLAIN
) -> Report:
    """Check code that has been assembled. Of a `part`, only the waits can be checked."""
    pattern = listing.pattern.name if listing.pattern else None
    report = Report(listing.spec.name, listing.target.name, pattern, listing.params)
    report.cpu, report.is_own_target = listing.target.cpu, not is_shipped(listing.target.path)
    report.caveats += assembly.caveats
    report.not_seen(assembly.unassembled, "no assembler saw")
    report.step("assembled", assembly.summary, [*assembly.problems, *_too_old(assembly, listing)])
    if report.problems:
        return report
    listing.library.warn(*assembly.remarks)
    if listing.memory and not part:
        if probe.arrays is None:
            listing.launch = choose_launch(
                listing.memory, {**listing.selection.params}, is_check=True
            )
        else:
            listing.launch = launch_for(listing, probe.arrays)
        report.params = report.params | listing.launch.numbers  # which enforces its rules
    report.problems += () if part else narrowed(listing)
    if assembly.instructions is None or not _has_whole_words(listing):
        message = f"this code for {listing.target.name} is only assembled"
        message += "; `tilegen run` tests it on a GPU" * (listing.target.assembler == "ptxas")
        report.stopped("results, registers and hazards", [Problem(message, listing.spec.loc)])
        return report
    is_kernel = bool(listing.memory) and not part
    name = find_kernel(listing, assembly) if is_kernel else ""
    assembly.entry = assembly.labels.get(name, 0)
    cfg = build_cfg(Binder(listing), assembly, _span(assembly, part) if part else None)
    has_contract = bool(listing.body.computes or listing.packs) and not part
    has_contract &= probe.arrays is None
    rowless = [cfg.unknown[at] for at in sorted(cfg.unknown)]
    if name and not assembly.is_read_back:  # with no hazards to look for, one matters if it runs
        rowless = []
    elif rowless and not assembly.is_read_back:
        report.stopped("results and registers", rowless)
        return report
    report.problems += once_a_line([*cfg.problems, *(rowless if has_contract else ())])
    report.caveats += dict.fromkeys(op.row.caveat for op in cfg.ops.values() if op.row.caveat)
    if not has_contract:
        reason = "only the waits were checked" if part else "the spec has no 'computes'"
        reason = reason if probe.arrays is None else "they are the caller's to compare"
        report.caveats.append(f"results: {reason}")
    if report.problems:
        return report
    report.stopped("registers and hazards, from here on", rowless)
    if not (part or (is_kernel and rowless)):
        program = Program(listing, cfg)
        metadata = assembly.metadata.get(name)
        dispatch = Dispatch(program, assembly.kernels[name], metadata) if name else None
        _emulate(program, dispatch, probe, report)
    with work.metered("the search for hazards", "check a part of the code, with --from and --to"):
        _check_waits(cfg, is_kernel, report)
    return report


def _emulate(program: Program, dispatch: Dispatch | None, probe: Probe, report: Report) -> None:
    tracer = Tracer(probe.trace, program.listing, report.trace) if probe.trace else None
    try:
        with np.errstate(all="ignore"):  # random bits make infinities and NaNs
            if not dispatch:
                check_block(program, report, tracer)
                return
            watches = [partial(tracer.in_kernel, dispatch)] if tracer else []
            if probe.arrays is None:
                check_kernel(dispatch, report, *watches)
            else:
                run_on(dispatch, probe.arrays, report, *watches)
    except Unmodelled as stop:
        steps = "results, memory and races" if dispatch else "results and registers"
        report.stopped(f"{steps}, from here on", [stop.problem])
    except Fault as fault:
        report.problems.append(fault.problem)
    remark = dispatch and report.problems and fewer_threads(dispatch.declared, dispatch.metadata)
    if dispatch and remark:
        note, first = (remark, dispatch.declared.kernel.threads.loc), report.problems[0]
        report.problems[0] = replace(first, related=(note, *first.related))


def _has_whole_words(listing: Listing) -> bool:
    """The emulator has no others. PTX's reader leaves them out, so only its contract counts."""
    arrays, computes = listing.arrays, listing.body.computes
    if listing.target.assembler == "ptxas":
        named = {n for value in computes.values.values() for n in value.names} if computes else ()
        arrays = [array for array in arrays if array.name in named]
    return not any(array.file.bits % WORD for array in arrays)


def _span(assembly: Assembly, part: Part) -> range:
    for label in filter(None, part):
        require_known("label", label, [n for n in assembly.labels if not n.startswith(".Ltmp")])
    first, last = part
    end = assembly.labels.get(last or "", len(assembly.instructions or ()))
    if not (span := range(assembly.labels.get(first or "", 0), end)):
        ends = f"from {first or 'the start'} to {last or 'the end'}"
        raise SpecError(f"there is no instruction {ends}")
    return span


def _check_waits(cfg: ControlFlowGraph, is_kernel: bool, report: Report) -> None:
    """A kernel's run has seen which accesses to memory meet. Elsewhere, any may."""
    hazards, scoreboard = Hazards(cfg), Scoreboard(cfg, is_kernel, guesses=not is_kernel)
    unfinished, found = scoreboard.solve(), [*hazards.problems(), *scoreboard.problems()]
    # A spec can say that an assumption is false. An assembly file cannot, so it is left open.
    is_spec = any(instruction.origin.line for instruction in cfg.instructions)
    left_open = [problem for problem, is_assumed in found if is_assumed and not is_spec]
    report.stopped("hazards that rest on an assumption", left_open)
    report.stopped("hazards", _of_no_unit(cfg))
    where = "along every path" if is_kernel else "inside the block"
    missing = [problem for problem, is_assumed in found if is_spec or not is_assumed]
    report.step("hazards", f"{where}, no rule of specs/isa/ lacks its wait", missing)
    if needless := scoreboard.needless():
        places = ", ".join(dict.fromkeys(f"{loc.source.path.name}:{loc.line}" for loc in needless))
        count = plural(len(needless), "needless wait")
        report.counts.append(f"{count}, with nothing to wait for: {places}")
    if not (report.partial or is_kernel):
        report.afterwards = [*map(str, hazards.owed()), *unfinished]


def _of_no_unit(cfg: ControlFlowGraph) -> Iterator[Problem]:
    isa = cfg.isa
    strays = [op for op in cfg.ops.values() if isa.units and op.tags.isdisjoint(isa.units)]
    for op in {op.label: op for op in reversed(strays)}.values():
        message = f"the row of {op.label} has none of the tags {', '.join(isa.units)}"
        yield op.instruction.origin.problem(f"{message}. Give it one, or a 'like'")


def _too_old(assembly: Assembly, listing: Listing) -> Iterator[Problem]:
    """An instruction that has a row is no typo."""
    for mnemonic, version in assembly.too_old_for.items():
        if any(listing.isa.rows_for(mnemonic)):
            fix = "try a newer assembler; or, if none has it yet, give its row 'unreleased: true'"
            yield Problem(f"{version}, which may be older than {mnemonic}: {fix}")
            return
