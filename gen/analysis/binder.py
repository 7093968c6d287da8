"""Finds the row of each instruction."""

from collections.abc import Iterator
from typing import Any

from gen.analysis.instruction import Instruction, Operand
from gen.analysis.ops import Op, Plan, Role, Use
from gen.analysis.syntax.amdgpu import read_operand
from gen.errors import Refused
from gen.expand import Grid, Listing, Spread, budget, spread
from gen.lang import Expr, Scope, new_scope
from gen.model import Meaning, Row
from gen.model.record import BUILT_IN
from gen.model.row import read_row
from gen.source import Map

LONGEST_RUN = 20  # in operands; LLVM looks back five instructions


class NoRow(Refused):
    pass


def _rewrites(op: Op | None, tag: str) -> bool:
    """Whether the run of such instructions that ends here writes a register that it reads."""
    uses: list[Use] = []
    while op and tag in op.tags and len(uses) < LONGEST_RUN:
        uses, op = uses + op.uses, op.scope.get("previous")
    written = [use.operand for use in uses if use.role == "write"]
    return any(use.operand.overlaps(w) for use in uses if use.role != "write" for w in written)


def _filled(given: Any, default: Any) -> Any:
    """A list such as op_sel may leave out what a third source would have."""
    return (
        [*given, *default[len(given) : 3]]
        if isinstance(given, list) and isinstance(default, list) and len(default) == 3
        else given
    )


