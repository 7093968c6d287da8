"""A spec's `computes`, made concrete: where its values lie, and the results that it asks for."""

import numpy as np

from gen.errors import SpecError
from gen.expand import Grid, Listing
from gen.lang import Scope
from gen.model import Formula, Meaning, ValueDecl
from gen.verify.machine import ArrayFormula, Numbers, Place, State, compiled
from gen.verify.machine.places import indices, summed_axes


class Contract:
    """A further formula for an output goes on from the result of the one before."""

    def __init__(self, listing: Listing, meaning: Meaning, scope: Scope) -> None:
        self.listing, self.meaning, self.scope = listing, meaning, scope
        self.outputs: dict[str, Formula] = {}  # the first of each
        for formula in meaning.formulas:
            self.outputs.setdefault(meaning.output(formula).name, formula)
        self.formulas = {name: self.compiled(formula) for name, formula in self.outputs.items()}
        self.grid = Grid(meaning.loops, scope)
        for value in meaning.values.values():
            if not value.at:
                raise SpecError(f"value '{value.name}' needs 'at'", value.loc)
        self.places = {name: self.place(value) for name, value in meaning.values.items()}
        self.summed = {
            name: summed_axes(meaning, formula, self.grid, self.places[name])
            for name, formula in self.outputs.items()
        }
        sums = [n for n, f in self.outputs.items() if f.accumulates and not meaning.values[n].start]
        self.inputs = list(dict.fromkeys([*sums, *meaning.inputs]))

    def place(self, value: ValueDecl) -> Place:
        raise NotImplementedError

    def compiled(self, formula: Formula) -> ArrayFormula:
        return compiled(
            formula.expr, frozenset({*self.meaning.values, *self.meaning.loops}), formula.text
        )

    def names(self, state: State) -> Scope:
        return (
            self.scope
            | indices(self.grid)
            | {name: state.read(self.places[name]) for name in self.inputs}
        )

    def expected(self, start: State) -> State:
        scope, results = self.names(start), dict[str, Numbers]()
        for formula in self.meaning.formulas:
            name, first = formula.output, self.meaning.output(formula).start
            own = scope | ({name: results[name]} if name in results else {})
            result = self.compiled(formula)(
                own, self.grid.shape, self.summed[name] * formula.accumulates
            )
            if formula.accumulates:
                result = result + (
                    first.integer(scope, "'from'", -1 << 63)
                    if first and name not in results
                    else own[name]
                )
            results[name] = np.asarray(result)
        state = start.copy()
        for name, result in results.items():
            state.write(self.places[name], result)
        return state
