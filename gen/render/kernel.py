"""A kernel's signature and its launch, as plain data for a template."""

from typing import Any

from gen.expand import Listing, MemoryArray
from gen.render.escapes import identifier


def symbol(listing: Listing) -> str:
    assert listing.memory
    return identifier(listing.memory.kernel.name or listing.spec.name)


def signature(listing: Listing) -> dict[str, Any] | None:
    """What is the same whatever the numbers are."""
    if not (memory := listing.memory):
        return None
    offsets, sizes = memory.offsets(), memory.sizes()
    args = [
        {
            "name": name,
            "kind": "pointer" if arg.shape else "number",
            "type": memory.format(arg).name,
            "offset": offsets[name],
            "size": sizes[name],
        }
        for name, arg in memory.kernel.args.items()
    ]
    return {
        "name": symbol(listing),
        "args": args,
        "arg_bytes": memory.arg_bytes,
        "threads": _three(memory.threads),
        "lds": list(map(_shared, memory.lds)),
        "lds_bytes": memory.lds_bytes,
    }


def launch(listing: Listing) -> dict[str, Any] | None:
    if not (kernel := signature(listing)):
        return None
    chosen = listing.launch
    for arg in kernel["args"]:
        array = chosen.arrays.get(arg["name"])
        arg |= (
            {"shape": array.shape, "bytes": array.bytes}
            if array
            else {"value": chosen.numbers[arg["name"]]}
        )
    sizes = {
        "grid": _three(chosen.grid),
        "threads": kernel["threads"],
        "lds_bytes": kernel["lds_bytes"],
    }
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
