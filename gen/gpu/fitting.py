"""Takes a kernel's numbers from a caller's arrays, and holds the arrays to the launch."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import prod
from typing import Any

from gen.errors import SpecError, plural
from gen.expand import Listing
from gen.expand.launch import Launch
from gen.gpu.views import View
from gen.lang import Expr, Node, assignments
from gen.model import MemoryDecl
from gen.verify.machine import numbers


class Fitting:
    """In here the fastest index is first. A caller's array need not have a row's padding."""

    def __init__(self, listing: Listing) -> None:
        assert listing.memory
        self.listing, self.kernel = listing, listing.memory.kernel
        self.arrays = {name: arg for name, arg in self.kernel.args.items() if arg.shape}
        self.used = {name: self._used_extents(arg) for name, arg in self.arrays.items()}

    def _used_extents(self, array: MemoryDecl) -> list[Expr]:
        """Where the contract has only `X[k]`, for k below K, that is K; or else the shape's."""
        computes, extents = self.listing.body.computes, list(array.shape.values())
        places = [it.at.tree for it in computes.values.values() if it.at] if computes else []
        places = [at for at in places if Node("name", (), array.name) in at.nodes()]
        if not computes or any(len(at.args) != 1 + len(extents) for at in places):
            return extents
        for axis in range(len(extents)):
            index, *others = {at.args[1 + axis] for at in places} or [Node("constant")]
            loop = computes.loops.get(index.value) if index.op == "name" and not others else None
            is_count = loop and loop.tree.op not in ("range", "list")
            if loop and is_count and loop.names.intersection(self.kernel.numbers):
                extents[axis] = loop
        return extents

    def numbers(self, views: Mapping[str, View], given: Mapping[str, Any]) -> dict[str, Any]:
        """Those that are `given`, and those that an extent or a stride tells."""
        found = dict(given)
        facts = [fact for name in self.arrays for fact in self._facts(name, views[name])]
        for expr, value in sorted(facts, key=lambda fact: fact[0].tree.op != "name"):
            if len(unknown := expr.names.intersection(self.kernel.numbers) - found.keys()) == 1:
                with suppress(SpecError):  # `refuse_misfits` says what is wrong
                    found |= self._solved(expr, min(unknown), value, found)
        return found

    def _solved(self, expr: Expr, name: str, value: int, known: dict[str, Any]) -> dict[str, int]:
        """As if the expression were linear."""
        at_0, at_1 = (expr.integer(self.listing.scope | known | {name: n}, "") for n in (0, 1))
        return {name: (value - at_0) // (at_1 - at_0)} if at_1 > at_0 else {}

    def _facts(self, name: str, view: View) -> Iterator[tuple[Expr, int]]:
        array = self.arrays[name]
        shape, strides = _axes(name, view, len(array.shape))
        yield from zip(self.used[name], shape, strict=True)
        for axis, extent in enumerate(list(array.shape.values())[:-1]):
            below = strides[axis] if axis and shape[axis] > 1 else int(not axis)
            if shape[axis + 1] > 1 and array.stride and axis + 2 == len(shape):
                yield array.stride, strides[-1]
            elif shape[axis + 1] > 1 and below and strides[axis + 1] // below >= shape[axis]:
                yield extent, strides[axis + 1] // below

    def refuse_wrong_types(self, views: Mapping[str, View]) -> None:
        """An unsigned integer also takes the signed one, which every library has."""
        assert self.listing.memory
        for name, array in self.arrays.items():
            form = self.listing.isa.format(self.listing.memory.format(array).name)
            wanted, kind = numbers.array_dtype(form).name, str(views[name].dtype).split(".")[-1]
            if kind not in (wanted, wanted.removeprefix("u")):
                message = f"{name} must be {wanted}, and the array given is {kind}"
                raise SpecError(message, array.loc)

    def refuse_misfits(
        self, views: Mapping[str, View], launch: Launch, given: Mapping[str, Any]
    ) -> None:
        """An array may be larger than the part that is used only where the caller says so."""
        for name, array in launch.arrays.items():
            shape, strides = _axes(name, views[name], len(array.shape))
            used = [expr.integer(launch.scope, "an extent") for expr in self.used[name]]
            is_given = [bool(it.names) and it.names <= given.keys() for it in self.used[name]]
            sizes = zip(shape, used, is_given, strict=True)
            steps = zip(strides, array.strides, used, strict=True)
            if any(have < need or (have > need and not may) for have, need, may in sizes):
                what = f"the shape {tuple(used[::-1])}"
                what += f", and the array given has {tuple(views[name].shape)}"
            elif any(have != need and extent > 1 for have, need, extent in steps):
                what = f"the strides {tuple(array.strides[::-1])}"
                what += f", and the array given has {views[name].strides}"
            else:
                continue
            indices = ", ".join(expr.source for expr in reversed(self.used[name]))
            message = f"with {assignments(launch.numbers)}, {name}[{indices}] needs {what}"
            raise SpecError(message, array.decl.loc)


def _axes(name: str, view: View, rank: int) -> tuple[list[int], list[int]]:
    """The extents and the strides of so many indices. Those of extent 1 come and go as needed."""
    axes = list(zip(view.shape, view.strides, strict=True))[::-1]
    while len(axes) > rank and (units := [n for n, (extent, _) in enumerate(axes) if extent == 1]):
        del axes[units[-1]]
    is_compact = all(step == prod(it[0] for it in axes[:n]) for n, (_, step) in enumerate(axes))
    if rank == 1 and is_compact:
        axes = [(prod(view.shape), 1)]
    if len(axes) > rank:
        message = f"{name} has {plural(rank, 'dimension')}"
        raise SpecError(f"{message}, and the array given has the shape {tuple(view.shape)}")
    axes += [(1, 0)] * (rank - len(axes))
    return [extent for extent, _ in axes], [stride for _, stride in axes]
