"""A spec's contract as lines for its header, so that a weaker one shows in review."""

from collections.abc import Iterator
from functools import lru_cache

from gen.expand import Argument, Listing
from gen.lang import Expr, Scope, loop_items, show
from gen.model import Meaning, ValueDecl
from gen.model.reading import ZERO, exprs_in


def contract_lines(listing: Listing) -> list[str]:
    """What `computes` and each `pack` say that the code does."""
    packs = dict.fromkeys(f"{pack.into.label} holds a {pack.layout.name}" for pack in listing.packs)
    computes = listing.body.computes
    lines = [*(_computes(computes, listing.scope) if computes else ()), *packs]
    if inputs := [array.name for array in listing.arrays if array.decl.is_input]:
        lines.append(f"given that the caller sets {', '.join(inputs)}")
    return lines if computes or packs else ["no result", *lines]


def _computes(meaning: Meaning, scope: Scope) -> Iterator[str]:
    axes = [_axis(name, over, scope) for name, over in meaning.loops.items()]
    formulas, places, names = _fixed_text(meaning)
    yield formulas + (f", for {', '.join(axes)}" if axes else "")
    for value, place in zip(meaning.values.values(), places, strict=True):
        yield f"{value.name}: {value.type(scope) if value.type else 'as it is'}{place}"
    if known := [f"{n} = {show(scope[n])}" for n in names if isinstance(scope.get(n), int | str)]:
        yield f"where {', '.join(known)}"


def _axis(name: str, over: Expr, scope: Scope) -> str:
    if any(isinstance(scope.get(other), Argument) for other in over.names):
        return f"{name} < {over.source}"
    items = over.converted(scope, loop_items)
    is_count = isinstance(items, range) and (items.start, items.step) == (0, 1)
    return f"{name} < {len(items)}" if is_count else f"{name} in {show(items)}"


@lru_cache(maxsize=64)
def _fixed_text(meaning: Meaning) -> tuple[str, list[str], list[str]]:
    """The formulas, where each value lies, and the names in both: alike in every variant."""
    names = {name for formula in meaning.formulas for name in formula.expr.names}
    names.update(*(value.names | value.copy.names for value in meaning.values.values()))
    limits = exprs_in([(value.bounds, value.tolerance) for value in meaning.values.values()])
    names.update(*(expr.names for expr in limits))
    names -= {*meaning.loops, *meaning.values}
    return " ".join(meaning.text.split()), list(map(_place, meaning.values.values())), sorted(names)


def _place(value: ValueDecl) -> str:
    keys = {" at": value.at, ", slot": value.slot, ", lane": value.lane, ", copy": value.copy}
    keys[", from"] = value.start
    given = {word: expr.source for word, expr in keys.items() if expr and expr is not ZERO}
    place = "".join(f"{word} {' '.join(source.split())}" for word, source in given.items())
    return place + value.limits
