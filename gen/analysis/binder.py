"""Finds the row of each instruction."""

from collections.abc import Iterator
from typing import Any

from gen.analysis.instruction import Instruction, Operand
from gen.analysis.ops import Op, Plan, Role, Use
from gen.analysis.syntax import syntax_of
from gen.errors import Refused
from gen.expand import Grid, Listing, Spread, budget, spread
from gen.lang import Expr, Scope, new_scope
from gen.model import Meaning, Row
from gen.model.reading import BUILT_IN
from gen.model.row import read_row
from gen.source import Map

LONGEST_RUN = 20  # in operands; LLVM looks back five instructions


class NoRow(Refused):
    """No row fits an instruction, so nothing is known of it."""


def _rewrites(op: Op | None, tag: str) -> bool:
    """Whether the run of such instructions that ends here writes a register that it reads."""
    uses: list[Use] = []
    while op and tag in op.tags and len(uses) < LONGEST_RUN:
        uses, op = uses + op.uses, op.scope.get("previous")
    written = [use.operand for use in uses if use.role == "write"]
    return any(use.operand.overlaps(w) for use in uses if use.role != "write" for w in written)


FUNCTIONS = {"overlap": Operand.overlaps, "rewrites": _rewrites}


def _filled(given: Any, default: Any) -> Any:
    """A list such as op_sel may leave out what a third source would have."""
    is_partial = isinstance(given, list) and isinstance(default, list) and len(default) == 3
    return [*given, *default[len(given) :]] if is_partial else given


