"""What a listing takes of a chip: registers, LDS, and so how many waves fit."""

from math import prod
from typing import Any

from gen.expand import Listing
from gen.lang import new_scope


def costs(listing: Listing, as_kernel: bool = False) -> dict[str, Any]:
    """The target's `costs`, after the registers used of each file, `lds` and `threads`."""
    target, memory = listing.target, listing.memory
    used: dict[str, int] = {}
    for array in listing.arrays:
        used[array.file.name] = max(
            used.get(array.file.name, 0), array.starts[-1] + array.run_length
        )
    if (memory or as_kernel) and target.costs:
        from gen.analysis.written import named_registers  # a block starts faster without it

        for file, end in named_registers(listing, target.facts.get("entry", [])).items():
            used[file] = max(end, used.get(file, 0))
    names = {name for cost in target.costs.values() for name in cost.names} - {"target"}
    found: dict[str, Any] = dict.fromkeys([*names, *target.files], 0) | used
    found |= {
        "lds": memory.lds_bytes if memory else 0,
        "threads": prod(memory.threads) if memory else target.lanes,
    }
    found |= {
        "grid_axes": memory.kernel.axes if memory else 0,
        "thread_axes": len(memory.threads) if memory else 1,
    }
    scope = new_scope(found | {"target": target.facts}, has=target.has)
    for name, cost in target.costs.items():
        scope[name] = found[name] = cost(scope)
    return found
