"""The steps of a check, in order: assemble, find each instruction's row, run, look for hazards."""

from collections.abc import Iterator
from dataclasses import replace

from gen.analysis import (
    Assembly,
    Binder,
    Flow,
    Hazards,
    Origin,
    Origins,
    Queues,
    follow,
    unfinished,
)
from gen.analysis.written import read_listing
from gen.errors import Problem, SpecError, once_a_line, unknown
from gen.expand import Listing
from gen.model import WORD
from gen.render import Renderer
from gen.source import is_shipped
from gen.verify.assemblers import assemble
from gen.verify.block import check_block
from gen.verify.kernel import check_kernel, find_kernel
from gen.verify.machine import Program
from gen.verify.report import Report

Part = tuple[str | None, str | None]  # the labels where it starts and ends


def rendered(listing: Listing, render: Renderer) -> tuple[str, Origins]:
    text, first_line = render.with_position(listing)

    def origins(number: int) -> Origin:
        if listing.lines and 0 <= number - first_line <= len(listing.lines):
            # The line after the last is where an unfinished statement shows.
            return Origin.of(listing.lines[min(number - first_line, len(listing.lines) - 1)])
        return Origin(listing.spec.loc)

    return text, origins


def check_listing(listing: Listing, render: Renderer, part: Part | None = None) -> Report:
    text, origins = rendered(listing, render)
    assembly = assemble(text, listing.target, origins)
    if listing.target.assembler == "ptxas" and not (assembly.problems or listing.memory):
        written = read_listing(listing)
        assembly.instructions, assembly.labels = written.instructions, written.labels
        assembly.is_read_back = False
    return check_assembly(listing, assembly, part)


def check_assembly(listing: Listing, assembly: Assembly, part: Part | None = None) -> Report:
    """Of a `part`, only the waits can be checked."""
    pattern = listing.pattern.name if listing.pattern else None
    report = Report(listing.spec.name, listing.target.name, pattern, listing.params)
    report.cpu, report.is_own_target = listing.target.cpu, not is_shipped(listing.target.path)
    report.caveats += assembly.caveats
    report.step("assembled", assembly.summary, [*assembly.problems, *_too_old(assembly, listing)])
    if report.problems:
        return report
    if listing.memory and not part:
        report.params = report.params | listing.launch.numbers  # which enforces its rules
    if assembly.instructions is None or not _has_whole_words(listing):
        message = (
            f"results, registers and hazards: this code for {listing.target.name} is only assembled"
        )
        message += "; `tilegen run` tests it on a GPU" * (listing.target.assembler == "ptxas")
        report.partial.append(Problem(message, listing.spec.loc))
        return report

    binder, is_kernel = Binder(listing), bool(listing.memory) and not part
    within = _span(assembly, part) if part else range(len(assembly.instructions))
    name = find_kernel(listing, assembly) if is_kernel else ""
    flow = follow(
        binder,
        assembly.instructions,
        assembly.labels,
        assembly.labels.get(name, within.start),
        within,
    )
    promises = bool(listing.body.computes or listing.packs) and not part
    rowless = [flow.unknown[at] for at in sorted(flow.unknown)]
    if rowless and not assembly.is_read_back:  # few of its instructions have rows
        what = "results and registers"
        report.partial += [replace(p, message=f"{what}: {p.message}") for p in rowless]
        return report
    report.problems += once_a_line([*flow.problems, *(rowless if promises else ())])
    report.caveats += dict.fromkeys(op.row.caveat for op in flow.ops.values() if op.row.caveat)
    if not promises:
        reason = (
            "only the waits of this code were checked"
            if part
            else "the spec has no 'computes', so it promises none"
        )
        report.caveats.append(f"results: {reason}")
    if report.problems:
        return report

    stops = [
        replace(p, message=f"registers and hazards, from here on: {p.message}") for p in rowless
    ]
    if is_kernel:
        report.partial += once_a_line(stops)
        if not stops:
            check_kernel(Program(listing, flow), assembly.kernels[name], report)
    else:
        if not part:
            check_block(Program(listing, flow), report)
        report.partial += once_a_line(stops)
    _check_waits(binder, flow, is_kernel, report)
    return report


def _has_whole_words(listing: Listing) -> bool:
    """The emulator has no others. PTX's reader leaves them out, so there only promises count."""
    arrays, computes = listing.arrays, listing.body.computes
    if listing.target.assembler == "ptxas":
        named = {n for value in computes.values.values() for n in value.names} if computes else ()
        arrays = [array for array in arrays if array.name in named]
    return not any(array.file.bits % WORD for array in arrays)


def _span(assembly: Assembly, part: Part) -> range:
    for label in filter(None, part):
        if label not in assembly.labels:
            raise SpecError(
                unknown("label", label, (n for n in assembly.labels if not n.startswith(".Ltmp")))
            )
    first, last = part
    span = range(
        assembly.labels.get(first or "", 0),
        assembly.labels.get(last or "", len(assembly.instructions or ())),
    )
    if not span and any(part):
        raise SpecError(
            f"there is no instruction from {first or 'the start'} to {last or 'the end'}"
        )
    return span


def _check_waits(binder: Binder, flow: Flow, is_kernel: bool, report: Report) -> None:
    """A kernel's run has seen which accesses to memory meet. Elsewhere, any may."""
    hazards, queues = (
        Hazards(flow, binder.isa),
        Queues(flow, binder.isa, is_kernel, not is_kernel),
    )
    in_flight = queues.solve()
    found = [*hazards.problems(), *queues.problems()]
    report.partial += once_a_line(_of_no_unit(binder, flow))
    binder.listing.library.warn(*once_a_line(p for p in found if p.severity == "warning"))
    where = "along every path" if is_kernel else "inside the block"
    missing = [problem for problem in found if problem.severity == "error"]
    report.step("hazards", f"{where}, no rule of specs/isa/ lacks its wait", missing)
    if not (report.partial or is_kernel):
        report.afterwards = [*map(str, hazards.owed()), *unfinished(in_flight)]


def _of_no_unit(binder: Binder, flow: Flow) -> Iterator[Problem]:
    units = binder.isa.units
    for op in {op.label: op for op in reversed(flow.ops.values())}.values():
        if units and op.tags.isdisjoint(units):
            message = f"hazards of {op.label}: its row has none of the tags {', '.join(units)}"
            yield op.instruction.origin.problem(
                f"{message}. Give it one, or make it 'like' a row that has"
            )


def _too_old(assembly: Assembly, listing: Listing) -> Iterator[Problem]:
    """An instruction that has a row is no typo."""
    for mnemonic, version in assembly.too_old_for.items():
        if any(listing.isa.rows_for(mnemonic)):
            yield Problem(f"{version}, which may be older than {mnemonic}: try a newer assembler")
            return
