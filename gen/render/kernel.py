"""A kernel's signature and its launch, as plain data for a template."""

from typing import Any

from gen.expand import Listing, MemoryArray
from gen.render.escapes import identifier


def symbol(listing: Listing) -> str:
    """The spec's name; with `_` added while the file would have another use for that."""
    kernel = listing.body.kernel
    if kernel and kernel.name:
        return identifier(kernel.name)
    taken = {line.head.label for line in listing.lines} | {
        *listing.target.facts.get("reserved", ())
    }
    if listing.target.has_numbered_registers:
        taken.update(*(array.symbols for array in listing.arrays))
    name = identifier(listing.spec.name)
    while name in taken:
        name += "_"
    return name


def signature(listing: Listing) -> dict[str, Any] | None:
    """What is the same whatever the numbers are."""
    if not (memory := listing.memory):
        return None
    offsets, sizes = memory.offsets(), memory.sizes()
    args = [
        {
            "name": name,
            "kind": "tensor_map" if arg.tensor_map else "pointer" if arg.shape else "number",
            "type": memory.format(arg).name,
            "offset": offsets[name],
            "size": sizes[name],
        }
        | ({"align": memory.size_and_alignment(arg)[1]} if arg.tensor_map else {})
        for name, arg in memory.kernel.args.items()
    ]
    return {
        "name": symbol(listing),
        "args": args,
        "arg_bytes": memory.arg_bytes,
        "threads": _three(memory.threads),
        "cluster": _three(memory.cluster),
        "starts_early": memory.kernel.starts_early.holds(listing.scope),
        "lds": list(map(_shared, memory.lds)),
        "lds_bytes": memory.lds_bytes,
    }


def launch(listing: Listing) -> dict[str, Any] | None:
    if not (kernel := signature(listing)):
        return None
    chosen = listing.launch
    for arg in kernel["args"]:
        if array := chosen.arrays.get(name := arg["name"]):
            arg |= {"shape": array.shape, "bytes": array.bytes}
        else:
            arg |= chosen.tensor_maps.get(name) or {"value": chosen.numbers[name]}
    sizes = {
        "grid": _three(chosen.grid),
        "threads": kernel["threads"],
        "lds_bytes": kernel["lds_bytes"],
    }
    if kernel["cluster"] != [1, 1, 1]:
        sizes["cluster"] = kernel["cluster"]
    if kernel["starts_early"]:
        sizes["starts_early"] = True
    return {"kernel": kernel["name"], "args": kernel["args"], **sizes}


def _three(sizes: list[int]) -> list[int]:
    return [*sizes, 1, 1][:3]


def _shared(array: MemoryArray) -> dict[str, Any]:
    shape = dict(zip(array.decl.shape, array.shape, strict=True))
    return {
        "name": array.name,
        "doc": array.decl.doc.strip(),
        "type": array.format.name,
        "shape": shape,
        "offset": array.offset,
        "bytes": array.bytes,
    }
