"""Decides which variants of a spec to check, and checks them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from gen.block import Block, Selection, Spec
from gen.checker.pipeline import check_file, check_listing
from gen.checker.report import Report
from gen.errors import Refused, SpecError
from gen.expand import bind, choose_pattern
from gen.listing import Listing
from gen.specs import make_listing
from gen.target import Target, shipped_targets


@dataclass(frozen=True)
class Job:
    spec: Spec
    selection: Selection
    case: str | None = None

    def listing(self) -> Listing:
        try:
            return make_listing(self.spec, self.selection)
        except SpecError as error:
            if self.case:
                loc = self.spec.cases[self.case][1]
                error.within(loc).noting(f"in case '{self.case}'", loc)
            raise

    def run(self) -> Report:
        report = check_listing(self.listing())
        report.case = self.case
        return report


def every_job(spec: Spec) -> Iterator[Job]:
    """Every case; then every pattern on every target, with the first parameters that suit it."""
    has_cases = bool(spec.data.get("cases"))
    if has_cases or not isinstance(spec, Block):
        yield from (Job(spec, selection, case) for case, (selection, _) in spec.cases.items())
    if not isinstance(spec, Block):
        return
    cases = [selection for selection, _ in spec.cases.values()]
    own = [spec.target, *(case.target for case in cases if case.target)]
    targets = {t.path: t for t in [*shipped_targets(spec.target.instruction_set), *own]}
    if not has_cases:
        make_listing(spec, Selection())  # a spec that refuses its own defaults is a mistake
    for pattern in spec.patterns:
        for target in targets.values():
            if job := _first_suitable(spec, pattern, target, cases):
                yield job


def _first_suitable(block: Block, pattern: str, target: Target, cases: list[Selection]) -> Job | None:
    for case in [Selection(), *cases]:
        selection = replace(case, target=target, pattern=pattern)
        try:
            bind(block, target, choose_pattern(block, target, selection, explain=False), selection)
        except SpecError as error:
            if isinstance(error, Refused) or case.params or case.bases:
                continue
            raise
        return Job(block, selection)
    return None


def check_foreign(spec: Spec, selection: Selection, path: Path) -> Report:
    """The contract is the spec's own, with a pattern's additions only if one is named."""
    if not isinstance(spec, Block):
        raise SpecError(f"--asm needs a block spec, and {spec.name} is a layout")
    target = spec.choose_target(selection.target)
    pattern = choose_pattern(spec, target, selection) if selection.pattern else None
    return check_file(bind(spec, target, pattern, selection), path)
