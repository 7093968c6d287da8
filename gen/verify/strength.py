"""Refuses a contract that says less than it seems to, since code passes that too easily."""

from collections.abc import Iterator
from math import prod

from gen.errors import Problem, SpecError
from gen.expand import Grid, Listing
from gen.model import Block, Meaning
from gen.verify.contract import Contract, differ
from gen.verify.machine import State


def empty(contract: Contract, start: State, wanted: State) -> Iterator[Problem]:
    """An output that need not change."""
    for name, formula in contract.outputs.items():
        if not differ(*(state.read(contract.places[name]) for state in (start, wanted))).any():
            message = f"this contract is empty: code that does nothing to '{name}' keeps it"
            yield Problem(message, formula.loc)


def narrowed(listing: Listing) -> Iterator[Problem]:
    """A pattern may say where values lie, but its contract must ask as much as its spec's."""
    block, pattern = listing.spec, listing.pattern
    if isinstance(block, Block) and pattern and (loc := pattern.overrides.key_locs.get("computes")):
        try:
            whole = block.body.computes
            removed = block.body.arrays.keys() - listing.body.arrays.keys()
            fault = whole and _shortfall(whole, listing, removed)
        except SpecError:  # the spec leaves its contract for the patterns to finish
            return
        if fault:
            message = f"pattern '{pattern.name}' narrows the spec's contract: {fault}"
            yield Problem(f"{message}; let it change only where values lie", loc)


def _shortfall(whole: Meaning, listing: Listing, removed: set[str]) -> str | None:
    if not (own := listing.body.computes):
        return "it has none"
    scope = listing.launch.scope if listing.memory else listing.scope
    points, all_points = (prod(Grid(meaning.loops, scope).shape) for meaning in (own, whole))
    if points < all_points:
        return f"it covers {points:,} of the {all_points:,} points of 'for'"
    if any(value.names & removed for value in whole.values.values()):
        return None  # a pattern that does without an array has no use for its value: mx's scales
    steps = [[(f.output, f.accumulates, f.expr.tree) for f in m.formulas] for m in (own, whole)]
    if steps[0] != steps[1]:
        return f"it has '{own.text}' for '{whole.text}'"
    for name, value in whole.values.items():
        mine, places = own.values.get(name, value), {*own.loops, *listing.body.arrays}
        if lost := (value.names - mine.names) & places:
            return f"'{name}' no longer depends on {min(lost)}"
        for key, a, b in ("type", value.type, mine.type), ("from", value.start, mine.start):
            if (a or key == "from") and (a and a(scope)) != (b and b(scope)):
                return f"it changes the '{key}' of '{name}'"
    return None
