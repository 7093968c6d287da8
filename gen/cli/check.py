"""`tilegen check`"""

import json
import re
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gen.cli.folders import Found, find_specs
from gen.cli.sweep import Sweep, read_sweep
from gen.cli.terminal import progress, say, tell
from gen.cli.workers import in_order
from gen.errors import Problem, Refused, SpecError, plural
from gen.lang import assignments
from gen.model import Block, Spec, Target
from gen.model.load import load_whole, no_spec
from gen.render import Renderer
from gen.source import Library
from gen.verify.assemblers.tools import OptionalToolMissing
from gen.verify.jobs import Job, every_job
from gen.verify.pipeline import Probe
from gen.verify.report import VERDICTS, Report, problem_json
from gen.verify.tracing import Trace

JOBS_A_BATCH = 3


@dataclass
class Results:
    """All that the checks of one command gave."""

    reports: list[Report] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # code that no check has looked at
    skipped: list[str] = field(default_factory=list)
    errors: dict[str, Problem] = field(default_factory=dict)  # bad input, or a missing tool

    @property
    def verdict(self) -> str:
        verdicts = [report.verdict for report in self.reports]
        return max([*verdicts, "partial" if self.unchecked else "ok"], key=VERDICTS.index)


def run(args: Namespace, library: Library) -> int:
    """Check each spec: the variants that are selected, or else every case and pattern."""
    if not (args.specs or (args.asm and args.targets)):
        raise SpecError("name a spec or a folder; or give --asm and -t, to check a file's waits")
    found = find_specs(library, args.specs) if args.specs else Found([no_spec(Path(args.asm))])
    load_whole(library.scout, found.take_parts())
    sweep = read_sweep(args, library)
    part = (args.first, args.last) if args.first or args.last or not args.specs else None
    probe = Probe(_trace(args))
    if (args.asm or part or probe.trace) and len(found.specs) * sweep.size > 1:
        what = "--asm" if args.asm else "a part" if part else "--trace"
        raise SpecError(f"{what} takes one spec and one variant of it")
    if is_selection := bool(sweep.selects or args.asm or part or probe.trace):
        asm, variants = args.asm and Path(args.asm), map(sweep.variant, range(sweep.size))
        selections = [selection for selection, _ in variants]
        jobs = [Job(spec, it, asm, part, probe=probe) for spec in found.specs for it in selections]
    else:
        jobs = [job for spec in found.specs for job in every_job(library, spec)]
    results = _run_all(jobs, library, found, sweep)
    for report in results.reports:
        report.strict, report.allow_partial = args.strict, args.allow_partial
    if not (is_selection or results.errors):
        results.unchecked += _unreached_patterns(found.specs, results.reports)
    passed = results.verdict == "ok" or (results.verdict == "partial" and args.allow_partial)
    found.name_the_rest(library)
    if args.json and results.reports and not results.errors:
        _print_json(results, library, passed and not (args.strict and library.warnings))
    elif results.reports and not args.json:
        _print_text(results, len(jobs), is_selection)
    if results.errors or not results.reports:
        raise SpecError(results.errors.values() or "every variant was refused")
    if results.verdict == "partial" and not passed:
        say("a partial check is no pass; --allow-partial accepts it")
    return 0 if passed else 1


def _trace(args: Namespace) -> Trace | None:
    if not (lane := re.fullmatch(r"(?:(\d{1,9})[:,])?(\d{1,9})", args.lane or "0")):
        raise SpecError("--lane takes THREAD or WORKGROUP:THREAD, as in 2:65")
    names = [name for text in args.trace for name in re.findall(r"(?:[^,\[]|\[[^]]*\]?)+", text)]
    if args.lane and not names:
        raise SpecError("--lane goes with --trace")
    return Trace(list(map(str.strip, names)), int(lane[2]), int(lane[1] or 0)) if names else None


