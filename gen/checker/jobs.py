"""Decides which variants of a spec to check."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gen.block import Block, Selection, Spec
from gen.checker.foreign import check_file
from gen.checker.pipeline import check_listing
from gen.checker.report import Report
from gen.errors import SpecError
from gen.expand import bind, choose_pattern
from gen.specs import case_listing, make_listing, suitable_listing


@dataclass(frozen=True)
class Job:
    spec: Spec
    selection: Selection
    case: str | None = None

    def run(self) -> Report:
        listing = (
            case_listing(self.spec, self.case)
            if self.case
            else make_listing(self.spec, self.selection)
        )
        report = check_listing(listing)
        report.case = self.case
        return report

    def attempt(self) -> Report | SpecError:
        try:
            return self.run()
        except SpecError as error:
            return error


def every_job(spec: Spec) -> Iterator[Job]:
    """Every case; then every pattern on every target, with the first parameters that suit it."""
    if spec.data.get("cases") or not isinstance(spec, Block):
        yield from (Job(spec, selection, case) for case, (selection, _) in spec.cases.items())
    else:
        make_listing(spec, Selection())  # a spec that refuses its own defaults is a mistake
    if isinstance(spec, Block):
        for pattern in spec.patterns:
            for target in spec.targets:
                if found := suitable_listing(spec, Selection(target, pattern)):
                    case = spec.cases[found[0]][0] if found[0] else Selection()
                    yield Job(spec, Selection(target, pattern, case.params, case.bases))


def check_foreign(spec: Spec, selection: Selection, path: Path) -> Report:
    """The contract is the spec's own, with a pattern's additions only if one is named."""
    if not isinstance(spec, Block):
        raise SpecError(f"--asm needs a block spec, and {spec.name} is a layout")
    target = spec.choose_target(selection.target)
    pattern = choose_pattern(spec, target, selection) if selection.pattern else None
    return check_file(bind(spec, target, pattern, selection), path)
