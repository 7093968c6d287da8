"""Refuses a contract that says less than it seems to, since code passes that too easily."""

from collections.abc import Iterator
from math import prod

import numpy as np

from gen.errors import Problem, SpecError
from gen.expand import Listing
from gen.lang import Scope, loop_items
from gen.model import Block, Meaning
from gen.verify.contract import Contract, Expected
from gen.verify.machine import State


class Tally:
    """What a contract's trials have shown so far: whether it asks enough, and the worst error."""

    def __init__(self) -> None:
        self.enough: dict[tuple[str, str], bool] = {}  # whether it refuses a lazy way to an output
        self.worst = 0.0, 0.0  # as a share of what is allowed, and as it is
        self.contract: Contract | None = None

    def add(self, contract: Contract, start: State, got: State, wanted: Expected) -> None:
        self.contract = contract
        for name in contract.outputs:
            place = contract.places[name]
            lazy = {f"does nothing to '{name}'": start.read(place)}
            if name in contract.tolerances:
                lazy |= {f"makes '{name}' {it}": np.full(1, it) for it in (0, np.nan)}
                for other in contract.inputs:
                    is_alike = contract.places[other].shape == place.shape
                    if is_alike and not _is_a_copy(contract, name, other):
                        lazy[f"leaves '{other}' as it is"] = start.read(contract.places[other])
                error = np.nan_to_num(abs(got.read(place) - wanted.exact[name]), posinf=0)
                share = np.nan_to_num(error / contract.allowed(name, wanted), posinf=0)
                at = share.argmax()
                self.worst = max(self.worst, (float(share.flat[at]), float(error.flat[at])))
            for how, values in lazy.items():
                if not self.enough.get((name, how)):
                    self.enough[name, how] = bool(contract.wrong(name, values, wanted).any())

    def problems(self) -> Iterator[Problem]:
        for (name, how), is_enough in self.enough.items():
            if self.contract and not is_enough:
                tolerance = self.contract.meaning.values[name].tolerance
                loc = tolerance.loc if tolerance else self.contract.outputs[name].loc
                fix = "; narrow its 'tolerance', or widen a 'range'" * bool(tolerance)
                yield Problem(f"this contract is empty: code that {how} keeps it{fix}", loc)

    @property
    def how(self) -> str:
        if not (self.contract and self.contract.tolerances):
            return "exactly"
        share, error = self.worst
        return f"within its tolerance (the worst error, {error:.2g}, is {share:.0%} of it)"


def _is_a_copy(contract: Contract, output: str, source: str) -> bool:
    """Such as a conversion, of which the input is the right answer."""
    formula = contract.outputs[output]
    return formula.expr.tree.op == "name" and formula.expr.names == {source}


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


def extents(meaning: Meaning, scope: Scope) -> dict[str, int]:
    """How many values each index has, however many points that makes."""
    return {name: len(over.converted(scope, loop_items)) for name, over in meaning.loops.items()}


def _shortfall(whole: Meaning, listing: Listing, removed: set[str]) -> str | None:
    if not (own := listing.body.computes):
        return "it has none"
    scope = listing.launch.scope if listing.memory else listing.scope
    points, all_points = (prod(extents(meaning, scope).values()) for meaning in (own, whole))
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
        if value.limits != mine.limits:
            return f"it changes the 'tolerance' or the 'range' of '{name}'"
    return None