class Binder:
    """Turns each instruction into an `Op`, by the first row that fits it."""

    def __init__(self, listing: Listing, is_typed: bool = False) -> None:
        """`is_typed` where the instructions are as a person wrote them."""
        self.is_typed = is_typed
        self.listing, self.isa, self.target = listing, listing.isa, listing.target
        self._plans: dict[object, Plan] = {}
        self.syntax = syntax_of(listing)
        self._files: dict[str | None, int] = {}
        self._old_names = {new: old for old, new in self.target.renames.items()}
        shared = {n: listing.scope[n] for n in ("target", *self.target.params, *self.target.lets)}
        functions = {**FUNCTIONS, "warn": listing.library.warn}
        self.scope = new_scope(self.isa.tables | shared, has=self.target.has, **functions)

    def _bits(self, uses: list[Use]) -> tuple[int, int]:
        """Of all the registers, and of those written."""
        bits = written = 0
        for role, operand, _ in uses:
            first = 1024 * self._files.setdefault(operand.file, len(self._files)) + operand.number
            bits |= (own := (1 << (operand.size or 1)) - 1 << first)
            written |= own if role == "write" else 0
        return bits, written

    def bind(self, instruction: Instruction) -> Op:
        """Raises NoRow; or Refused, for operands that cannot be."""
        name = instruction.mnemonic
        message = f"{name} has no row on {self.target.name}"
        for row, placeholders in self.rows(instruction.stem or name):
            absent = len(row.operands) - len(instruction.operands)
            if not 0 <= absent <= row.optional:
                message = f"the row of {name} has {len(row.operands)} operands, not these"
            elif extra := [key for key in instruction.modifiers if key not in row.modifiers]:
                message = f"the row of {name} has no meaning for '{extra[0]}'"
            else:
                scope = {**self.scope, **placeholders, **row.modifiers}
                scope |= {k: _filled(v, row.modifiers[k]) for k, v in instruction.modifiers.items()}
                operands = [*instruction.operands, *[Operand("nothing")] * absent]
                scope |= dict(zip(row.operands, operands, strict=True))
                scope |= {key: self._implicit(text) for key, text in row.implicit.items()}
                scope |= {"mnemonic": name, "with_next": instruction.with_next}
                if row.when.holds(scope):
                    return self._op(instruction, row, scope)
        fix = "Describe it under 'instructions', in the spec or in a target of your own"
        raise NoRow(f"{message}, so it cannot be run. {fix}: see docs/isa.md")

    def rows(self, name: str) -> Iterator[tuple[Row, dict[str, int | str]]]:
        """People leave out the suffix of a form, where its modifiers tell."""
        yield from self.isa.rows_for(name, self._old_names.get(name, ""))
        if self.is_typed:
            yield from self.isa.rows_for(*(name + suffix for suffix in self.isa.suffixes))

    def placeholder(self, instruction: Instruction) -> Op:
        """For an instruction without a row; or for a `drain`, which takes no time."""
        data = Map(BUILT_IN, wait_states=int(bool(instruction.mnemonic)))
        scope = self.scope | {"mnemonic": instruction.mnemonic}
        op = Op(instruction, read_row("", Map(BUILT_IN, **{"": data})), scope, self.isa)
        named = [Use("read", o, "") for o in instruction.operands if o.is_register]
        op.registers = self._bits(named)[0]
        return op

    def _implicit(self, text: str) -> Operand:
        operand = self.syntax.operand(text)
        operand.size = operand.size or 1
        operand.is_zero = self.target.named_registers.get(text) == "zero"
        return operand

    def _op(self, instruction: Instruction, row: Row, scope: Scope) -> Op:
        for operand in instruction.operands:
            operand.is_zero = self.target.named_registers.get(operand.file or "") == "zero"
            if self.is_typed and "[" in (operand.file or ""):  # a symbol that another file sets
                message = "is no register, number or label that tilegen can work out"
                raise Refused(f"'{operand.text}' {message}")
        for name, value in row.lets.items():
            scope[name] = value(scope)
        tags = frozenset(tag for tag, holds in row.tags.items() if holds.holds(scope))
        op = Op(instruction, row, scope, self.isa, tags)
        described = [name for descriptor in row.descriptors.values() for name in descriptor.at]
        op.uses += [Use("read", scope[name], name) for name in [*row.reads, *described]]
        op.uses += [Use("write", scope[name], name) for name in row.writes]
        op.uses += [Use("read", instruction.guard, "")] if instruction.guard else []
        if row.meaning:
            self._add_meaning(op, row.meaning)
        op.uses = [use for use in op.uses if use.operand.is_register]
        op.registers, op.written = self._bits(op.uses)
        return op

    def _add_meaning(self, op: Op, meaning: Meaning) -> None:
        plan = op.plan = self._plan(op, meaning)

        def use(role: Role, value: str, operand: Expr | None) -> None:
            if operand:
                op.uses.append(Use(role, op.operand(operand), operand.source))
                self._measure(op.operand(operand), plan.spreads[value])
            else:
                op.memory.append((meaning.values[value].memory, role))

        for name in meaning.inputs:
            use("read", name, meaning.values[name].at)
        for formula in meaning.formulas:
            output = meaning.output(formula)
            if formula.accumulates:
                use("accumulate", output.name, output.start or output.at)
            use("write", output.name, output.at)

    def _plan(self, op: Op, meaning: Meaning) -> Plan:
        """Made once for all the uses of a row that agree in the names that it depends on."""
        names, attributes = meaning.placed_by

        def told(fact: Any) -> Any:
            if isinstance(fact, Operand):
                return [getattr(fact, name, None) for name in attributes]
            return id(fact) if isinstance(fact, dict) else fact

        key = op.row, repr([told(op.scope.get(name)) for name in names])
        if key not in self._plans:
            grid, values = Grid(meaning.loops, op.scope), meaning.values.items()
            spreads = {n: spread(v, grid, self.isa, self.target.lanes) for n, v in values}
            negate = {n: grid.tabulate(v.negate, bool) for n, v in values if v.negate}
            self._plans[key] = Plan(meaning, grid, spreads, negate)
        return self._plans[key]

    def _measure(self, operand: Operand, value: Spread) -> None:
        """Work out how far an operand reaches, which some assemblers leave unsaid."""
        if not operand.file or operand.is_zero:
            return
        file, bits = self.target.files.get(operand.file), self.target.register_bits(operand.file)
        if operand.element:
            operand.offset = operand.element * self.isa.format(operand.type).bits
        reach = self.target.lanes if value.format.mask else operand.offset + value.bits.stop
        size = -(-reach // bits)
        if operand.size and size > operand.size and not operand.type:
            raise Refused(f"{operand.text} is too short: its row reaches into register {size}")
        operand.size = max(operand.size, size)
        if operand.type:  # written without a size, it takes only the bits that it touches
            start = operand.number * bits + operand.offset
            operand.bits = range(start + value.bits.start, start + value.bits.stop)
        if file and operand.number + size > (count := budget(file, self.listing.scope)):
            last = f"{file.name}{count - 1}"
            raise Refused(f"{operand.text} takes {size} registers, and runs past {last}, the last")
