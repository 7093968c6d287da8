"""A kernel's `computes`. Each argument is a file of the state, with one lane."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from gen.errors import SpecError, plural
from gen.expand import Listing, MemoryArray
from gen.expand.launch import Launch
from gen.lang import Expr, Value, describe, loop_items
from gen.model import Formula, Meaning, ValueDecl
from gen.model.reading import ZERO
from gen.record import Record
from gen.verify.contract import Contract, Expected
from gen.verify.machine import WORD, Numbers, Place, State, compiled, distinct, indices
from gen.verify.machine.numbers import spelled

SAMPLES = 16  # wrong elements that a term must explain


@dataclass
class _Elements(Value):
    """What an argument stands for in `at`: the whole array, or the elements that an index gave."""

    array: MemoryArray
    key: tuple[Any, ...] | None = None

    def __getitem__(self, key: Any) -> "_Elements":
        key = key if type(key) is tuple else (key,)
        self.array.expect_indices(len(key))
        return _Elements(self.array, key)


class Wrong(Record):
    """The first wrong element of an output."""

    array: MemoryArray
    byte: int
    how: str
    others: str  # how many more there are
    point: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.array.element_at(self.byte)} {self.how}{self.others}"


class KernelContract(Contract):
    """A contract whose values lie in a kernel's arguments."""

    def __init__(
        self,
        listing: Listing,
        meaning: Meaning,
        part: Mapping[str, Sequence[int]] | None = None,
        is_compact: bool = False,
        launch: Launch | None = None,
    ) -> None:
        """`part` narrows some indices. If it `is_compact`, a file has only the words it names."""
        launch = launch or listing.launch
        self.arrays, loops, scope = launch.arrays, dict(meaning.loops), dict(launch.scope)
        for name, items in (part or {}).items():
            scope[f"part_of_{name}"], loops[name] = items, Expr(f"part_of_{name}", loops[name].loc)
        super().__init__(listing, replace(meaning, loops=loops) if part else meaning, scope)
        self.whole_places = dict(self.places)
        self.offsets: dict[str, Numbers] = {}  # by array, where each byte of its file comes from
        for file in {place.file for place in self.places.values()} if is_compact else ():
            own = {name: place for name, place in self.places.items() if place.file == file}
            words = distinct(np.concatenate([_units(it, WORD).ravel() for it in own.values()]))
            self.offsets[file] = (4 * words[:, None] + np.arange(4)).ravel()
            for name, place in own.items():
                bit = np.searchsorted(words, place.word) * WORD + place.bit % WORD
                self.places[name] = replace(place, bit=np.asarray(bit))

    def place(self, value: ValueDecl) -> Place:
        assert value.at
        if value.lane or value.slot is not ZERO or value.copy is not ZERO:
            message = f"'{value.name}' lies in memory, so it has no 'slot', 'lane' or 'copy'"
            raise SpecError(message, value.loc)
        scope = self.scope | indices(self.grid) | {n: _Elements(a) for n, a in self.arrays.items()}
        found = compiled(value.at, frozenset(self.meaning.loops))(scope)
        if not isinstance(found, _Elements) or found.key is None:
            what = "a whole array" if isinstance(found, _Elements) else describe(found)
            message = f"in a kernel, 'at' must be an element of an argument, not {what}"
            raise SpecError(message, value.at.loc)
        array, formats = found.array, self.listing.isa.format  # a chip has its own kind of fp8
        form = formats(array.format.name)
        form = value.type.converted(self.scope, formats) if value.type else form
        if form.width != array.format.width:
            message = f"'{value.name}' is {form.name}, and {array.name} holds {array.format.name}"
            raise SpecError(message, value.loc)
        position = np.zeros((1,) * (len(self.grid.shape) + 2), np.int64)
        axes = zip(found.key, array.decl.shape, array.shape, array.strides, strict=True)
        for key, axis, extent, stride in axes:
            index = np.asarray(key)
            if index.dtype.kind not in "iub" or index.min() < 0 or index.max() >= extent:
                wrong = index.min() if index.dtype.kind != "i" or index.min() < 0 else index.max()
                raise array.out_of_range(axis, wrong, extent).within(value.at.loc)
            position = position + index * stride
        return Place(form, array.name, position[..., 0, 0] * form.width)

    def output_bytes(self) -> Iterator[tuple[str, Numbers]]:
        for place in map(self.whole_places.__getitem__, self.outputs):
            yield place.file, _units(place, 8)

    def inputs_of(self, wrong: Wrong) -> dict[str, set[int]]:
        """By array, the first byte of each element that the only output's element depends on."""
        needed: dict[str, set[int]] = {}
        for name in self.inputs if len(self.outputs) == 1 else ():
            place = self.whole_places[name]
            axes = zip(self.grid.axes, wrong.point, place.shape, strict=True)
            key = [min(at, n - 1) if it in self.meaning.free else slice(None) for it, at, n in axes]
            needed.setdefault(place.file, set()).update(np.ravel(place.bit[*key] // 8).tolist())
        return needed

    def wrong_elements(
        self,
        start: State,
        got: State,
        wanted: Expected,
        counts: Callable[[str, Numbers], Numbers] | None = None,
    ) -> Iterator[tuple[Formula, Wrong]]:
        """For each output, the first. `counts` says which bytes of an array to look at."""
        for name, formula in self.outputs.items():
            place, bits = self.places[name], self.whole_places[name].bit
            have, want = got.read(place), wanted.read(place)[..., 0, 0]
            wrong, have = self.wrong(name, have, wanted)[..., 0, 0], have[..., 0, 0]
            wrong = wrong & (counts(place.file, bits // 8) != 0) if counts else wrong
            if count := int(wrong.sum()):
                at = np.where(wrong, bits, np.inf).argmin()
                first = tuple(map(int, np.unravel_index(at, wrong.shape)))
                how = f"is {spelled(have[first])}, wanted {spelled(want[first])}"
                how += self.advice(name, wanted, (*first, 0, 0))
                if term := self._explain(name, start, (have - want) * wrong):
                    how += f": {term}"
                others = f" ({plural(count - 1, 'more element')} wrong)" * (count > 1)
                array, byte = self.arrays[place.file], int(bits[first]) // 8
                yield formula, Wrong(array, byte, how, others, first)

    def _explain(self, name: str, start: State, errors: Numbers) -> str | None:
        """The terms of a sum that, left out or added twice, give just these errors."""
        if len(summed := self.summed[name]) != 1 or len(self.meaning.formulas) > 1:
            return None
        if self.tolerances or self.meaning.reduced:
            return None
        points = np.argwhere(errors != 0)
        points = points[np.linspace(0, len(points) - 1, min(SAMPLES, len(points))).astype(int)]
        scope, wanted = self.names(start), errors[tuple(points.T)].reshape(-1, 1)
        terms = np.array([self._terms(name, scope, point) for point in points.tolist()])
        axis, items = list(self.grid.axes.items())[summed[0]]
        groups = {
            "the term with {} = {}": terms,
            "the terms with {} = {} and on": terms[:, ::-1].cumsum(axis=1)[:, ::-1],
            "the terms up to {} = {}": terms.cumsum(axis=1),
        }
        verbs = {-1: "lacks", 1: "counts twice"}
        for (what, sums), (sign, verb) in product(groups.items(), verbs.items()):
            if len(fitting := np.flatnonzero((sign * sums == wanted).all(axis=0))) == 1:
                return f"it {verb} {what.format(axis, items[fitting[0]])}"
        return None

    def _terms(self, name: str, scope: dict[str, Any], point: list[int]) -> Numbers:
        axis, own, formula = self.summed[name][0], {}, self.compiled(self.outputs[name])
        for key in formula.arrays & scope.keys():
            at: list[Any] = np.minimum(point, np.array(scope[key].shape[:-2]) - 1).tolist()
            at[axis] = slice(None)
            own[key] = scope[key][tuple(at)]
        return np.broadcast_to(np.ravel(formula(scope | own)), self.grid.shape[axis])


def refuse_strays(listing: Listing, launch: Launch) -> None:
    """At the two ends of each of its indices, the contract must lie inside the arrays."""
    if meaning := listing.body.computes:
        axes = {n: over.converted(launch.scope, loop_items) for n, over in meaning.loops.items()}
        if all(axes.values()):
            ends = {name: sorted({items[0], items[-1]}) for name, items in axes.items()}
            KernelContract(listing, meaning, ends, launch=launch)


def _units(place: Place, bits: int) -> Numbers:
    """For each point, every byte or word that its value touches."""
    width = place.format.width
    reach = range(0, width, bits) if bits % width == 0 else [*range(0, width, bits), width - 1]
    return np.asarray((place.bit.reshape(-1, 1) + reach) // bits)
