"""Holds a contract to what the kernel's own metadata says of its arguments and its threads."""

from collections.abc import Iterator
from math import prod
from typing import Any

from gen import limits
from gen.errors import Problem, plural
from gen.expand import KernelMemory, Slot
from gen.render.kernel import three

Metadata = dict[str, Any]


def _explicit(metadata: Metadata) -> list[Metadata]:
    return [arg for arg in metadata.get(".args", ()) if not arg[".value_kind"].startswith("hidden")]


def first_hidden(metadata: Metadata) -> int | None:
    """Where the arguments start that the runtime adds, if it says."""
    ends = [arg[".offset"] + arg[".size"] for arg in _explicit(metadata)]
    return -(-max(ends) // 8) * 8 if ends else None


def slots_of(declared: KernelMemory, metadata: Metadata) -> dict[str, Slot]:
    """A compiler may align a tensor map further, which moves it and those after it."""
    slots, moved = dict(declared.slots), 0
    offsets = dict(zip(slots, (arg[".offset"] for arg in _explicit(metadata)), strict=False))
    for name, slot in slots.items():
        if declared.kernel.args[name].tensor_map:
            moved = max(offsets.get(name, 0) - slot.offset, moved)
        slots[name] = slot._replace(offset=slot.offset + moved)
    return slots


def unlike_metadata(declared: KernelMemory, metadata: Metadata) -> Iterator[Problem]:
    """A contract may leave out pointers at the end, which compilers add for their own use."""
    kernel, threads = declared.kernel, three(declared.threads)
    if (required := metadata.get(".reqd_workgroup_size", threads)) != threads:
        message = f"the kernel's metadata requires {required} threads, and this gives {threads}"
        yield Problem(message, kernel.threads.loc)
    elif prod(threads) > (most := metadata.get(".max_flat_workgroup_size", prod(threads))):
        message = f"the kernel's metadata allows at most {most} threads"
        yield Problem(f"{message}, and this gives {prod(threads)}", kernel.threads.loc)
    own_cluster = three(declared.cluster)
    if (cluster := metadata.get(".cluster_dims", own_cluster)) != own_cluster:
        message = f"the kernel's metadata requires clusters of {cluster}"
        yield Problem(f"{message}; give that as 'cluster'", kernel.loc)
    args = _explicit(metadata)
    for (name, slot), arg in zip(slots_of(declared, metadata).items(), args, strict=False):
        is_pointer, decl = arg[".value_kind"] != "by_value", kernel.args[name]
        if (is_pointer and not decl.shape) or (arg[".offset"], arg[".size"]) != slot[:2]:
            if not is_pointer and arg[".size"] > 8:  # a structure, which a contract spells out
                return
            kind = "a pointer" if is_pointer else plural(arg[".size"], "byte")
            own = "a pointer" if decl.shape else plural(slot.size, "byte")
            message = f"{name} is {own} at offset {slot.offset}, and the kernel's metadata has"
            yield Problem(f"{message} {kind} at {arg['.offset']}", decl.loc)
            return
    if left_out := [arg for arg in args[len(declared.slots) :] if arg[".value_kind"] == "by_value"]:
        message = f"the kernel's metadata has another number, at offset {left_out[0]['.offset']}"
        yield Problem(f"{message}; add it to 'args'", kernel.loc)


def fewer_threads(declared: KernelMemory, metadata: Metadata) -> str | None:
    """A remark for a check that failed. Code that is compiled for so many may count on them."""
    most, threads = metadata.get(".max_flat_workgroup_size", 0), prod(declared.threads)
    remark = f"the kernel is compiled for up to {most} threads, and this gives {threads}"
    return remark if threads < most < limits.THREADS else None
