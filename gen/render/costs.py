"""What a listing takes of a chip: registers, LDS, and so how many waves fit."""

from math import prod
from typing import Any

from gen.expand import Listing


def costs(listing: Listing, as_kernel: bool = False) -> dict[str, Any]:
    """The target's `costs`, after the registers used of each file, `lds` and `threads`."""
    target, memory = listing.target, listing.memory
    ends = [(array.file.name, array.starts[-1] + array.run_length) for array in listing.arrays]
    if (memory or as_kernel) and target.costs:
        from gen.analysis.syntax import syntax_of  # a block starts faster without it

        lines = [line.unlabelled for line in listing.lines]
        lines += map(str, target.facts.get("entry", []))
        named = set().union(*map(syntax_of(listing).registers_in, lines))
        ends += [(file, number + 1) for file, number in named]
    used = dict(sorted(ends))
    names = {name for cost in target.costs.values() for name in cost.names} - {"target"}
    found: dict[str, Any] = dict.fromkeys([*names, *target.files], 0) | used
    threads = memory.threads if memory else [target.lanes]
    found |= {"lds": memory.lds_bytes if memory else 0, "threads": prod(threads)}
    found |= {"grid_axes": memory.kernel.axes if memory else 0, "thread_axes": len(threads)}
    scope = target.scope | found
    for name, cost in target.costs.items():
        scope[name] = found[name] = cost(scope)
    return found
