"""Warns of a promise that says less than it seems to, since code passes that too easily."""

from collections.abc import Iterator
from math import prod

import numpy as np

from gen.errors import Problem, SpecError, plural
from gen.expand import Grid, Listing
from gen.model import Block, Meaning
from gen.verify.block.contract import BlockContract
from gen.verify.machine import State, numbers, words_per_register


def gaps(contract: BlockContract, start: State, wanted: State) -> Iterator[Problem]:
    """An output that need not change; and the elements of an output that nothing speaks of."""
    covered = State({file: np.zeros_like(words[..., :1]) for file, words in start.words.items()})
    for name, formula in contract.outputs.items():
        place = contract.places[name]
        if np.array_equal(start.read(place), wanted.read(place), equal_nan=True):
            message = f"this promise is empty: code that does nothing to '{name}' keeps it"
            yield Problem(message, formula.loc)
        ones = np.full((1, 1), numbers.mask(place.format))
        for part in place.parts:
            covered.write_bits(part, ones)
    for name in contract.outputs:
        array = contract.arrays[name]
        file, scale = array.file.name, words_per_register(array.target, array.file.name)
        bits = np.bitwise_count(covered.words[file]).sum(axis=(1, 2))
        registers = [start + n for start in array.starts for n in range(array.run_length)]
        counts = {n: bits[n * scale : (n + 1) * scale].sum() for n in registers}
        most = max(counts.values())
        if left_out := [number for number, count in counts.items() if count < most]:
            first = left_out[0]
            what = f"{'part of ' * bool(counts[first])}{array.label_at(first)} ({file}{first})"
            more = f", nor of {plural(len(left_out) - 1, 'more register')}" * (len(left_out) > 1)
            message = f"{array.name} is an output, and 'computes' says nothing of {what}{more}"
            yield Problem(message, contract.meaning.values[name].loc)


def narrowed(listing: Listing) -> Iterator[Problem]:
    """A pattern may say where values lie, but should promise as much as its spec does."""
    block, pattern = listing.spec, listing.pattern
    if isinstance(block, Block) and pattern and (loc := pattern.overrides.get("computes")):
        try:
            whole = block.body.computes
            removed = block.body.arrays.keys() - listing.body.arrays.keys()
            fault = whole and _shortfall(whole, listing, removed)
        except SpecError:  # the spec leaves its promise for the patterns to finish
            return
        if fault:
            yield Problem(f"pattern '{pattern.name}' narrows the spec's promise: {fault}", loc)


def _shortfall(whole: Meaning, listing: Listing, removed: set[str]) -> str | None:
    if not (own := listing.body.computes):
        return "it promises nothing"
    points, all_points = (prod(Grid(m.loops, listing.scope).shape) for m in (own, whole))
    if points < all_points:
        return f"it covers {points:,} of the {all_points:,} points of 'for'"
    # A pattern that does without some array has no use for its value, as mx without scales.
    if not any(value.names & removed for value in whole.values.values()):
        formulas = {"".join(formula.text.split()) for formula in own.formulas}
        for formula in whole.formulas:
            if "".join(formula.text.split()) not in formulas:
                return f"it leaves out '{formula.text}'"
    return None