def _run_all(jobs: list[Job], library: Library, found: Found, sweep: Sweep) -> Results:
    """An error in one job does not hide what the others find."""
    render, results = Renderer(library), Results()

    def attempt(number: int) -> Report | SpecError | None:
        try:
            return jobs[number].run(library, render)
        except SpecError as error:
            return error

    with in_order(attempt, len(jobs), JOBS_A_BATCH, library) as answers:
        for job, answer in zip(jobs, progress(answers, len(jobs), "checked"), strict=True):
            if isinstance(answer, Report):
                results.reports.append(answer)
            elif isinstance(answer, Refused) and sweep.may_skip(job.spec in found.in_folders):
                what = f"a variant of {job.spec.name}" if sweep.size > 1 else job.spec.name
                if len(sweep.targets) > 1 and isinstance(chip := job.variant.target, Target):
                    what += f" on {chip.name}"
                results.skipped.append(f"{what}: {answer.reason}")
                say(f"skipped {results.skipped[-1]}")
            elif isinstance(answer, OptionalToolMissing) and len(found.specs) > 1:
                results.unchecked.append(f"{job.spec.name}: {answer.reason}")
            elif answer:
                results.errors |= {str(problem): problem for problem in answer.problems}
    return results


def _unreached_patterns(specs: list[Spec], reports: list[Report]) -> Iterator[str]:
    reached = {(report.spec, report.pattern) for report in reports}
    for spec in specs:
        for name in spec.patterns if isinstance(spec, Block) else ():
            if (spec.name, name) not in reached and spec.name in dict(reached):
                yield f"pattern '{name}' of {spec.name}: it suits neither the defaults nor a case"


def _print_json(results: Results, library: Library, passed: bool) -> None:
    whole = {
        "ok": passed,
        "verdict": results.verdict,
        "checks": [report.as_json() for report in results.reports],
        "not_checked": results.unchecked,
        "skipped": results.skipped,
        "warnings": list(map(problem_json, library.warnings.values())),
    }
    print(json.dumps(whole, indent=2))


def _print_text(results: Results, jobs: int, is_selection: bool) -> None:
    reports, seen = results.reports, set[object]()
    if jobs == 1 and not results.unchecked:
        print_report(reports[0], seen)
        return
    sound = [report for report in reports if report.verdict != "FAILED"]
    groups: dict[str, list[Report]] = {}
    for report in sound:
        title = " ".join(filter(None, (report.verdict, report.spec, report.pattern)))
        title += f", where {report.sample}" * bool(report.sample)
        groups.setdefault(f"{title} ({', '.join(report.checked)})", []).append(report)
    for title, group in groups.items():
        own = dict.fromkeys(report.chips for report in group if report.target)
        targets = " ".join(c for c in own if not any(other.startswith(f"{c}=") for other in own))
        tell(f"{title}: {targets}" if targets else title)
        for reason in dict.fromkeys(text for report in group for text in report.reasons()):
            tell(f"  {reason}")
        for report in group if is_selection else ():
            for text in (text for text in report.counts if re.search(r"\d LDS bank", text)):
                tell(f"  {report.target}, {assignments(report.params)}: {text}")
    for text in dict.fromkeys([*(t for r in sound for t in r.caveats), *results.unchecked]):
        tell(f"not checked: {text}")
    for report in reports:
        if report.verdict == "FAILED":
            print_report(report, seen)
    passed, partial, failed = ([r.verdict for r in reports].count(word) for word in VERDICTS)
    counts = [f"{passed:,} passed", *[f"{partial:,} partial"] * bool(partial), f"{failed:,} failed"]
    tell(f"{plural(len(reports), 'check')}: {', '.join(counts)}")
    if results.unchecked:
        tell(f"partial: {plural(len(set(results.unchecked)), 'item')} above had no check at all")


def print_report(report: Report, seen: set[object]) -> None:
    """Print one report. A failure that an earlier one has shown in full takes one line."""
    for line in report.trace:
        tell(line)
    tell(f"{report.verdict} {report.title}" + f", where {report.sample}" * bool(report.sample))
    settings = ({"cpu": report.cpu} if report.is_own_target else {}) | report.params
    if report.problems and settings:
        tell(f"  {assignments(settings)}")
    for line in [] if report.problems else report.details():
        tell(f"  {line}")
    for problem in report.problems:
        key = problem.loc, problem.message
        tell(f"  as above: {problem.loc or 'error'}: {problem.message}" if key in seen else problem)
        seen.add(key)
