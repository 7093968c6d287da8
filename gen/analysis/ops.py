"""An instruction with its row: which registers it uses, and how."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from gen.analysis.instruction import Instruction, Operand
from gen.errors import SpecError, unknown
from gen.expand import Grid, Spread, Table
from gen.lang import Expr, Scope, Value, index
from gen.model import Clause, Isa, Meaning, Row, Side

Role = Literal["read", "accumulate", "write"]
Key = tuple[str, Any]  # the kind of queue, and which one


class Use(NamedTuple):
    role: Role
    operand: Operand
    name: str  # in the row


class Wait(NamedTuple):
    clause: Clause
    queue: str
    which: list[Any] | None  # None for every one of that kind
    leave: int
    sources: bool

    def concerns(self, key: Key) -> bool:
        return key[0] == self.queue and (self.which is None or key[1] in self.which)


@dataclass(frozen=True, eq=False)
class Plan:
    """Where a row's values lie in its operands: alike for most uses of an instruction."""

    meaning: Meaning
    grid: Grid
    spreads: dict[str, Spread]
    negate: dict[str, Table]


@dataclass(eq=False)
class Op(Value):
    instruction: Instruction
    row: Row
    scope: Scope
    isa: Isa
    tags: frozenset[str] = frozenset()
    uses: list[Use] = field(default_factory=list)
    registers: int = 0  # a bit for each that it uses, to tell quickly that two ops share none
    written: int = 0  # the same, for those that it writes
    memory: list[tuple[str, Role]] = field(default_factory=list)
    plan: Plan | None = None  # None for a row without a formula
    twin: "Op | None" = None  # an earlier one that differs only in its registers' numbers

    @property
    def label(self) -> str:  # type: ignore[override]
        return self.instruction.mnemonic

    def member(self, name: str) -> Any:
        return index(self.scope, name)

    def is_a(self, side: Side) -> bool:
        return not self.tags.isdisjoint(side.tags) and self.tags.isdisjoint(side.but)

    def uses_for(self, side: Side) -> list[Use]:
        return [
            use
            for use in (self.uses if self.is_a(side) else ())
            if use.role in side.roles
            and (not side.files or use.operand.file in side.files)
            and (not side.operands or use.name in side.operands)
        ]

    def operand(self, name: Expr | None) -> Operand:
        """The one that a value's `at` or `from` names."""
        assert name
        found: Operand = self.scope[name.source]
        return found

    @cached_property
    def wait_states(self) -> int:
        if self.twin:
            return self.twin.wait_states
        is_half = self.instruction.with_next
        return 0 if is_half else self.row.wait_states.integer(self.scope, "'wait_states'")

    @cached_property
    def joins(self) -> dict[Key, bool]:
        """Its queues, and whether it keeps its place in each. The first sees it complete."""
        if self.twin:
            return self.twin.joins
        clauses = [clause for clause in self.row.joins if clause.when.holds(self.scope)]
        return {(self._queue(c), c.index(self.scope)): c.ordered.holds(self.scope) for c in clauses}

    @cached_property
    def waits(self) -> list[Wait]:
        if self.twin:
            return self.twin.waits
        waits = []
        for clause in self.row.waits.values():
            if clause.when.holds(self.scope):
                which, leave = clause.index(self.scope), clause.leave.integer(self.scope, "'leave'")
                which = which if which is None or isinstance(which, list) else [which]
                waits.append(
                    Wait(
                        clause, self._queue(clause), which, leave, clause.sources.holds(self.scope)
                    )
                )
        return waits

    def _queue(self, clause: Clause) -> str:
        if (name := clause.queue(self.scope)) not in self.isa.queues:
            raise SpecError(unknown("queue", name, self.isa.queues), clause.queue.loc)
        return str(name)
