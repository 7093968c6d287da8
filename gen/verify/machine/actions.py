"""An instruction, ready to run: the place of each value of its formulas."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from gen.expand import Listing
from gen.lang import Expr, new_scope
from gen.model import Formula
from gen.sync import Op, Operand, Plan
from gen.verify.machine import numbers
from gen.verify.machine.numbers import Numbers
from gen.verify.machine.places import Place, as_array, place_of, summed_axes
from gen.verify.machine.state import words_of


@dataclass(frozen=True)
class Access:
    """A value of a formula, in the operand that holds it."""

    operand: Operand
    place: Place
    words: list[int]
    constant: Numbers | None  # what is read, where the operand is no register
    negate: Numbers | None
    clears: bool  # the rest of the register becomes zero


@dataclass(frozen=True)
class Assignment:
    formula: Formula
    output: Access
    start: Access | None  # what the sum is added to
    summed: tuple[int, ...]


@dataclass(frozen=True)
class Action:
    op: Op
    inputs: dict[str, Access] = field(default_factory=dict)
    assignments: list[Assignment] = field(default_factory=list)

    @property
    def reads(self) -> list[Access]:
        return [*self.inputs.values(), *(a.start for a in self.assignments if a.start)]

    @property
    def writes(self) -> list[Access]:
        return [assignment.output for assignment in self.assignments]


def prepare(op: Op, listing: Listing) -> Action:
    if not (plan := op.plan):
        return Action(op)
    meaning, (places, negate, summed) = plan.meaning, _as_arrays(plan)

    def access(name: str, at: Expr | None, writes: bool = False) -> Access:
        operand, place, constant = op.operand(at), places[name], None
        if operand.file and operand.is_register:
            first = operand.number * listing.target.register_bits(operand.file) + operand.offset
            place = replace(place, file=operand.file, bit=np.asarray(place.bit + first))
        else:
            constant = _constant(operand, place, listing)
        clears = writes and meaning.values[name].clears.holds(op.scope)
        return Access(operand, place, words_of(place), constant, negate.get(name), clears)

    assignments = []
    for formula, axes in zip(meaning.formulas, summed, strict=True):
        output = meaning.output(formula)
        start = access(output.name, output.start or output.at) if formula.accumulates else None
        assignments.append(Assignment(formula, access(output.name, output.at, True), start, axes))
    return Action(op, {n: access(n, meaning.values[n].at) for n in meaning.inputs}, assignments)


@lru_cache(maxsize=256)
def _as_arrays(plan: Plan) -> tuple[dict[str, Place], dict[str, Numbers], list[tuple[int, ...]]]:
    places = {name: place_of(spread) for name, spread in plan.spreads.items()}
    negate = {n: as_array(t)[..., None, None] == 1 for n, t in plan.negate.items() if any(t.cells)}
    meaning = plan.meaning
    summed = [summed_axes(meaning, f, plan.grid, places[f.output]) for f in meaning.formulas]
    return places, negate, summed


def _constant(operand: Operand, place: Place, listing: Listing) -> Numbers:
    form, value, rules = place.format, operand.constant, listing.target.constants
    if operand.type or place.lane is not None:  # the same in every element
        if isinstance(value, float) or not operand.as_bits:
            return np.full((1, 1), value)
        return numbers.decode(form, np.full((1, 1), value % (1 << form.bits), np.uint64))
    scope = new_scope({"value": value, "bits": form.bits, "is_float": bool(form.dtype)})
    if isinstance(value, float):
        written_as = form if form.dtype else rules.float_type.converted(scope, listing.isa.format)
        bits = int(numbers.encode(written_as, value))
    else:
        bits = rules.integer_bits.integer(scope, "'integer_bits'", -1 << 64) % (1 << 64)
    shifts = np.minimum(place.bit, 63).astype(np.uint64)[..., None, None]
    return numbers.decode(form, np.full((1, 1), bits, np.uint64) >> shifts & numbers.mask(form))
