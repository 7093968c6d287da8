"""A spec's `computes`, made concrete: inputs to try, and the results that they must give."""

from __future__ import annotations

from math import ceil, log2, prod
from typing import Any

import numpy as np

from gen.checker.emulator import SEED
from gen.checker.meaning import Grid, Meaning, Place, ValueDecl
from gen.checker.numbers import Formats, Numbers
from gen.checker.state import State, words_of
from gen.errors import SpecError
from gen.expr import expr_at
from gen.listing import Listing
from gen.registers import Array, Register
from gen.values import describe


class Contract:
    def __init__(self, listing: Listing, formats: Formats) -> None:
        self.listing = listing
        self.meaning = Meaning(listing.body.data["computes"], "'computes'")
        self.grid = Grid(self.meaning.loops, listing.scope)
        self.arrays: dict[str, Array] = {}  # by value
        self.places = {n: self._place(value, formats) for n, value in self.meaning.values.items()}
        self.outputs = {formula.output: formula for formula in self.meaning.formulas}
        self.summed = {
            name: self.meaning.summed_axes(formula, self.grid, self.places[name])
            for name, formula in self.outputs.items()
        }
        sums = [name for name, formula in self.outputs.items() if formula.accumulates]
        self.inputs = list(dict.fromkeys([*sums, *self.meaning.inputs]))

    def _place(self, value: ValueDecl, formats: Formats) -> Place:
        value.data.need("at", f"value '{value.name}'")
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

        start = self.grid.tabulate(expr_at(value.data, "at"), first_bit)
        place = value.place(self.grid, formats, self.listing.target.lanes)
        array, bit = self.arrays[value.name], np.asarray(start + place.bit)
        if (bit + place.width > np.reshape(run_ends, start.shape)).any():
            message = f"as {place.format.name}, '{value.name}' runs past the end of {array.name}"
            raise SpecError(message, value.data.loc)
        return place.moved(array.file.name, bit)

    def input_words(self) -> set[tuple[str, int]]:
        return {
            (self.places[n].file, word) for n in self.inputs for word in words_of(self.places[n])
        }

    def fill(self, state: State, wide_trials: int) -> None:
        """Give floats values for which every order of summing is exact.

        Integers keep their random bits. The last two trials are all negative, and all ones.
        """
        random = np.random.default_rng(SEED + 1)
        for name in self.inputs:
            place, form = self.places[name], self.places[name].format
            if form.dtype:
                shape = state.read_bits(place).shape
                parts = [form.integers(self._width(name), shape, random) for _ in form.parts]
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
            for output, formula in self.outputs.items()
        )

    def _fill_wide(self, state: State, name: str, random: np.random.Generator) -> None:
        """Narrow inputs would hide lost precision. So one factor takes every bit of its mantissa,
        for one term of each sum; the other terms and C are 0, and the other factors 1."""
        for other in self.inputs:
            state.write(self.places[other], np.full((1, 1), int(other not in self.outputs)))
        place = self.places[name]
        sums = [self.places[output].format for output in self.outputs]
        width = min(form.precision for form in (place.format, *sums) if form.dtype)
        lots = random.random(state.read_bits(place).shape)
        summed = tuple({axis for axes in self.summed.values() for axis in axes})
        values = place.format.integers(width, lots.shape, random)
        values = values * (lots == lots.max(axis=summed, keepdims=True))
        state.write(place, values * random.choice([1, 1j][: len(place.format.parts)], lots.shape))

    def _width(self, name: str) -> int:
        """Half of a sum's range goes to its start, and half to its terms."""
        widths = [self.places[name].format.precision]
        floats = [n for n, place in self.places.items() if place.format.dtype]
        for output, formula in self.outputs.items():
            form = self.places[output].format
            if form.dtype and output == name and name not in formula.names:
                widths.append(form.precision - 1)
            elif form.dtype and name in formula.names:
                degree = formula.degree(floats)
                terms = formula.terms * prod(self.grid.shape[a] for a in self.summed[output])
                terms *= len(form.parts) ** (degree - 1)
                widths.append(max(0, (form.precision - 1 - ceil(log2(terms))) // degree))
        return min(widths)

    def expected(self, start: State) -> State:
        scope = {**self.listing.scope, **self.grid.indices}
        scope |= {name: start.read(self.places[name]) for name in self.inputs}
        state = start.copy()
        for name, formula in self.outputs.items():
            result: Numbers = formula.evaluate(scope, self.grid.shape, self.summed[name])
            state.write(self.places[name], scope[name] + result if formula.accumulates else result)
        return state

    def label(self, name: str, point: tuple[int, ...], part: int) -> str:
        """An element by the indices that it depends on, as in A[3,0].re."""
        value, place = self.meaning.values[name], self.places[name]
        read = expr_at(value.data, "at").names | value.slot.names
        read |= value.lane.names if value.lane else set()
        axes = zip(self.grid.axes.items(), point, strict=True)
        indices = {axis: items[n] for (axis, items), n in axes if axis in read}
        items = [f"{axis}={n}" if len(indices) > 2 else str(n) for axis, n in indices.items()]
        label = self.arrays[name].name + (f"[{','.join(items)}]" if items else "")
        return f"{label}.{place.format.parts[part]}".rstrip(".")
