"""An instruction with its row: which registers it uses, and how."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from gen.analysis.instruction import Instruction, Operand, Origin
from gen.errors import require_known
from gen.expand import Grid, Spread, Table
from gen.lang import Expr, Scope, Value, index
from gen.model import Clause, Isa, Meaning, Row, Side
from gen.record import Record

Role = Literal["read", "accumulate", "write"]
Key = tuple[str, Any]  # the kind of queue, and which one


class Use(NamedTuple):
    """One way in which an instruction uses one operand."""

    role: Role
    operand: Operand
    name: str  # in the row


class Wait(NamedTuple):
    """A wait that leaves at most `leave` instructions of a queue in flight."""

    clause: Clause
    queue: str
    which: list[Any] | None  # None for every one of that kind
    leave: int
    sources: bool

    def concerns(self, key: Key) -> bool:
        return key[0] == self.queue and (self.which is None or key[1] in self.which)


class Plan(Record):
    """Where a row's values lie in its operands: alike for most uses of an instruction."""

    meaning: Meaning
    grid: Grid
    spreads: dict[str, Spread]
    negate: dict[str, Table]


@dataclass(eq=False)
class Op(Value):
    """An instruction, bound to its row. A rule's expressions see the names in its `scope`."""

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

    @property
    def note(self) -> tuple[str, Origin]:
        """Points at it, from a message about another instruction."""
        return f"that is this {self.label}", self.instruction.origin

    @property
    def label(self) -> str:  # type: ignore[override]
        return self.instruction.mnemonic

    def member(self, name: str) -> Any:
        return index(self.scope, name)

    def uses_for(self, side: Side) -> list[Use]:
        uses = [use for use in self.uses if use.role in side.roles] if side.takes(self.tags) else []
        uses = [use for use in uses if not side.files or use.operand.file in side.files]
        return [use for use in uses if not side.operands or use.name in side.operands]

    def operand(self, name: Expr | None) -> Operand:
        """The one that a value's `at` or `from` names."""
        assert name
        found: Operand = self.scope[name.source]
        return found

    @cached_property
    def wait_states(self) -> int:
        is_half = self.instruction.with_next
        return 0 if is_half else self.row.wait_states.integer(self.scope, "'wait_states'")

    @cached_property
    def joins(self) -> dict[Key, bool]:
        """Its queues, and whether it keeps its place in each. The first sees it complete."""
        clauses = [clause for clause in self.row.joins if clause.when.holds(self.scope)]
        return {(self._queue(c), c.index(self.scope)): c.ordered.holds(self.scope) for c in clauses}

    @cached_property
    def waits(self) -> list[Wait]:
        waits = []
        for clause in self.row.waits.values():
            if clause.when.holds(self.scope):
                which, leave = clause.index(self.scope), clause.leave.integer(self.scope, "'leave'")
                which = which if which is None or isinstance(which, list) else [which]
                sources = clause.sources.holds(self.scope)
                waits.append(Wait(clause, self._queue(clause), which, leave, sources))
        return waits

    def _queue(self, clause: Clause) -> str:
        return str(require_known("queue", clause.queue(self.scope), self.isa.queues, clause.loc))
