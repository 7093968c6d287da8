"""Joins each instruction to its row: which registers it uses, and what it does with them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from gen.checker.formula import Formula
from gen.checker.instruction import Instruction, Operand
from gen.checker.isa import Isa, Row
from gen.checker.meaning import Grid, Meaning, Place
from gen.checker.numbers import Numbers
from gen.checker.state import WORD, words_of, words_per_register
from gen.errors import Problem, Refused, SpecError
from gen.expr import Scope, expr_at, new_scope
from gen.listing import Listing
from gen.placement import budget
from gen.values import Value, index

Role = Literal["read", "accumulate", "write"]


class Use(NamedTuple):
    role: Role
    operand: Operand


@dataclass(frozen=True)
class Access:
    """A value of a formula, in the operand that holds it."""

    operand: Operand
    place: Place
    words: list[int]
    negate: Numbers | None = None
    clears: bool = False  # the rest of the register becomes zero


@dataclass(frozen=True)
class Assignment:
    formula: Formula
    output: Access
    start: Access | None  # what the sum is added to
    summed: tuple[int, ...]


@dataclass
class Op(Value):
    instruction: Instruction
    row: Row
    scope: Scope
    uses: list[Use] = field(default_factory=list)
    grid: Grid | None = None
    inputs: dict[str, Access] = field(default_factory=dict)
    assignments: list[Assignment] = field(default_factory=list)

    @property
    def label(self) -> str:  # type: ignore[override]
        return self.instruction.mnemonic

    @property
    def accesses(self) -> list[Access]:
        return [*self.inputs.values(), *(assignment.output for assignment in self.assignments)]

    def member(self, name: str) -> Any:
        return index(self.scope, name)


@dataclass(frozen=True)
class _Plan:
    """A row's places before the registers are known: alike for most uses of an instruction."""

    grid: Grid
    places: dict[str, Place]
    negate: dict[str, Numbers]
    summed: list[tuple[int, ...]]


