"""Joins each instruction to its row: which registers it uses, and how."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from gen.errors import Problem, Refused, SpecError
from gen.expand import Grid, Listing, Spread, Table, budget, spread
from gen.lang import Expr, Scope, Value, index, new_scope
from gen.model import Meaning, Row, Side
from gen.sync.instruction import Instruction, Operand

Role = Literal["read", "accumulate", "write"]


class Use(NamedTuple):
    role: Role
    operand: Operand


@dataclass(frozen=True, eq=False)
class Plan:
    """Where a row's values lie in its operands: alike for most uses of an instruction."""

    meaning: Meaning
    grid: Grid
    spreads: dict[str, Spread]
    negate: dict[str, Table]


@dataclass
class Op(Value):
    instruction: Instruction
    row: Row
    scope: Scope
    uses: list[Use] = field(default_factory=list)
    plan: Plan | None = None  # None for a row without a formula

    @property
    def label(self) -> str:  # type: ignore[override]
        return self.instruction.mnemonic

    def member(self, name: str) -> Any:
        return index(self.scope, name)

    def operands_for(self, side: Side) -> list[Operand]:
        is_meant = self.row.tags.intersection(side.tags)
        return [operand for role, operand in self.uses if is_meant and role in side.roles]

    def operand(self, name: Expr | None) -> Operand:
        """The one that a value's `at` or `from` names."""
        assert name
        found: Operand = self.scope[name.source]
        return found


class Binder:
    def __init__(self, listing: Listing) -> None:
        self.listing, self.isa, self.target = listing, listing.isa, listing.target
        self.problems: list[Problem] = []  # instructions that break a rule
        self.unknown: list[Problem] = []  # instructions without a row
        self.in_order: list[Op | None] = []  # None stands for one of those
        self._plans: dict[object, Plan] = {}
        self._old_names = {new: old for old, new in self.target.renames.items()}
        shared = {n: listing.scope[n] for n in ("target", *self.target.params, *self.target.lets)}
        names = self.isa.tables | shared
        self._scope = new_scope(names, has=self.target.has, overlap=Operand.overlaps)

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
        for row, placeholders in self.isa.rows_for(name, self._old_names.get(name, "")):
            absent = len(row.operands) - len(instruction.operands)
            if not 0 <= absent <= row.optional:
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
        message += f", so it cannot be run. {cure}: see docs/isa.md"
        self.unknown.append(instruction.origin.problem(message))
        return None

    def _op(self, instruction: Instruction, row: Row, scope: Scope) -> Op:
        for operand in instruction.operands:
            operand.is_zero = self.target.named_registers.get(operand.file or "") == "zero"
        for name, value in row.lets.items():
            scope[name] = value(scope)
        op = Op(instruction, row, scope)
        op.uses += [Use("read", scope[name]) for name in row.reads]
        op.uses += [Use("write", scope[name]) for name in row.writes]
        if row.meaning:
            self._add_meaning(op, row.meaning)
        op.uses = [use for use in op.uses if use.operand.is_register]
        return op

    def _add_meaning(self, op: Op, meaning: Meaning) -> None:
        plan = op.plan = self._plan(op, meaning)

        def use(role: Role, value: str, operand: Expr | None) -> None:
            op.uses.append(Use(role, op.operand(operand)))
            self._measure(op.operand(operand), plan.spreads[value])

        for name in meaning.inputs:
            use("read", name, meaning.values[name].at)
        for formula in meaning.formulas:
            output = meaning.output(formula)
            if formula.accumulates:
                use("accumulate", output.name, output.start or output.at)
            use("write", output.name, output.at)

    def _plan(self, op: Op, meaning: Meaning) -> Plan:
        instruction = op.instruction
        kinds = [(o.type, o.stride, o.size) for o in instruction.operands]
        lets = [op.scope[name] for name in op.row.lets]
        key = (op.row, instruction.mnemonic, repr((instruction.modifiers, kinds, lets)))
        if key not in self._plans:
            grid, values = Grid(meaning.loops, op.scope), meaning.values.items()
            spreads = {n: spread(v, grid, self.isa, self.target.lanes) for n, v in values}
            negate = {n: grid.tabulate(v.negate, bool) for n, v in values if v.negate}
            self._plans[key] = Plan(meaning, grid, spreads, negate)
        return self._plans[key]

    def _measure(self, operand: Operand, value: Spread) -> None:
        """Work out how far an operand reaches, which some assemblers leave unsaid."""
        if operand.file is None:
            return
        file, bits = self.target.files.get(operand.file), self.target.register_bits(operand.file)
        if operand.element:
            operand.offset = operand.element * self.isa.format(operand.type).bits
        size = -(-(operand.offset + value.bits.stop) // bits)
        if operand.size and size > operand.size and not operand.type:
            raise Refused(f"{operand.text} is too short: its row reaches into register {size}")
        operand.size = max(operand.size, size)
        if operand.type:  # written without a size, it takes only the bits that it touches
            start = operand.number * bits + operand.offset
            operand.bits = range(start + value.bits.start, start + value.bits.stop)
        if file and operand.number + size > (count := budget(file, self.listing.scope)):
            last = f"{file.name}{count - 1}"
            raise Refused(f"{operand.text} takes {size} registers, and runs past {last}, the last")