class Binder:
    def __init__(self, listing: Listing, is_typed: bool = False) -> None:
        """`is_typed` where the instructions are as a person wrote them."""
        self.is_typed = is_typed
        self.listing, self.isa, self.target = listing, listing.isa, listing.target
        self._plans: dict[object, Plan] = {}
        self._first: dict[object, Op] = {}  # of each shape
        self._asked: dict[str, set[str] | None] = {}
        self._files: dict[str | None, int] = {}
        self._old_names = {new: old for old, new in self.target.renames.items()}
        shared = {n: listing.scope[n] for n in ("target", *self.target.params, *self.target.lets)}
        self.scope = new_scope(
            self.isa.tables | shared,
            has=self.target.has,
            overlap=Operand.overlaps,
            rewrites=_rewrites,
        )

    def bind(self, instruction: Instruction) -> Op:
        """Raises NoRow; or Refused, for operands that cannot be."""
        if (shape := self._shape(instruction)) in self._first:
            return self._twin(self._first[shape], instruction)
        op = self._bind(instruction)
        is_own = any(
            op.row is row
            for row, _ in self.isa.rows_for(op.label, self._old_names.get(op.label, ""))
        )
        if (
            shape
            and is_own
            and not any(isinstance(op.scope[name], Operand) for name in op.row.lets)
        ):
            self._first[shape] = op
        return op

    def _shape(self, instruction: Instruction) -> object:
        """All that its rows can tell of it, unless they ask for a register's number."""
        name, operands = instruction.mnemonic, instruction.operands
        if name not in self._asked:
            asked = [row.asks for row, _ in self.isa.rows_for(name, self._old_names.get(name, ""))]
            self._asked[name] = (
                None if None in asked or not asked else {n for names in asked for n in names or ()}
            )
        if (names := self._asked[name]) is None or any(o.type for o in operands):
            return None
        modifiers = [
            (key, value if key in names else None) for key, value in instruction.modifiers.items()
        ]
        each = [(o.file, o.size, o.offset, o.constant, o.extends_sign) for o in operands]
        return name, instruction.with_next, repr(modifiers), *each

    def _twin(self, first: Op, instruction: Instruction) -> Op:
        row, scope = first.row, first.scope.copy()
        scope |= {
            k: _filled(v, row.modifiers[k])
            for k, v in instruction.modifiers.items()
            if k not in row.lets
        }
        for name, operand in zip(row.operands, instruction.operands, strict=False):
            operand.size, operand.is_zero, scope[name] = (
                scope[name].size,
                scope[name].is_zero,
                operand,
            )
        uses = [Use(role, scope[name], name) for role, _, name in first.uses]
        return Op(
            instruction,
            row,
            scope,
            self.isa,
            first.tags,
            uses,
            *self._bits(uses),
            first.memory,
            first.plan,
            first,
        )

    def _bits(self, uses: list[Use]) -> tuple[int, int]:
        """Of all the registers, and of those written."""
        bits = written = 0
        for role, operand, _ in uses:
            first = 1024 * self._files.setdefault(operand.file, len(self._files)) + operand.number
            bits |= (own := (1 << (operand.size or 1)) - 1 << first)
            written |= own if role == "write" else 0
        return bits, written

    def _bind(self, instruction: Instruction) -> Op:
        name = instruction.mnemonic
        message = f"{name} has no row on {self.target.name}"
        for row, placeholders in self._rows(name):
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
                    for text in (o.text for o in operands if self._is_mystery(o)):
                        raise Refused(
                            f"'{text}' is no register, number or label that tilegen can work out"
                        )
                    return self._op(instruction, row, scope)
        cure = "Describe it under 'instructions', in the spec or in a target of your own"
        raise NoRow(f"{message}, so it cannot be run. {cure}: see docs/isa.md")

    def _rows(self, name: str) -> Iterator[tuple[Row, dict[str, int | str]]]:
        """People leave out the suffix of a form, where its modifiers tell."""
        yield from self.isa.rows_for(name, self._old_names.get(name, ""))
        yield from (
            self.isa.rows_for(*(name + suffix for suffix in self.isa.suffixes))
            if self.is_typed
            else ()
        )

    def _is_mystery(self, operand: Operand) -> bool:
        """Such as v[x], with a symbol that another file sets. Any other name may be a number."""
        return self.is_typed and "[" in (operand.file or "")

    def blank(self, instruction: Instruction) -> Op:
        """Of which nothing is known; or, with no mnemonic, which takes no time either."""
        data = Map(BUILT_IN, wait_states=int(bool(instruction.mnemonic)))
        return Op(
            instruction,
            read_row("", Map(BUILT_IN, **{"": data})),
            self.scope | {"mnemonic": instruction.mnemonic},
            self.isa,
        )

    def _implicit(self, text: str) -> Operand:
        operand = read_operand(text, {}, self.target)
        operand.size = operand.size or 1
        operand.is_zero = self.target.named_registers.get(text) == "zero"
        return operand

    def _op(self, instruction: Instruction, row: Row, scope: Scope) -> Op:
        for operand in instruction.operands:
            operand.is_zero = self.target.named_registers.get(operand.file or "") == "zero"
        for name, value in row.lets.items():
            scope[name] = value(scope)
        tags = frozenset(tag for tag, holds in row.tags.items() if holds.holds(scope))
        op = Op(instruction, row, scope, self.isa, tags)
        described = [name for descriptor in row.descriptors.values() for name in descriptor.at]
        op.uses += [Use("read", scope[name], name) for name in [*row.reads, *described]]
        op.uses += [Use("write", scope[name], name) for name in row.writes]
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
        facts = [op.scope.get(name) for name in meaning.placing_names]
        facts = [
            (f.type, f.stride, f.size, f.file, f.constant) if isinstance(f, Operand) else f
            for f in facts
        ]
        key = op.row, repr([id(fact) if isinstance(fact, dict) else fact for fact in facts])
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
        size = -(
            -(self.target.lanes if value.format.mask else operand.offset + value.bits.stop) // bits
        )
        if operand.size and size > operand.size and not operand.type:
            raise Refused(f"{operand.text} is too short: its row reaches into register {size}")
        operand.size = max(operand.size, size)
        if operand.type:  # written without a size, it takes only the bits that it touches
            start = operand.number * bits + operand.offset
            operand.bits = range(start + value.bits.start, start + value.bits.stop)
        if file and operand.number + size > (count := budget(file, self.listing.scope)):
            last = f"{file.name}{count - 1}"
            raise Refused(f"{operand.text} takes {size} registers, and runs past {last}, the last")
