"""Takes a kernel's numbers from a caller's arrays, and holds the arrays to the launch."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from math import prod
from typing import Any, NamedTuple

from gen.errors import SpecError, plural
from gen.expand import Listing
from gen.expand.launch import Launch
from gen.lang import Expr, Node, assignments
from gen.model import MemoryDecl
from gen.model.reading import FALSE
from gen.verify.machine import numbers


class View(NamedTuple):
    """All of an array but its address. The fastest index is last, and strides count its items."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: Any  # its text ends with numpy's name
    device: int = 0


def compact_strides(shape: Sequence[int]) -> tuple[int, ...]:
    """Those of a view with no gaps."""
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


class Fitting:
    """In here the fastest index is first. Unless it `is_whole`, an array may lack rows' padding."""

    def __init__(self, listing: Listing, is_whole: bool = False) -> None:
        assert listing.memory
        self.listing, self.kernel, self.is_whole = listing, listing.memory.kernel, is_whole
        self.arrays = self.kernel.arrays
        self.used = {name: self._used_extents(arg) for name, arg in self.arrays.items()}
        formats = {name: listing.memory.format(arg).name for name, arg in self.arrays.items()}
        self.formats = {name: listing.isa.format(it) for name, it in formats.items()}

    def _used_extents(self, array: MemoryDecl) -> list[Expr]:
        """The shape's; but for a leading dimension that the contract reads below K, that is K."""
        computes, extents = self.listing.body.computes, list(array.shape.values())
        places = [it.at.tree for it in computes.values.values() if it.at] if computes else []
        places = [at for at in places if Node("name", (), array.name) in at.nodes()]
        is_plain = all(len(at.args) == 1 + len(extents) for at in places)
        if not computes or not is_plain or array.clobbered.tree != FALSE.tree:
            return extents
        for axis, extent in enumerate(extents[:-1]):
            index, *others = {at.args[1 + axis] for at in places} or [Node("constant")]
            loop = computes.loops.get(index.value) if index.op == "name" and not others else None
            is_count = loop and loop.tree.op not in ("range", "list")
            if loop and is_count and extent.source in set(self.kernel.numbers) - loop.names:
                extents[axis] = loop
        return extents

    def numbers(self, views: Mapping[str, View], given: Mapping[str, Any]) -> dict[str, Any]:
        """Those that are `given`, and those that an extent or a stride tells."""
        found = {name: value for name, value in given.items() if name in self.kernel.numbers}
        facts = [fact for n in self.arrays if n in views for fact in self._facts(n, views[n])]
        for expr, value in sorted(facts, key=lambda fact: fact[0].tree.op != "name"):
            if len(unknown := expr.names.intersection(self.kernel.numbers) - found.keys()) == 1:
                with suppress(SpecError):  # the misfit is named later
                    found |= self._solved(expr, min(unknown), value, found)
        return found

    def _solved(self, expr: Expr, name: str, value: int, known: dict[str, Any]) -> dict[str, int]:
        """Only a linear expression tells its number: many give the same `ceil_div`."""

        def at(number: int) -> int:
            return expr.integer(self.listing.scope | known | {name: number}, "")

        if (slope := at(1) - at(0)) <= 0 or (number := (value - at(0)) // slope) < 0:
            return {}
        is_linear = all(at(n) == at(0) + slope * n for n in (2, number, number + 1))
        return {name: number} if is_linear else {}

    def _elements(self, name: str, items: int) -> int:
        """A narrow type comes as bytes."""
        form = self.formats[name]
        return int(8 * items * numbers.array_dtype(form).itemsize // form.width)

    def _facts(self, name: str, view: View) -> Iterator[tuple[Expr, int]]:
        array = self.arrays[name]
        shape, strides = self._axes(name, view)
        yield from zip(self.used[name], shape, strict=True)
        yield from zip(array.shape.values(), shape, strict=True) if self.is_whole else ()
        for axis, extent in enumerate(list(array.shape.values())[:-1]):
            below = strides[axis] if axis and shape[axis] > 1 else int(not axis)
            if shape[axis + 1] > 1 and array.stride and axis + 2 == len(shape):
                yield array.stride, strides[-1]
            elif shape[axis + 1] > 1 and below and strides[axis + 1] // below >= shape[axis]:
                yield extent, strides[axis + 1] // below
            elif shape[axis + 1] == 1 and not any(self._has_auto(it) for it in extent.names):
                yield extent, shape[axis]  # one row has no stride

    def _has_auto(self, name: str) -> bool:
        return name in self.kernel.numbers and self.kernel.args[name].default is None

    def refuse_untold(self, found: Mapping[str, Any]) -> None:
        """The default of a size has nothing to do with the caller's arrays."""
        computes = self.listing.body.computes
        sizes = [extent for array in self.arrays.values() for extent in array.shape.values()]
        names = {
            n for it in [*sizes, *(computes.loops.values() if computes else ())] for n in it.names
        }
        for name in self.kernel.numbers:
            if name in names and name not in found and not self._has_auto(name):
                message = f"no extent or stride of the arrays tells {name}, so give it in the call"
                raise SpecError(message, self.kernel.args[name].loc)

    def refuse_wrong_types(self, views: Mapping[str, View]) -> None:
        """An unsigned integer also takes the signed one, which every library has."""
        for name, array in self.arrays.items():
            wanted = numbers.array_dtype(self.formats[name]).name
            kind = str(views[name].dtype).split(".")[-1]
            if kind not in (wanted, wanted.removeprefix("u")):
                message = f"{name} must be {wanted}, and the array given is {kind}"
                raise SpecError(message, array.loc)

    def refuse_misfits(
        self, views: Mapping[str, View], launch: Launch, given: Mapping[str, Any]
    ) -> None:
        """An array may be larger than the part that is used only where the caller says so."""
        for name, array in ((n, it) for n, it in launch.arrays.items() if n in views):
            shape, strides = self._axes(name, views[name])
            used = [expr.integer(launch.scope, "an extent") for expr in self.used[name]]
            pairs = zip(self.used[name], array.decl.shape.values(), strict=True)
            is_given = [any(it.names and it.names <= given.keys() for it in two) for two in pairs]
            sizes = zip(shape, used, is_given, strict=True)
            steps = zip(strides, array.strides, used, strict=True)
            if any(have < need or (have > need and not may) for have, need, may in sizes):
                what = f"the shape {tuple(used[::-1])}"
                what += f", and the array given has {tuple(shape[::-1])}"
            elif any(have != need and extent > 1 for have, need, extent in steps):
                what = f"the strides {tuple(array.strides[::-1])}"
                what += f", and the array given has {tuple(strides[::-1])}"
            else:
                continue
            indices = ", ".join(expr.source for expr in reversed(self.used[name]))
            message = f"with {assignments(launch.numbers)}, {name}[{indices}] needs {what}"
            raise SpecError(message + self.otherwise(name), array.decl.loc)

    def otherwise(self, name: str) -> str:
        """For a message: the parameters whose options add or change an argument."""
        options = self.listing.block.options
        options = [it for it in options if name in it.overrides.section("kernel").section("args")]
        names = [n for n in self.listing.body.params if any(n in it.when.names for it in options)]
        return f"; {name} depends on {' and '.join(names)}, in `params`" if names else ""

    def _axes(self, name: str, view: View) -> tuple[list[int], list[int]]:
        """Extents and strides, in the kernel's elements. Indices of extent 1 come and go."""
        axes = list(zip(view.shape, view.strides, strict=True))[::-1]
        rank = len(self.arrays[name].shape)
        while len(axes) > rank and (units := [n for n, it in enumerate(axes) if it[0] == 1]):
            del axes[units[-1]]
        is_compact = all(step == prod(it[0] for it in axes[:n]) for n, (_, step) in enumerate(axes))
        if rank == 1 and is_compact:
            axes = [(prod(view.shape), 1)]
        if len(axes) > rank:
            message = f"{name} has {plural(rank, 'dimension')}, and the array given has"
            raise SpecError(f"{message} the shape {tuple(view.shape)}{self.otherwise(name)}")
        (run, step), *rest = axes + [(1, 0)] * (rank - len(axes))
        extents = [self._elements(name, run), *(extent for extent, _ in rest)]
        return extents, [step if run > 1 else 1, *(self._elements(name, it) for _, it in rest)]
