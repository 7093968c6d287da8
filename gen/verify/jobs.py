"""Decides which variants of a spec to check."""

from collections.abc import Iterator
from dataclasses import dataclass

from gen.expand import Selection, every_target, expand, expand_case, expand_suitably
from gen.model import Block, Case, Spec
from gen.render import Renderer
from gen.source import Library
from gen.verify.pipeline import check_listing
from gen.verify.report import Report


@dataclass(frozen=True)
class Job:
    spec: Spec
    variant: Selection | Case

    def run(self, library: Library, render: Renderer) -> Report:
        if isinstance(self.variant, Selection):
            return check_listing(expand(library, self.spec, self.variant), render)
        report = check_listing(expand_case(library, self.spec, self.variant), render)
        report.case = self.variant.name
        return report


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
