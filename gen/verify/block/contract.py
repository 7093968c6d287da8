"""A block's `computes`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from gen.errors import Problem, SpecError, plural
from gen.expand import Array, Listing, as_register, spread
from gen.lang import describe
from gen.model import Meaning, ValueDecl
from gen.verify.contract import Contract
from gen.verify.machine import Place, State, numbers, words_of, words_per_register
from gen.verify.machine.places import as_array, place_of


class BlockContract(Contract):
    """A contract whose values lie in registers."""

    def __init__(self, listing: Listing, meaning: Meaning) -> None:
        self.arrays: dict[str, Array] = {}  # by value
        super().__init__(listing, meaning, listing.scope)

    def place(self, value: ValueDecl) -> Place:
        assert value.at
        run_ends = []

        def first_bit(at: Any) -> int:
            if not (register := as_register(at)):
                raise SpecError(f"'at' must be a register, not {describe(at)}")
            array = self.arrays.setdefault(value.name, register.array)
            if register.array.file is not array.file:
                raise SpecError(f"'{value.name}' must stay in one register file")
            run_end = register.number - register.offset + register.array.run_length
            run_ends.append(run_end * array.file.bits)
            return register.number * array.file.bits

        start = as_array(self.grid.tabulate(value.at, first_bit))
        place = place_of(spread(value, self.grid, self.listing.isa, self.listing.target.lanes))
        array, bit = self.arrays[value.name], np.asarray(start + place.bit)
        if (bit + place.format.width > np.reshape(run_ends, start.shape)).any():
            message = f"as {place.format.name}, '{value.name}' runs past the end of {array.name}"
            raise SpecError(message, value.loc)
        return replace(place, file=array.file.name, bit=bit)

    def words(self, names: Iterable[str]) -> set[tuple[str, int]]:
        places = map(self.places.__getitem__, names)
        return {(place.file, word) for place in places for word in words_of(place)}

    def gaps(self, like: State) -> Iterator[Problem]:
        """The elements of an output's array that the contract says nothing of."""
        covered = State({file: np.zeros_like(words[..., :1]) for file, words in like.words.items()})
        for part in (part for name in self.outputs for part in self.places[name].parts):
            covered.write_bits(part, np.full((1, 1), numbers.mask(part.format)))
        for name, array in ((name, self.arrays[name]) for name in self.outputs):
            file, scale = array.file.name, words_per_register(array.target, array.file.name)
            bits = np.bitwise_count(covered.words[file]).sum(axis=(1, 2))
            registers = [start + n for start in array.starts for n in range(array.run_length)]
            counts = {n: bits[n * scale : (n + 1) * scale].sum() for n in registers}
            most = max(counts.values())
            if left_out := [number for number, count in counts.items() if count < most]:
                first = left_out[0]
                what = f"{'part of ' * bool(counts[first])}{array.label_at(first)} ({file}{first})"
                if more := len(left_out) - 1:
                    what += f", nor of {plural(more, 'more register')}"
                message = f"{array.name} is an output, and 'computes' says nothing of {what}"
                fix = "widen its 'for', or make that part another array"
                yield Problem(f"{message}; {fix}", self.meaning.values[name].loc)

    def label(self, name: str, point: tuple[int, ...], part: int) -> str:
        """An element by the indices that it depends on, as in A[3,0].re."""
        value, place = self.meaning.values[name], self.places[name]
        axes = zip(self.grid.axes.items(), point, strict=True)
        named = {axis: items[n] for (axis, items), n in axes if axis in value.names}
        items = [f"{axis}={n}" if len(named) > 2 else str(n) for axis, n in named.items()]
        label = self.arrays[name].name + (f"[{','.join(items)}]" if items else "")
        return f"{label}.{place.format.parts[part]}".rstrip(".")
