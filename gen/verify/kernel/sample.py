"""For a launch too large to run whole: which workgroups to run, and the contract for those."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

import numpy as np

from gen import limits
from gen.errors import Problem
from gen.expand import Listing
from gen.lang import Expr, loop_items
from gen.model import Meaning, ValueDecl
from gen.verify.kernel.contract import KernelContract
from gen.verify.machine import SEED, Numbers, Unmodelled, compiled

Part = dict[str, Sequence[int]]


def chosen_groups(grid: list[int], count: int) -> list[int]:
    """The first, the last, the other corners, and seeded ones: along the edges, and anywhere."""
    random = np.random.default_rng(SEED)
    corners = list(product(*({0: 0, n - 1: 0} for n in grid)))
    points = [corners[0], corners[-1], *corners]
    for turn in range(8 * count):
        point = [int(random.integers(n)) for n in grid]
        if turn % 2 == 0 and grid[axis := turn // 2 % 2] > 1 and prod(grid) > grid[axis]:
            point[axis] = grid[axis] - 1
        points.append(tuple(point))
    groups = [int(np.ravel_multi_index(point, grid, order="F")) for point in points]
    return list(dict.fromkeys([*groups, *range(min(count, prod(grid)))]))[:count]


def axes_of(listing: Listing, meaning: Meaning) -> Part:
    """The values of each index."""
    return {
        n: over.converted(listing.launch.scope, loop_items) for n, over in meaning.loops.items()
    }


def fits(meaning: Meaning, axes: Part) -> bool:
    """Whether a contract for so many points can be worked out at once."""
    largest = max(
        prod(len(axes[n]) for n in it.names & axes.keys()) for it in meaning.values.values()
    )
    return prod(map(len, axes.values())) <= limits.POINTS and largest <= limits.ELEMENTS


def contracts(listing: Listing, meaning: Meaning, axes: Part) -> Iterator[KernelContract]:
    """For all the points of some values of each index, in as many parts as that takes."""
    if fits(meaning, axes):
        yield KernelContract(listing, meaning, axes, is_compact=True)
        return
    if not (
        name := max(
            (n for n in meaning.free if len(axes[n]) > 1), key=lambda n: len(axes[n]), default=""
        )
    ):
        raise _too_large(meaning, "even one element of its output has too many terms")
    half = len(axes[name]) // 2
    for items in axes[name][:half], axes[name][half:]:
        yield from contracts(listing, meaning, axes | {name: items})


def part_written(listing: Listing, meaning: Meaning, value: ValueDecl, offsets: Numbers) -> Part:
    """The values of each index for which an output can lie at one of some bytes of its array."""
    assert value.at
    axes, (array_name, *keys) = axes_of(listing, meaning), value.at.tree.args
    array = listing.launch.arrays[array_name.value]
    elements = np.unique(offsets * 8 // array.format.width)
    for key, touched in zip(keys, np.unravel_index(elements, array.shape, order="F"), strict=True):
        index = Expr(value.at.source, value.at.loc, key)
        names = [name for name in axes if name in index.names]
        if key.op == "name" and names and isinstance(whole := axes[names[0]], range):
            found = {names[0]: [n for n in np.unique(touched).tolist() if n in whole]}
        elif prod(len(axes[name]) for name in names) > limits.ELEMENTS:
            raise _too_large(meaning, f"'{value.name}' needs plain indices in its 'at'")
        else:
            items = [_as_array(axes[name]) for name in names]
            scope = listing.launch.scope | dict(zip(names, np.ix_(*items), strict=True))
            hits = np.nonzero(
                np.atleast_1d(np.isin(compiled(index, frozenset(names))(scope), touched))
            )
            found = {
                n: it[np.unique(at)].tolist() for n, it, at in zip(names, items, hits, strict=False)
            }
        axes |= {name: items for name, items in found.items() if name in meaning.free}
    return axes


def _as_array(items: Sequence[int]) -> Numbers:
    return (
        np.arange(items.start, items.stop, items.step)
        if isinstance(items, range)
        else np.array(items)
    )


def _too_large(meaning: Meaning, why: str) -> Unmodelled:
    message = f"this contract is too large for a sample: {why}; choose smaller sizes with -D"
    return Unmodelled(Problem(message, meaning.formulas[0].loc))