class Binder:
    def __init__(self, listing: Listing, isa: Isa) -> None:
        self.listing, self.isa, self.target = listing, isa, listing.target
        self.problems: list[Problem] = []  # instructions that break a rule
        self.unknown: list[Problem] = []  # instructions without a row
        self.in_order: list[Op | None] = []  # None stands for one of those
        self._plans: dict[object, _Plan] = {}
        shared = {name: listing.scope[name] for name in (*self.target.params, *self.target.lets)}
        self._scope = new_scope(
            {"target": self.target, **self.isa.data.section("tables"), **shared},
            has=self.target.has,
            overlap=Operand.overlaps,
        )

    def bind_all(self, instructions: list[Instruction]) -> list[Op]:
        for instruction in instructions:
            try:
                self.in_order.append(self._bind(instruction))
            except Refused as refusal:
                self.problems.append(instruction.origin.problem(refusal.reason))
            except SpecError as error:
                raise error.noting("for this instruction", instruction.origin.loc) from None
        ops = [op for op in self.in_order if op]
        for op, following in zip(ops, [*ops[1:], None], strict=False):
            op.scope["next"] = following
            try:
                for requirement in op.row.require:
                    requirement.enforce(op.scope)
            except Refused as refusal:
                self.problems.append(op.instruction.origin.problem(refusal.reason))
        return ops

    def _bind(self, instruction: Instruction) -> Op | None:
        name = instruction.mnemonic
        message = f"{name} has no row on {self.target.name}"
        for row, placeholders in self.isa.rows_for(name):
            absent = len(row.operands) - len(instruction.operands)
            if not 0 <= absent <= row.data.get("optional", 0):
                message = f"the row of {name} has {len(row.operands)} operands, not these"
            elif extra := [key for key in instruction.modifiers if key not in row.modifiers]:
                message = f"the row of {name} has no meaning for '{extra[0]}'"
            else:
                scope = {**self._scope, **placeholders, **row.modifiers, **instruction.modifiers}
                operands = [*instruction.operands, *[Operand("nothing")] * absent]
                scope |= dict(zip(row.operands, operands, strict=True))
                scope |= {key: Operand(file, file, size=1) for key, file in row.implicit.items()}
                scope["mnemonic"] = name
                if row.when.holds(scope):
                    return self._op(instruction, row, scope)
        cure = "Describe it under 'instructions', in the spec or in a target of your own"
        self.unknown.append(
            instruction.origin.problem(f"{message}, so it cannot be run. {cure}: see docs/isa.md")
        )
        return None

    def _op(self, instruction: Instruction, row: Row, scope: Scope) -> Op:
        for name, value in row.lets.items():
            scope[name] = value(scope)
        op = Op(instruction, row, scope)
        op.uses += [Use("read", scope[name]) for name in row.data.get("reads", ())]
        op.uses += [Use("write", scope[name]) for name in row.data.get("writes", ())]
        if row.meaning:
            self._add_meaning(op, row.meaning)
        op.uses = [use for use in op.uses if use.operand.file not in (None, "null")]
        return op

    def _add_meaning(self, op: Op, meaning: Meaning) -> None:
        plan = self._plan(op, meaning)
        op.grid = plan.grid

        def access(name: str, key: str, role: Role) -> Access:
            data = meaning.values[name].data
            operand = op.scope[op.row.check_operand(data.get(key, data["at"]), data, key)]
            op.uses.append(Use(role, operand))
            place = self._locate(plan.places[name], operand)
            clears = (
                role == "write" and "clears" in data and expr_at(data, "clears").holds(op.scope)
            )
            return Access(operand, place, words_of(place), plan.negate.get(name), clears)

        op.inputs = {name: access(name, "at", "read") for name in meaning.inputs}
        for formula, summed in zip(meaning.formulas, plan.summed, strict=True):
            start = access(formula.output, "from", "accumulate") if formula.accumulates else None
            output = access(formula.output, "at", "write")
            op.assignments.append(Assignment(formula, output, start, summed))

    def _plan(self, op: Op, meaning: Meaning) -> _Plan:
        instruction = op.instruction
        kinds = [(o.type, o.stride, o.size) for o in instruction.operands]
        lets = [op.scope[name] for name in op.row.lets]
        key = (op.row, instruction.mnemonic, repr((instruction.modifiers, kinds, lets)))
        if key not in self._plans:
            grid = Grid(meaning.loops, op.scope)
            values = meaning.values.items()
            places = {n: v.place(grid, self.isa.formats, self.target.lanes) for n, v in values}
            negate = {
                name: grid.tabulate(expr_at(value.data, "negate"), bool)[..., None, None] == 1
                for name, value in values
                if "negate" in value.data
            }
            summed = [meaning.summed_axes(f, grid, places[f.output]) for f in meaning.formulas]
            self._plans[key] = _Plan(
                grid, places, {n: f for n, f in negate.items() if f.any()}, summed
            )
        return self._plans[key]

    def _locate(self, place: Place, operand: Operand) -> Place:
        if operand.file is None:
            return place
        file = self.target.files.get(operand.file)
        bits = WORD * words_per_register(self.target, operand.file)
        if operand.element:
            operand.offset = operand.element * self.isa.formats[operand.type].bits
        within = np.asarray(place.bit + operand.offset)
        size = -(-(int(within.max()) + place.width) // bits)
        if operand.size and size > operand.size and not operand.type:
            raise Refused(f"{operand.text} is too short: its row reaches into register {size}")
        operand.size = max(operand.size, size)
        if operand.type:  # written without a size, it takes only the bits that it touches
            start = operand.number * bits
            operand.bits = range(start + int(within.min()), start + int(within.max()) + place.width)
        if file and operand.number + size > (count := budget(file, self.listing.scope)):
            last = f"{file.name}{count - 1}"
            raise Refused(f"{operand.text} takes {size} registers, and runs past {last}, the last")
        return place.moved(operand.file, np.asarray(within + operand.number * bits))
