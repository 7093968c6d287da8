"""`tilegen run`"""

from argparse import Namespace
from functools import cache
from pathlib import Path
from typing import Any

from gen.cli.check import print_report
from gen.cli.output import refuse_to_replace, write
from gen.cli.sweep import Sweep, read_sweep
from gen.cli.terminal import progress, say, tell
from gen.errors import Refused, SpecError, plural
from gen.expand import Selection
from gen.gpu import Gpu, RunReport, run_on
from gen.lang import assignments, show
from gen.model import load_spec
from gen.passes import expand
from gen.render import escapes
from gen.source import Library

FIGURES = ("verdict", "microseconds", "fastest", "slowest", "tera_ops", "device", "reason")


def run(args: Namespace, library: Library) -> int:
    """Launch each variant, and rank them if there are several."""
    spec, sweep, gpu = load_spec(library, args.spec), read_sweep(args, library), cache(Gpu)
    if args.csv:
        refuse_to_replace(Path(args.csv), library)
    ran: list[tuple[Selection, RunReport]] = []
    left_out: list[dict[str, Any]] = []
    for number in progress(range(sweep.size), sweep.size, "ran"):
        selection, _ = sweep.variant(number)
        try:
            listing = expand(library, spec, selection)
            ran.append((selection, run_on(gpu, listing, args.asm and Path(args.asm), args.rounds)))
        except Refused as refusal:
            if sweep.size == 1:
                raise
            say(f"skipped {assignments(_choices(selection, sweep))}: {refusal.reason}")
            left_out.append(_given(selection) | {"verdict": "refused", "reason": refusal.reason})
        if ran and not gpu().is_usable and (rest := sweep.size - number - 1):
            say(f"after that fault the GPU takes no more, so {plural(rest, 'variant')} did not run")
            break
    if not ran:
        raise SpecError("every variant was refused")
    ran.sort(key=lambda pair: (not pair[1].ok, -pair[1].rate, pair[1].time))
    if sweep.size == 1:
        print_report(ran[0][1], set())
    else:
        _print_ranking(ran, sweep)
    if args.csv:
        rows = [_given(selection) | _figures(report) for selection, report in ran] + left_out
        refuse_to_replace(Path(args.csv), library)
        write(Path(args.csv), escapes.csv_table([{"spec": spec.name} | row for row in rows]))
    return 0 if all(report.ok for _, report in ran) else 1


def _given(selection: Selection) -> dict[str, Any]:
    given = {"target": selection.target and selection.target.name, "pattern": selection.pattern}
    return given | {k: v if type(v) is int else show(v) for k, v in selection.params.items()}


def _choices(selection: Selection, sweep: Sweep) -> dict[str, Any]:
    """What tells this variant from the others."""
    names = ["target"] * (len(sweep.targets) > 1) + ["pattern"] * (len(sweep.patterns) > 1)
    return {name: _given(selection)[name] for name in names + sweep.swept}


def _figures(report: RunReport) -> dict[str, Any]:
    row: dict[str, Any] = {"target": report.target, "pattern": report.pattern}
    row |= dict.fromkeys(FIGURES, "") | {"verdict": report.verdict, "device": report.device}
    if reasons := report.problems or report.partial:
        return row | {"reason": reasons[0].message}
    times = report.time, min(report.seconds), max(report.seconds)
    row |= {name: round(t * 1e6, 2) for name, t in zip(FIGURES[1:4], times, strict=True)}
    return row | {"tera_ops": float(f"{report.rate / 1e12:.4g}") if report.operations else ""}


def _print_ranking(ran: list[tuple[Selection, RunReport]], sweep: Sweep) -> None:
    rows = [["", *_choices(ran[0][0], sweep), "Top/s", "µs", "Spread"]]
    for rank, (selection, report) in enumerate((pair for pair in ran if pair[1].ok), 1):
        row = _figures(report)
        figures = [row["tera_ops"], row["microseconds"], f"{row['fastest']} to {row['slowest']}"]
        rows.append(list(map(str, [rank, *_choices(selection, sweep).values(), *figures])))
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
