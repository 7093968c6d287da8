"""A spec's `computes`, made concrete: where its values lie, and the results that it asks for."""

from functools import partial

import numpy as np

from gen.errors import SpecError
from gen.expand import Grid, Listing
from gen.lang import Scope
from gen.model import Formula, Meaning, ValueDecl
from gen.verify.machine import ArrayFormula, Numbers, Place, State, compiled, numbers
from gen.verify.machine.places import indices, summed_axes


class Contract:
    """What code must compute. Its formulas apply in order, each to the results of those before."""

    def __init__(self, listing: Listing, meaning: Meaning, scope: Scope) -> None:
        self.listing, self.meaning = listing, meaning
        self.outputs: dict[str, Formula] = {}  # the first formula of each
        read: set[str] = set()
        for formula in meaning.formulas:
            output = meaning.output(formula)
            own = {output.name} if formula.accumulates and not output.start else set()
            read |= (formula.expr.names | own) - self.outputs.keys()
            self.outputs.setdefault(output.name, formula)
        self.inputs = [name for name in meaning.values if name in read]
        self.scope, self.grid = scope, Grid(meaning.loops, scope)
        for value in meaning.values.values():
            if not value.at:
                raise SpecError(f"value '{value.name}' needs 'at'", value.loc)
        self.places = {name: self.place(value) for name, value in meaning.values.items()}
        self.summed = {
            name: summed_axes(meaning, formula, self.grid, self.places[name])
            for name, formula in self.outputs.items()
        }
        if floats := [place.format for place in self.places.values() if place.format.dtype]:
            widest = max(floats, key=numbers.mantissa)
            self.scope = scope | {"_rounded": partial(numbers.stored, widest)}

    def place(self, value: ValueDecl) -> Place:
        raise NotImplementedError

    def compiled(self, formula: Formula) -> ArrayFormula:
        arrays = frozenset({*self.meaning.values, *self.meaning.loops})
        wide = frozenset(n for n, it in self.places.items() if it.format.name in ("u64", "b64"))
        return compiled(formula.expr, arrays, formula.text, False, wide)

    def names(self, state: State) -> Scope:
        inputs = {name: state.read(self.places[name]) for name in self.inputs}
        return self.scope | indices(self.grid) | inputs

    def results(self, scope: Scope, sums: bool = True) -> dict[str, Numbers]:
        """Each output, before it is stored. Without `sums`, each sum has just one term."""
        results: dict[str, Numbers] = {}
        for formula in self.meaning.formulas:
            name, first = formula.output, self.meaning.output(formula).start
            # Its own output goes on unrounded, as a sum does in a wider register.
            own = scope | results
            for other in results.keys() & formula.expr.names - {name}:
                own[other] = numbers.stored(self.places[other].format, results[other])
            start = own.get(name) if formula.accumulates else None
            if formula.accumulates and first and name not in results:
                start = first.integer(scope, "'from'", -1 << 63)
            summed = self.summed[name] if formula.accumulates and sums else ()
            results[name] = np.asarray(self.compiled(formula)(own, self.grid.shape, summed, start))
        return results

    def expected(self, start: State) -> State:
        state = start.copy()
        for name, result in self.results(self.names(start)).items():
            state.write(self.places[name], result)
        return state


def differ(a: Numbers, b: Numbers) -> Numbers:
    """Where two sets of results do. One NaN is as good as another."""
    return np.asarray((a != b) & ((a == a) | (b == b)))
