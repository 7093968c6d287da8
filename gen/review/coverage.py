"""Finds the `asm` and `set` steps that no case reaches: no snapshot would show a change."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gen.errors import Loc, Problem
from gen.expand import Listing, marked
from gen.model import Asm, Block, Set, Spec, Step, Use, walk
from gen.model.load import load_packing
from gen.source import is_shipped


def unreached(
    specs: list[Spec], listings: Iterable[Listing], named: list[Path]
) -> Iterator[Problem]:
    """A warning for each such line: in the files that are `named`, and in a user's own parents."""
    steps = [step for spec in specs if isinstance(spec, Block) for step in _of_block(spec)]
    own, reached, of_targets = dict.fromkeys(_lines(steps)), set(), set[Step]()
    for listing in listings:
        reached |= {line.source.loc for line in listing.lines}
        reached |= {step.loc for line in listing.lines for step in marked(line.point, "set")}
        if isinstance(listing.spec, Block):
            # A snippet that no spec uses is the target's offer, and no case could reach it.
            used = {step.name for step in walk(_of_block(listing.spec)) if isinstance(step, Use)}
            of_targets.update(*(listing.target.snippets.get(name, ()) for name in used))
        else:  # a block needs only some of a packing, but a layout's cases can try it all
            of_targets.update(load_packing(listing.library, listing.target).steps)
    for loc in [*own, *sorted(_lines(of_targets), key=lambda loc: (loc.source.path, loc.line))]:
        is_named = any(map(loc.source.path.is_relative_to, named))
        if loc not in reached and (is_named or (loc in own and not is_shipped(loc.source.path))):
            message = "no case reaches this line, so a change to it would show in no snapshot"
            yield Problem(f"{message}; add one to 'cases'", loc)


def _lines(steps: Iterable[Step]) -> Iterator[Loc]:
    every = walk(steps)
    return (it.loc for it in every if isinstance(it, Set) or (isinstance(it, Asm) and it.first))


def _of_block(block: Block) -> Iterator[Step]:
    for snippet in block.body.snippets.values():
        yield from snippet
    for pattern in block.patterns.values():
        yield from pattern.steps
        for snippet in pattern.body.snippets.values() if "snippets" in pattern.overrides else ():
            yield from snippet
    for option in block.options:
        yield from option.steps
