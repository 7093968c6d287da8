"""A block's `computes`."""

from dataclasses import replace
from typing import Any

import numpy as np

from gen.errors import SpecError
from gen.expand import Array, Listing, Register, spread
from gen.lang import describe
from gen.model import Meaning, ValueDecl
from gen.verify.contract import Contract
from gen.verify.machine import Place, words_of
from gen.verify.machine.places import as_array, place_of


class BlockContract(Contract):
    """Its values lie in registers."""

    def __init__(self, listing: Listing, meaning: Meaning) -> None:
        self.arrays: dict[str, Array] = {}  # by value
        super().__init__(listing, meaning, listing.scope)

    def place(self, value: ValueDecl) -> Place:
        assert value.at
        run_ends = []

        def first_bit(register: Any) -> int:
            register = register[()] if isinstance(register, Array) else register
            if not isinstance(register, Register):
                raise SpecError(f"'at' must be a register, not {describe(register)}")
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

    def input_words(self) -> set[tuple[str, int]]:
        places = map(self.places.__getitem__, self.inputs)
        return {(place.file, word) for place in places for word in words_of(place)}

    def label(self, name: str, point: tuple[int, ...], part: int) -> str:
        """An element by the indices that it depends on, as in A[3,0].re."""
        value, place = self.meaning.values[name], self.places[name]
        axes = zip(self.grid.axes.items(), point, strict=True)
        named = {axis: items[n] for (axis, items), n in axes if axis in value.names}
        items = [f"{axis}={n}" if len(named) > 2 else str(n) for axis, n in named.items()]
        label = self.arrays[name].name + (f"[{','.join(items)}]" if items else "")
        return f"{label}.{place.format.parts[part]}".rstrip(".")
