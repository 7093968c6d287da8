"""Decides which variants of a spec to check."""

import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gen.chooser import Chooser
from gen.errors import Problem, Refused, SpecError, require_known
from gen.expand import Listing, Selection, every_target, makes_code
from gen.expand.launch import choose_launch, launch_scope
from gen.model import Block, Case, Choice, Layout, Spec
from gen.model.reading import exprs_in, facts_read
from gen.passes import expand, expand_case, expand_suitably
from gen.record import Record
from gen.render import Renderer
from gen.render.contract import contract_lines
from gen.source import Library, is_shipped
from gen.verify.foreign import check_foreign
from gen.verify.pipeline import Part, Probe, check_listing
from gen.verify.report import Report
from gen.verify.words import check_words

SMALL_SIZES, SIZES_TRIED = (2, 4, 8, 16, 32, 64, 128, 256), 200  # for the variant of a rule


class Job(Record):
    """One check: of a variant or a case, or of a file against it."""

    spec: Spec
    variant: Selection | Case
    asm: Path | None = None  # hand-written code, to check in place of the spec's own
    part: Part | None = None
    stands_for: tuple[str, ...] = ()
    probe: Probe = Probe()

    def run(self, library: Library, render: Renderer) -> Report | None:
        """None for a case that is left out."""
        with library.own_warnings() as warnings:
            report = self._check(library, render)
        if report:
            report.warnings, report.stands_for = list(warnings.values()), list(self.stands_for)
        return report

    def _check(self, library: Library, render: Renderer) -> Report | None:
        spec, variant = self.spec, self.variant
        if self.asm and isinstance(variant, Selection):
            return check_foreign(library, spec, variant, self.asm, self.part, self.probe)
        report = None
        if makes_code(spec, variant):
            if isinstance(variant, Selection):
                chosen = expand(library, spec, variant)
                report = check_listing(chosen, render, self.part, self.probe)
            elif listing := expand_case(library, spec, variant):
                report = check_listing(listing, render)
            else:
                return None
        if isinstance(spec, Layout):
            report = check_words(library, spec, variant, report)
        assert report
        return replace(report, case=variant.name if isinstance(variant, Case) else None)


def every_job(library: Library, spec: Spec) -> Iterator[Job]:
    """The checks of a spec: each case, each pattern on each target that it suits, and its rules.

    The shipped rules would take minutes, and have tests of their own.
    """
    if spec.lists_cases or not isinstance(spec, Block):
        yield from (Job(spec, case) for case in spec.cases.values())
    else:
        expand(library, spec, Selection())  # a spec that refuses its own defaults is a mistake
    if isinstance(spec, Block):
        for pattern in spec.patterns:
            alike: dict[object, list[Listing]] = {}
            for target in every_target(library, spec):
                if found := expand_suitably(library, spec, Selection(target, pattern)):
                    alike.setdefault(_all_that_counts(found[1]), []).append(found[1])
            for first, *others in alike.values():
                yield Job(spec, first.selection, stands_for=tuple(o.target.name for o in others))
        if rules := [rule for rule in spec.choose if not is_shipped(rule.loc.source.path)]:
            yield from _chosen(library, spec, rules)


def _chosen(library: Library, block: Block, rules: list[Choice]) -> Iterator[Job]:
    """The variant of each rule, once."""
    chooser, seen = Chooser(library, block, Selection()), set[Listing]()
    assert chooser.first.memory
    scope = launch_scope(chooser.first.memory, {}, is_check=True)
    for rule in rules:
        for name in sorted(rule.when.names):
            require_known("name", name, [n for n in scope if n[0] != "_"], rule.when.loc.find(name))
        rule.when.holds(scope)  # for its mistakes
        if not (listing := chooser.variant(rule)):
            message = "with its other parameters at their defaults, the spec refuses this rule"
            library.warn(Problem(message, rule.loc))
        elif listing is not chooser.plain and listing not in seen:
            seen.add(listing)
            params = listing.selection.params
            if (sizes := _sizes_for(listing, rule)) is not None:
                yield Job(block, replace(listing.selection, params={**params, **sizes}))
            elif not any(params.items() <= it.params.items() for it in block.cases.values()):
                message = "check finds no sizes that this rule's variant takes"
                raise SpecError(f"{message}; add a case with its parameters and sizes", rule.loc)


def _sizes_for(listing: Listing, rule: Choice) -> dict[str, int] | None:
    """The usual ones. If it refuses those, the largest that it takes, with the fewest changed."""
    memory, chance = listing.memory, random.Random(0)
    assert memory

    def takes(sizes: dict[str, int]) -> bool:
        with suppress(SpecError if sizes else Refused):
            return bool(choose_launch(memory, sizes, is_check=True))
        return False

    values = {*SMALL_SIZES, *(it.value for it in rule.when.nodes if type(it.value) is int)}
    near = sorted({value + step for value in values for step in (-1, 0, 1) if value + step > 0})
    names = [n for n in memory.kernel.numbers if type(memory.kernel.args[n].default) is int]
    for count in range(len(names) + 1):
        chosen = (chance.sample(names, count) for _ in range(SIZES_TRIED if count else 1))
        trials = [{name: chance.choice(near) for name in some} for some in chosen]
        if taken := list(filter(takes, trials)):
            return max(taken, key=lambda sizes: sum(sizes.values()))
    return None


def _all_that_counts(listing: Listing) -> object:
    """Shipped chips that agree in this are checked once. A test holds their assemblers alike."""
    target, isa = listing.target, listing.isa
    if not is_shipped(target.path) or target.assembler != "llvm-mc":
        return target
    mnemonics = {line.head.mnemonic for line in listing.lines}
    rows = {row for mnemonic in mnemonics for row, _ in isa.rows_for(mnemonic)}
    rules = exprs_in(*rows, isa.hazards, isa.queues, listing.body.computes, listing.body.lets)
    asked = set(target.facts if listing.memory else facts_read(rules)) - {"name", "cpu"}
    facts = {name: target.facts.get(name) for name in sorted(asked)}
    return target.essence, repr(facts), listing.code, *contract_lines(listing)
