"""Decides which variants of a spec to check."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from gen.expand import Selection, every_target, makes_code
from gen.model import Block, Case, Layout, Spec
from gen.passes import expand, expand_case, expand_suitably
from gen.render import Renderer
from gen.source import Library
from gen.verify.foreign import check_foreign
from gen.verify.pipeline import Part, check_listing
from gen.verify.report import Report
from gen.verify.words import check_words


@dataclass(frozen=True)
class Job:
    spec: Spec
    variant: Selection | Case
    asm: Path | None = None  # hand-written code, to check in place of the spec's own
    part: Part | None = None

    def run(self, library: Library, render: Renderer, strict: bool = False) -> Report | None:
        """None for a case that is left out."""
        with library.own_warnings() as warnings:
            report = self._check(library, render)
        if report:
            report.warnings, report.strict = list(warnings.values()), strict
        return report

    def _check(self, library: Library, render: Renderer) -> Report | None:
        spec, variant = self.spec, self.variant
        if self.asm and isinstance(variant, Selection):
            return check_foreign(library, spec, variant, self.asm, self.part)
        report = None
        if makes_code(spec, variant):
            if isinstance(variant, Selection):
                report = check_listing(expand(library, spec, variant), render, self.part)
            elif listing := expand_case(library, spec, variant):
                report = check_listing(listing, render)
            else:
                return None
        if isinstance(spec, Layout):
            report = check_words(library, spec, variant, report)
        assert report
        return replace(report, case=variant.name if isinstance(variant, Case) else None)


def every_job(library: Library, spec: Spec) -> Iterator[Job]:
    """Every case; then every pattern on every target, with the first parameters that suit it."""
    if spec.lists_cases or not isinstance(spec, Block):
        yield from (Job(spec, case) for case in spec.cases.values())
    else:
        expand(library, spec, Selection())  # a spec that refuses its own defaults is a mistake
    if isinstance(spec, Block):
        for pattern in spec.patterns:
            for target in every_target(library, spec):
                if found := expand_suitably(library, spec, Selection(target, pattern)):
                    yield Job(spec, found[1].selection)
