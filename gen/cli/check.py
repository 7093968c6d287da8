"""`tilegen check`"""

import json
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from gen.cli.sweep import Sweep, read_sweep
from gen.cli.terminal import progress, say, tell
from gen.cli.workers import in_order
from gen.errors import Refused, SpecError, assignments, plural
from gen.lang import show
from gen.model import Block, Spec, load_specs
from gen.render import Renderer
from gen.source import Library
from gen.verify.assemblers.tools import OptionalToolMissing
from gen.verify.foreign import check_foreign
from gen.verify.jobs import Job, every_job
from gen.verify.report import Report

JOBS_A_BATCH = 3


def run(args: Namespace, library: Library) -> int:
    specs = load_specs(library, args.specs)
    sweep = read_sweep(args, library)
    unchecked: list[str] = []
    if args.asm:
        if len(specs) * sweep.size > 1:
            raise SpecError("--asm takes one spec and one variant of it")
        reports = [check_foreign(library, specs[0], sweep.variant(0)[0], Path(args.asm))]
    else:
        reports = list(_reports(library, specs, sweep, unchecked))
    if not reports:
        raise SpecError("every variant was refused")
    if not sweep.selects and not args.asm:
        unchecked += _unreached_patterns(specs, reports)
    passed = all(report.ok for report in reports)
    if args.json:
        checks = [report.as_json() for report in reports]
        print(json.dumps({"ok": passed, "checks": checks, "not_checked": unchecked}, indent=2))
    elif len(reports) == 1 and not unchecked:
        _print_one(reports[0], set())
    else:
        _print_many(reports, unchecked)
    return 0 if passed else 1


def _reports(
    library: Library, specs: list[Spec], sweep: Sweep, unchecked: list[str]
) -> Iterator[Report]:
    if sweep.selects:
        jobs = [Job(spec, sweep.variant(n)[0]) for spec in specs for n in range(sweep.size)]
    else:
        jobs = [job for spec in specs for job in every_job(library, spec)]
    render = Renderer(library)

    def attempt(number: int) -> Report | SpecError:
        try:
            return jobs[number].run(library, render)
        except SpecError as error:
            return error

    results = in_order(attempt, len(jobs), JOBS_A_BATCH, library)
    for job, result in zip(jobs, progress(results, len(jobs), "checked"), strict=True):
        if isinstance(result, Report):
            yield result
        elif isinstance(result, Refused) and sweep.size > 1:
            say(f"skipped a variant of {job.spec.name}: {result.reason}")
        elif isinstance(result, OptionalToolMissing) and len(specs) > 1:
            unchecked.append(f"{job.spec.name}: {result.reason}")
        else:
            raise result


def _unreached_patterns(specs: list[Spec], reports: list[Report]) -> Iterator[str]:
    reached = {(report.spec, report.pattern) for report in reports}
    for spec in specs:
        for name in spec.patterns if isinstance(spec, Block) else ():
            if (spec.name, name) not in reached and spec.name in dict(reached):
                yield f"pattern '{name}' of {spec.name}: it suits neither the defaults nor a case"


def _print_one(report: Report, seen: set[object]) -> None:
    """A spec line that fails alike on ten targets is shown once."""
    tell(f"{'ok' if report.ok else 'FAILED'} {report.title}")
    fresh = [p for p in report.problems if (p.loc or p.message) not in seen]
    seen.update(p.loc or p.message for p in fresh)
    if fresh and report.params:
        tell(f"  {assignments({name: show(value) for name, value in report.params.items()})}")
    for line in report.details() if report.ok else ():
        tell(f"  {line}")
    for problem in fresh:
        tell(problem)


def _print_many(reports: list[Report], unchecked: list[str]) -> None:
    seen: set[object] = set()
    groups: dict[tuple[str, str | None, str], list[Report]] = {}
    for report in reports:
        if report.ok:
            alike = report.spec, report.pattern, ", ".join(report.checked)
            groups.setdefault(alike, []).append(report)
    for (spec, pattern, steps), group in groups.items():
        targets = " ".join(dict.fromkeys(report.target for report in group))
        tell(f"ok {spec}{f' {pattern}' if pattern else ''} ({steps}): {targets}")
    for text in dict.fromkeys([*(t for r in reports if r.ok for t in r.not_checked), *unchecked]):
        tell(f"not checked: {text}")
    failed = [report for report in reports if not report.ok]
    for report in failed:
        _print_one(report, seen)
    passed = len(reports) - len(failed)
    tell(f"{plural(len(reports), 'check')}: {passed:,} passed, {len(failed):,} failed")
