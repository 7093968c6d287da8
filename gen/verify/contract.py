"""A spec's `computes`, made concrete: inputs to try, and the results that they must give."""

from dataclasses import replace
from math import ceil, log2, prod
from typing import Any

import numpy as np

from gen.errors import SpecError
from gen.expand import Array, Grid, Listing, Register, spread
from gen.lang import describe
from gen.model import Meaning, ValueDecl
from gen.verify.machine import SEED, Place, State, compiled, integers, precision, words_of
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

    def fill(self, state: State, wide_trials: int) -> None:
        """Give floats values for which every order of summing is exact.

        Integers keep their random bits. The last two trials are all negative, and all ones.
        """
        random = np.random.default_rng(SEED + 1)
        for name in self.inputs:
            place, form = self.places[name], self.places[name].format
            if form.dtype:
                shape = state.read_bits(place).shape
                parts = [integers(form, self._width(name), shape, random) for _ in form.parts]
                for part in parts:
                    if form.signed:
                        part[..., -2] = -abs(part[..., -2])
                    part[..., -1] = 1
                values = parts[0] + 1j * parts[1] if len(parts) == 2 else parts[0]
            else:
                values = state.read(place)
                values[..., -2], values[..., -1] = -1 << form.bits - 1, -1
            state.write(place, values)
        factors = [n for n in self.inputs if self.places[n].format.dtype and n not in self.outputs]
        wide = [name for name in factors if self._can_be_wide(name, factors)]
        for trial in range(wide_trials if wide else 0):
            self._fill_wide(state.trial(trial), wide[trial % len(wide)], random)

    def _can_be_wide(self, name: str, factors: list[str]) -> bool:
        place = self.places[name]
        return place.format.bits > 8 and all(
            formula.terms == 1
            and formula.degree(factors) == len(factors)
            and all(place.shape[axis] > 1 for axis in self.summed[output])
            for output, formula in self.formulas.items()
        )

    def _fill_wide(self, state: State, name: str, random: np.random.Generator) -> None:
        """Narrow inputs would hide lost precision. So one factor takes every bit of its mantissa,
        for one term of each sum; the other terms and C are 0, and the other factors 1."""
        for other in self.inputs:
            state.write(self.places[other], np.full((1, 1), int(other not in self.outputs)))
        place = self.places[name]
        sums = [self.places[output].format for output in self.outputs]
        width = min(precision(form) for form in (place.format, *sums) if form.dtype)
        lots = random.random(state.read_bits(place).shape)
        summed = tuple({axis for axes in self.summed.values() for axis in axes})
        values = integers(place.format, width, lots.shape, random)
        values = values * (lots == lots.max(axis=summed, keepdims=True))
        state.write(place, values * random.choice([1, 1j][: len(place.format.parts)], lots.shape))

    def _width(self, name: str) -> int:
        """Half of a sum's range goes to its start, and half to its terms."""
        widths = [precision(self.places[name].format)]
        floats = [n for n, place in self.places.items() if place.format.dtype]
        for output, formula in self.outputs.items():
            form = self.places[output].format
            if form.dtype and output == name and name not in formula.expr.names:
                widths.append(precision(form) - 1)
            elif form.dtype and name in formula.expr.names:
                degree = self.formulas[output].degree(floats)
                terms = prod(self.grid.shape[axis] for axis in self.summed[output])
                terms *= self.formulas[output].terms
                terms *= len(form.parts) ** (degree - 1)
                widths.append(max(0, (precision(form) - 1 - ceil(log2(terms))) // degree))
        return min(widths)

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
