"""Which `let`, `with` and `for` give a step's expressions their names."""

from collections.abc import Iterator

from gen.errors import Loc
from gen.expand.listing import Listing
from gen.expand.snippets import inline
from gen.lang import Expr
from gen.model import Step
from gen.model.reading import exprs_in
from gen.model.step import For, Let, Set

Bound = dict[str, list[Loc]]


def bindings(listing: Listing) -> dict[Loc, list[Loc]]:
    """By the place of a step or of one of its expressions. The nearest come first."""
    found: dict[Loc, list[Loc]] = {}
    steps = listing.pattern.steps if listing.pattern and listing.lines else ()
    for loc, places in _within(inline(steps, listing.body, listing.target), {}):
        found.setdefault(loc, []).extend(places)
    return found


def _within(steps: tuple[Step, ...], outer: Bound) -> Iterator[tuple[Loc, list[Loc]]]:
    for step in steps:
        bound = dict(outer)
        if isinstance(step, For):
            bound[step.name] = [step.over.loc, *_places(step.over, outer)]
        for name, value in step.names.items() if isinstance(step, Let) else ():
            bound[name] = [value.loc, *_places(value, bound)]
        for expr in () if step.body else exprs_in(step):
            yield from ((loc, _places(expr, bound)) for loc in (step.loc, expr.loc))
        for to, value in step.entries if isinstance(step, Set) else ():
            yield value.loc, [to.loc, *_places(to, bound)]
        yield from _within(step.body, bound)


def _places(expr: Expr, bound: Bound) -> list[Loc]:
    return list(dict.fromkeys(loc for name in sorted(expr.names) for loc in bound.get(name, ())))
