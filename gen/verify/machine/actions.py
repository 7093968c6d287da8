"""An instruction, ready to run: the place of each value of its formulas."""

from collections import Counter
from dataclasses import field, replace
from functools import cached_property, lru_cache

import numpy as np

from gen.analysis import ControlFlowGraph, Op, Operand, Plan
from gen.errors import Loc
from gen.expand import Listing
from gen.expand.bindings import bindings
from gen.lang import Expr, Scope, new_scope
from gen.model import WORD, Format, Formula, Target, ValueDecl
from gen.record import Record
from gen.verify.machine import numbers
from gen.verify.machine.faults import Unmodelled
from gen.verify.machine.numbers import Numbers
from gen.verify.machine.places import Place, as_array, indices, place_of, summed_axes
from gen.verify.machine.state import words_of, words_per_register

CODE_ADDRESS = 0x7000_0000_0000


class Access(Record):
    """A value of a formula, in the operand that holds it; or, with none, in memory."""

    value: ValueDecl
    spread: Place  # within the operand
    operand: Operand | None = None
    place: Place | None = None  # of the value; or of the whole operand, where `is_whole`
    constant: Numbers | None = None  # in its stead, where the operand is no register
    is_whole: bool = False  # for a mask, or a value that goes `through` a formula
    negate: Numbers | None = None
    clears: bool = False  # the rest of the register becomes zero

    @cached_property
    def words(self) -> list[int]:
        return words_of(self.place) if self.place else []


class Assignment(Record):
    """One formula of an instruction, and where its result goes."""

    formula: Formula
    output: Access
    start: Access | None  # what the sum is added to
    summed: tuple[int, ...]


class Action(Record):
    """An `Op` with the places of its values worked out, so that it can run many times."""

    op: Op
    position: int
    arrays: frozenset[str] = frozenset()  # the names that stand for arrays, in its formulas
    inputs: dict[str, Access] = field(default_factory=dict)
    assignments: list[Assignment] = field(default_factory=list)

    @property
    def reads(self) -> list[Access]:
        return [*self.inputs.values(), *(a.start for a in self.assignments if a.start)]

    @property
    def writes(self) -> list[Access]:
        return [assignment.output for assignment in self.assignments]

    @cached_property
    def scope(self) -> Scope:
        """What its formulas see that is the same on every run."""
        op = self.op
        assert op.plan
        own = {*op.plan.meaning.values, *op.plan.meaning.names, *op.row.descriptors}
        following = CODE_ADDRESS + op.instruction.address + op.instruction.size
        outer = {name: value for name, value in op.scope.items() if name not in own}
        return {"pc": following} | outer | indices(op.plan.grid)


class Program(dict[int, Action]):
    """The actions by position, each prepared when it is first asked for."""

    def __init__(self, listing: Listing, cfg: ControlFlowGraph) -> None:
        self.listing, self.cfg = listing, cfg

    def __missing__(self, position: int) -> Action:
        if position in self.cfg.unknown and self.listing.memory:
            raise Unmodelled(self.cfg.unknown[position])
        action = self[position] = _prepare(self.cfg.ops[position], position, self.listing)
        return action

    @cached_property
    def bindings(self) -> dict[Loc, list[Loc]]:
        return bindings(self.listing)

    def never_ran(self, times: Counter[int]) -> list[Loc]:
        return [op.instruction.origin.loc for at, op in self.cfg.ops.items() if not times[at]]

    def in_order(self) -> list[Action]:
        return [self[position] for position in self.cfg.ops]


def operand_words(target: Target, operand: Operand) -> list[int]:
    """The 32-bit words of its file that an operand covers."""
    scale = words_per_register(target, operand.file or "")
    return [number * scale + word for _, number in operand.cells for word in range(scale)]


