"""A spec's `computes`, made concrete: where its values lie, and the results that it asks for."""

from dataclasses import replace
from typing import Any

import numpy as np

from gen.errors import SpecError
from gen.expand import Array, Grid, Listing, Register, spread
from gen.lang import describe
from gen.model import Meaning, ValueDecl
from gen.verify.machine import Place, State, compiled, words_of
from gen.verify.machine.places import as_array, indices, place_of, summed_axes


class Contract:
    def __init__(self, listing: Listing, meaning: Meaning) -> None:
        self.listing, self.meaning = listing, meaning
        self.outputs = {meaning.output(formula).name: formula for formula in meaning.formulas}
        self.formulas = {name: compiled(f, meaning) for name, f in self.outputs.items()}
        self.grid = Grid(meaning.loops, listing.scope)
        self.arrays: dict[str, Array] = {}  # by value
        self.places = {name: self._place(value) for name, value in meaning.values.items()}
        self.summed = {
            name: summed_axes(meaning, formula, self.grid, self.places[name])
            for name, formula in self.outputs.items()
        }
        sums = [name for name, formula in self.outputs.items() if formula.accumulates]
        self.inputs = list(dict.fromkeys([*sums, *meaning.inputs]))

    def _place(self, value: ValueDecl) -> Place:
        if not value.at:
            raise SpecError(f"value '{value.name}' needs 'at'", value.loc)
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

    def expected(self, start: State) -> State:
        scope = self.listing.scope | indices(self.grid)
        scope |= {name: start.read(self.places[name]) for name in self.inputs}
        state = start.copy()
        for name, formula in self.outputs.items():
            result = self.formulas[name].evaluate(scope, self.grid.shape, self.summed[name])
            state.write(self.places[name], scope[name] + result if formula.accumulates else result)
        return state

    def label(self, name: str, point: tuple[int, ...], part: int) -> str:
        """An element by the indices that it depends on, as in A[3,0].re."""
        value, place = self.meaning.values[name], self.places[name]
        axes = zip(self.grid.axes.items(), point, strict=True)
        named = {axis: items[n] for (axis, items), n in axes if axis in value.names}
        items = [f"{axis}={n}" if len(named) > 2 else str(n) for axis, n in named.items()]
        label = self.arrays[name].name + (f"[{','.join(items)}]" if items else "")
        return f"{label}.{place.format.parts[part]}".rstrip(".")
