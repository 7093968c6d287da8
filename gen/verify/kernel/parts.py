"""A contract too large to work out at once, cut into parts by the values of its indices."""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from gen import limits
from gen.errors import Problem
from gen.expand import Listing
from gen.lang import Expr, loop_items
from gen.model import Meaning, ValueDecl
from gen.verify.kernel.contract import KernelContract
from gen.verify.machine import Numbers, Unmodelled, compiled, distinct

Part = dict[str, Sequence[int]]


def axes_of(listing: Listing, meaning: Meaning) -> Part:
    """The values of each index."""
    scope = listing.launch.scope
    return {name: over.converted(scope, loop_items) for name, over in meaning.loops.items()}


def fits(meaning: Meaning, axes: Part) -> bool:
    """Whether a contract for so many points can be worked out at once."""
    sizes = (prod(len(axes[n]) for n in it.names & axes.keys()) for it in meaning.values.values())
    return prod(map(len, axes.values())) <= limits.POINTS and max(sizes) <= limits.ELEMENTS


def contracts(listing: Listing, meaning: Meaning, axes: Part) -> Iterator[KernelContract]:
    """For all the points of some values of each index, in as many parts as that takes."""
    if fits(meaning, axes):
        yield KernelContract(listing, meaning, axes, is_compact=True)
        return
    name = max(meaning.free, key=lambda name: len(axes[name]), default="")
    if not name or not (half := len(axes[name]) // 2):
        raise _too_large(meaning, "even one element of its output has too many terms")
    for items in axes[name][:half], axes[name][half:]:
        yield from contracts(listing, meaning, axes | {name: items})


def part_written(listing: Listing, meaning: Meaning, value: ValueDecl, offsets: Numbers) -> Part:
    """The values of each index for which an output can lie at one of some bytes of its array."""
    assert value.at
    axes, (array_name, *keys) = axes_of(listing, meaning), value.at.tree.args
    array = listing.launch.arrays[array_name.value]
    elements = distinct(offsets * 8 // array.format.width)
    for key, touched in zip(keys, np.unravel_index(elements, array.shape, order="F"), strict=True):
        index = Expr(value.at.source, value.at.loc, key)
        names = [name for name in axes if name in index.names]
        if key.op == "name" and names and isinstance(whole := axes[names[0]], range):
            found = {names[0]: [n for n in distinct(touched).tolist() if n in whole]}
        elif prod(len(axes[name]) for name in names) > limits.ELEMENTS:
            raise _too_large(meaning, f"'{value.name}' needs plain indices in its 'at'")
        else:
            items = [np.fromiter(axes[name], np.int64) for name in names]
            scope = listing.launch.scope | dict(zip(names, np.ix_(*items), strict=True))
            is_hit = np.isin(compiled(index, frozenset(names))(scope), touched)
            hits = zip(names, items, np.atleast_1d(is_hit).nonzero(), strict=False)
            found = {name: values[distinct(at)].tolist() for name, values, at in hits}
        axes |= {name: items for name, items in found.items() if name in meaning.free}
    return axes


def _too_large(meaning: Meaning, why: str) -> Unmodelled:
    message = f"this contract is too large for a sample: {why}; choose smaller sizes with -D"
    return Unmodelled(Problem(message, meaning.formulas[0].loc))