def _prepare(op: Op, position: int, listing: Listing) -> Action:
    if not (plan := op.plan):
        return Action(op, position)
    meaning, (places, negate, summed) = plan.meaning, _as_arrays(plan)

    def access(name: str, at: Expr | None, writes: bool = False) -> Access:
        value, spread = meaning.values[name], places[name]
        if not at:
            return Access(value, spread)
        operand, place, constant = op.operand(at), spread, None
        if is_whole := bool(value.through or spread.format.mask):
            bits = listing.target.lanes if spread.format.mask else spread.format.bits
            place = _whole(max(WORD, bits))
        clears = writes and value.clears.holds(op.scope)
        if not operand.file or operand.is_zero:
            constant = _constant(operand, place, spread.format, listing)
            return Access(value, spread, operand, None, constant, is_whole, negate.get(name))
        width = listing.target.register_bits(operand.file)
        first = operand.number * width
        if operand.listed:
            which, bit = np.divmod(place.bit, width)
            bit = np.asarray(np.array(operand.listed)[which] * width + bit)
            place = replace(place, file=operand.file, bit=bit)
        elif is_whole:
            place, spread = _moved(place, operand.file, first), _moved(spread, "", operand.offset)
        else:
            place = _moved(place, operand.file, first + operand.offset)
        return Access(value, spread, operand, place, None, is_whole, negate.get(name), clears)

    assignments = []
    for formula, axes in zip(meaning.formulas, summed, strict=True):
        output = meaning.output(formula)
        start = access(output.name, output.start or output.at) if formula.accumulates else None
        assignments.append(Assignment(formula, access(output.name, output.at, True), start, axes))
    arrays = {*meaning.values, *meaning.loops, *meaning.names, *op.row.descriptors}
    arrays |= {*op.row.effects, "lane", "wave", "is_on"}
    inputs = {name: access(name, meaning.values[name].at) for name in meaning.inputs}
    return Action(op, position, frozenset(arrays), inputs, assignments)


@lru_cache(maxsize=4096)
def _moved(place: Place, file: str, bits: int) -> Place:
    """Instructions share it, and with it the indices that it works out."""
    return replace(place, file=file, bit=np.asarray(place.bit + bits))


@lru_cache
def _whole(bits: int) -> Place:
    return Place(Format(f"u{bits}", bits, signed=False), "", np.array(0))


@lru_cache(maxsize=256)
def _as_arrays(plan: Plan) -> tuple[dict[str, Place], dict[str, Numbers], list[tuple[int, ...]]]:
    places = {name: place_of(spread) for name, spread in plan.spreads.items()}
    negate = {n: as_array(t)[..., None, None] == 1 for n, t in plan.negate.items() if any(t.cells)}
    meaning = plan.meaning
    summed = [
        summed_axes(meaning, f, plan.grid, places[f.output]) if meaning.output(f).at else ()
        for f in meaning.formulas
    ]
    return places, negate, summed


def _constant(operand: Operand, place: Place, meant: Format, listing: Listing) -> Numbers:
    """Its value at `place`, for an instruction that takes it as `meant`."""
    form, value, rules = place.format, operand.constant, listing.target.constants
    if operand.type or place.lane is not None:  # the same in every element
        if isinstance(value, float) or not operand.as_bits:
            return np.full((1, 1), value)
        return numbers.decode(form, np.full((1, 1), value % (1 << form.bits), np.uint64))
    scope = new_scope({"value": value, "bits": meant.bits, "is_float": bool(meant.dtype)})
    if isinstance(value, float):
        written_as = meant if meant.dtype else rules.float_type.converted(scope, listing.isa.format)
        bits = int(numbers.encode(written_as, value))
    else:
        bits = rules.integer_bits.integer(scope, "'integer_bits'", -1 << 64) % (1 << 64)
    shifts = np.minimum(place.bit, 63).astype(np.uint64)[..., None, None]
    return numbers.decode(form, np.full((1, 1), bits, np.uint64) >> shifts & numbers.mask(form))
