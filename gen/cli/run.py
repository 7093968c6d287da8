"""`tilegen run`"""

from argparse import Namespace
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from gen.chooser import Chooser
from gen.cli.check import print_report
from gen.cli.output import refuse_to_replace, write
from gen.cli.sweep import Sweep, read_shapes, read_sweep
from gen.cli.terminal import progress, say, tell
from gen.cli.tune import refuse_untunable, tuned_spec
from gen.errors import Refused, SpecError, plural
from gen.expand import Selection
from gen.gpu import Gpu, RunReport, run_on
from gen.lang import assignments, show
from gen.model import Spec, load_spec
from gen.render import escapes
from gen.source import Library

FIGURES = ("verdict", "microseconds", "fastest", "slowest", "tera_ops", "device", "reason")


def run(args: Namespace, library: Library) -> int:
    """Launch each variant, and rank them if there are several."""
    spec, sweep = load_spec(library, args.spec), read_sweep(args, library)
    shapes, tuned = read_shapes(args.shape, sweep), Path(args.output or f"{spec.name}_tuned.yaml")
    if (args.tune and args.asm) or (args.output and not args.tune):
        raise SpecError("-o is for the spec that --tune writes, and --tune takes no --asm")
    if tuned.suffix not in (".yaml", ".yml"):
        raise SpecError(f"--tune writes a spec, so -o takes a name that ends in .yaml, not {tuned}")
    for path in filter(None, [args.csv, args.tune and tuned]):
        refuse_to_replace(Path(path), library)
    ran, left_out = _run_all(args, library, spec, sweep, shapes)
    ran.sort(key=lambda pair: (not pair[1].ok, -pair[1].rate, pair[1].time))
    if sweep.size * len(shapes) == 1:
        print_report(ran[0][1], set())
    else:
        _print_ranking([(it.selection, report) for it, report in ran], sweep, [*shapes[0]])
    if args.csv:
        rows = [_given(it.selection) | _figures(report) for it, report in ran] + left_out
        refuse_to_replace(Path(args.csv), library)
        write(Path(args.csv), escapes.csv_table([{"spec": spec.name} | row for row in rows]))
    if args.tune and (passed := [(it.first, report) for it, report in ran if report.ok]):
        refuse_to_replace(tuned, library)
        write(tuned, tuned_spec(passed, sweep, tuned))
        say(f"wrote {tuned}")
    return 0 if all(report.ok for _, report in ran) else 1


def _run_all(
    args: Namespace, library: Library, spec: Spec, sweep: Sweep, shapes: list[dict[str, Any]]
) -> tuple[list[tuple[Chooser, RunReport]], list[dict[str, Any]]]:
    """Those that ran; and a row for each that is refused."""
    gpu, count, asm = cache(Gpu), sweep.size * len(shapes), args.asm and Path(args.asm)
    ran: list[tuple[Chooser, RunReport]] = []
    left_out: list[dict[str, Any]] = []
    for number in progress(range(count), count, "ran"):
        selection, _ = sweep.variant(number % sweep.size)
        selection = replace(selection, params={**shapes[number // sweep.size], **selection.params})
        try:
            chooser = Chooser(library, spec, selection, follows=not (asm or args.tune))
            if args.tune:
                refuse_untunable(chooser.first, sweep, shapes[0])
            ran.append((chooser, run_on(gpu, chooser, asm, args.rounds, is_cold=args.tune)))
        except Refused as refusal:
            if count == 1:
                raise
            choices = _choices(selection, sweep, [*shapes[0]])
            say(f"skipped {assignments(choices)}: {refusal.reason}")
            left_out.append(_given(selection) | {"verdict": "refused", "reason": refusal.reason})
        if ran and not gpu().is_usable and (rest := count - number - 1):
            say(f"after that fault the GPU takes no more, so {plural(rest, 'variant')} did not run")
            break
    if not ran:
        raise SpecError("every variant was refused")
    return ran, left_out


def _given(selection: Selection) -> dict[str, Any]:
    given = {"target": selection.target and selection.target.name, "pattern": selection.pattern}
    return given | {k: v if type(v) is int else show(v) for k, v in selection.params.items()}


def _choices(selection: Selection, sweep: Sweep, numbers: list[str]) -> dict[str, Any]:
    """What tells this variant from the others."""
    names = ["target"] * (len(sweep.targets) > 1) + ["pattern"] * (len(sweep.patterns) > 1)
    return {name: _given(selection)[name] for name in names + numbers + sweep.swept}


def _figures(report: RunReport) -> dict[str, Any]:
    row: dict[str, Any] = {"target": report.target, "pattern": report.pattern}
    row |= dict.fromkeys(FIGURES, "") | {"verdict": report.verdict, "device": report.device}
    if reasons := report.problems or report.partial:
        return row | {"reason": reasons[0].message}
    times = report.time, min(report.seconds), max(report.seconds)
    row |= {name: round(t * 1e6, 2) for name, t in zip(FIGURES[1:4], times, strict=True)}
    return row | {"tera_ops": float(f"{report.rate / 1e12:.4g}") if report.operations else ""}


def _print_ranking(ran: list[tuple[Selection, RunReport]], sweep: Sweep, shaped: list[str]) -> None:
    rows = [["", *_choices(ran[0][0], sweep, shaped), "Top/s", "µs", "Spread"]]
    for rank, (selection, report) in enumerate((pair for pair in ran if pair[1].ok), 1):
        row = _figures(report)
        figures = [row["tera_ops"], row["microseconds"], f"{row['fastest']} to {row['slowest']}"]
        rows.append(list(map(str, [rank, *_choices(selection, sweep, shaped).values(), *figures])))
    if len(rows) > 1:
        tell(escapes.columns(rows, indent=""))
    seen = set[object]()
    for _, report in ran:
        if not report.ok:
            print_report(report, seen)
    passed, first = len(rows) - 1, ran[0][1]
    counts = f"{passed:,} passed, {len(ran) - passed:,} failed"
    tell(f"{plural(len(ran), 'run')} on {first.device}: {counts}")
    for text in first.caveats:
        tell(f"not checked: {text}")
