"""A kernel's signature and its launch, as plain data for a template."""

from typing import Any

from gen.expand import Listing, MemoryArray
from gen.render.escapes import identifier


def symbol(listing: Listing) -> str:
    """A kernel's symbol: the spec's name, with `_` added while the file has another use for it."""
    kernel = listing.body.kernel
    if kernel and kernel.name:
        return identifier(kernel.name)
    taken = {line.head.label for line in listing.lines}
    taken.update(listing.target.facts.get("reserved", ()))
    if listing.target.has_numbered_registers:
        taken.update(listing.symbols)
    name = identifier(listing.spec.name)
    while name in taken:
        name += "_"
    return name


def signature(listing: Listing) -> dict[str, Any] | None:
    """What a kernel is whatever its numbers are; None for a block."""
    if not (memory := listing.memory):
        return None
    args = []
    for name, arg in memory.kernel.args.items():
        kind = "tensor_map" if arg.tensor_map else "pointer" if arg.shape else "number"
        args.append({"name": name, "kind": kind, "type": memory.format(arg).name})
        slot = memory.slots[name]._asdict()
        args[-1] |= {key: n for key, n in slot.items() if key != "align" or arg.tensor_map}
    return {
        "name": symbol(listing),
        "args": args,
        "arg_bytes": memory.arg_bytes,
        "threads": three(memory.threads),
        "cluster": three(memory.cluster),
        "starts_early": memory.kernel.starts_early.holds(listing.scope),
        "lds": list(map(_shared, memory.lds)),
        "lds_bytes": memory.lds_bytes,
    }


def launch(listing: Listing) -> dict[str, Any] | None:
    """All that a host program needs to launch a kernel; None for a block."""
    if not (kernel := signature(listing)):
        return None
    chosen = listing.launch
    for arg in kernel["args"]:
        if array := chosen.arrays.get(name := arg["name"]):
            arg |= {"shape": array.shape, "bytes": array.bytes}
            arg |= {"stride": array.strides[-1]} if array.decl.stride else {}
        else:
            arg |= chosen.tensor_maps.get(name) or {"value": chosen.numbers[name]}
    facts = {"kernel": kernel["name"], "args": kernel["args"], "grid": three(chosen.grid)}
    facts |= {key: kernel[key] for key in ("threads", "lds_bytes")}
    usual = {"cluster": [1, 1, 1], "starts_early": False}
    return facts | {key: kernel[key] for key in usual if kernel[key] != usual[key]}


def three(sizes: list[int]) -> list[int]:
    """Sizes along x, y and z, of which those not given are 1."""
    return [*sizes, 1, 1][:3]


def _shared(array: MemoryArray) -> dict[str, Any]:
    shape = dict(zip(array.decl.shape, array.shape, strict=True))
    about: dict[str, Any] = {
        "name": array.name,
        "doc": array.decl.doc,
        "type": array.format.name,
        "shape": shape,
    }
    swizzle = {"bytes": array.piece, "rows": array.period, "shift": array.shift}
    about |= {"pad": array.pad, "swizzle": swizzle if array.period > 1 else None}
    return about | {"offset": array.offset, "bytes": array.bytes}
