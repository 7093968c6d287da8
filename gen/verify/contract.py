"""A spec's `computes`, made concrete: where its values lie, and the results that it asks for."""

from functools import partial
from math import isfinite
from typing import Any

import numpy as np

from gen.errors import SpecError
from gen.expand import Grid, Listing
from gen.lang import Expr, Scope, describe
from gen.model import Formula, Meaning, ValueDecl
from gen.source import Fractional
from gen.source.data import REAL
from gen.verify.machine import ArrayFormula, Numbers, Place, State, compiled, numbers
from gen.verify.machine.places import indices, summed_axes

INEXACT = ("erf", "exp", "log", "rsqrt", "tanh")


class Expected(State):
    """The state that a contract asks for, and each output before it is rounded."""

    def __init__(self, words: dict[str, Numbers], exact: dict[str, Numbers]) -> None:
        self.words, self.exact = words, exact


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
        fractions = (name for name in read if isinstance(scope.get(name), float | Fractional))
        self.fractions = {name: float(scope[name]) for name in fractions}
        self.scope, self.grid = scope | self.fractions, Grid(meaning.loops, scope)
        self.tolerances: dict[str, list[float]] = {}  # relative, and then absolute
        self.ranges: dict[str, list[float]] = {}
        for value in meaning.values.values():
            self._read_limits(value)
        self.places = {name: self.place(value) for name, value in meaning.values.items()}
        self.summed = {
            name: summed_axes(meaning, formula, self.grid, self.places[name])
            for name, formula in self.outputs.items()
        }
        floats = [place.format for place in self.places.values() if place.format.dtype]
        if floats and not self.tolerances:
            self.scope["_rounded"] = partial(numbers.stored, max(floats, key=numbers.mantissa))

    def _read_limits(self, value: ValueDecl) -> None:
        if not value.at:
            raise SpecError(f"value '{value.name}' needs 'at'", value.loc)
        if tolerance := value.tolerance:
            parts = [_real(part, self.scope) for part in (tolerance.relative, tolerance.absolute)]
            if value.name not in self.outputs or min(parts) < 0:
                raise SpecError("only an output has a 'tolerance', and not below 0", tolerance.loc)
            self.tolerances[value.name] = parts
        if bounds := value.bounds:
            items = bounds.tree.args if bounds.tree.op == "list" else ()
            ends = [_real(Expr(bounds.source, bounds.loc, item), self.scope) for item in items]
            is_only_written = value.name in self.outputs and value.name not in self.inputs
            if is_only_written or len(ends) != 2 or ends[0] > ends[1]:
                message = "only an input has a 'range', which is [least, greatest]"
                raise SpecError(message, bounds.loc)
            self.ranges[value.name] = ends

    def place(self, value: ValueDecl) -> Place:
        raise NotImplementedError

    def compiled(self, formula: Formula) -> ArrayFormula:
        arrays = frozenset({*self.meaning.values, *self.meaning.loops, *self.fractions})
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
            for other in results.keys() & formula.expr.names - {name, *self.tolerances}:
                own[other] = numbers.stored(self.places[other].format, results[other])
            start = own.get(name) if formula.accumulates else None
            if formula.accumulates and first and name not in results:
                start = first.integer(scope, "'from'", -1 << 63)
            summed = self.summed[name] if formula.accumulates and sums else ()
            shape = self._shape_of(name) if self.meaning.reduced else self.grid.shape
            results[name] = np.asarray(self.compiled(formula)(own, shape, summed, start))
        return results

    def _shape_of(self, name: str) -> tuple[int, ...]:
        return tuple(n if a in self.summed[name] else 1 for a, n in enumerate(self.grid.shape))

    def expected(self, start: State) -> Expected:
        state = Expected(start.copy().words, self.results(self.names(start)))
        for name, result in state.exact.items():
            state.write(self.places[name], result)
        return state

    def wrong(self, name: str, have: Numbers, wanted: Expected) -> Numbers:
        """Where some values of an output are. One that is rounded rightly never is."""
        wrong = differ(have, wanted.read(self.places[name]))
        if name in self.tolerances:
            wrong = wrong & ~(abs(have - wanted.exact[name]) <= self.allowed(name, wanted))
        return wrong

    def allowed(self, name: str, wanted: Expected) -> Numbers:
        """How far each element of an output may be from its reference."""
        relative, absolute = self.tolerances[name]
        return np.asarray(np.nan_to_num(absolute + relative * abs(wanted.exact[name]), posinf=0))

    def advice(self, name: str, wanted: Expected, point: tuple[int, ...]) -> str:
        """What follows the wanted value, in the message for a wrong element."""
        if name in self.tolerances:
            shape = wanted.read_bits(self.places[name]).shape
            return f" ± {np.broadcast_to(self.allowed(name, wanted), shape)[point]:.2g}"
        is_inexact = any(node.op in INEXACT for node in self.meaning.nodes)
        return f" exactly, since '{name}' has no 'tolerance'" * is_inexact


def differ(a: Numbers, b: Numbers) -> Numbers:
    """Where two sets of results do. One NaN is as good as another."""
    return np.asarray((a != b) & ((a == a) | (b == b)))


def _real(expr: Expr, scope: Scope) -> float:
    def convert(value: Any) -> float:
        if not (type(value) in (int, float) or REAL.fullmatch(str(value))):
            raise SpecError(f"expected a number, not {describe(value)}")
        if not isfinite(number := float(str(value))):
            raise SpecError("this number is too large")
        return number

    return expr.converted(scope, convert)
