"""Wait states between instructions that share a register, by the `hazards` of specs/isa/."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

from gen.checker.instruction import Operand
from gen.checker.isa import Isa
from gen.checker.ops import Op
from gen.data import Map
from gen.errors import Problem, plural
from gen.expr import Scope, expr_at, text_at


class Side:
    """Which instructions a rule is about, and which of their operands."""

    def __init__(self, data: Map) -> None:
        self.tags = set(data.need("is", "a side of a hazard"))
        self.roles = data.get("uses", ["read", "accumulate", "write"])

    def operands(self, op: Op) -> list[Operand]:
        if not self.tags & op.row.tags:
            return []
        return [operand for role, operand in op.uses if role in self.roles]


class Rule:
    def __init__(self, name: str, data: Map) -> None:
        owner = f"hazard '{name}'"
        self.before: str = data.need("before", owner)
        self.first, self.then = Side(data.need("first", owner)), Side(data.need("then", owner))
        self.when = expr_at(data, "when", True)
        data.need("wait", owner)
        self.wait = expr_at(data, "wait")
        self.any_registers: bool = data.get("any_registers", False)
        self.counts = set(data.get("counts", ()))
        self.cure = text_at(data, "cure", "{{ missing }} more")

    def needed(self, scope: Scope) -> int:
        return self.wait.integer(scope, "'wait'")

    def worth(self, op: Op) -> int:
        """How many wait states an instruction gives."""
        if op.instruction.with_next or (self.counts and not self.counts & op.row.tags):
            return 0
        return op.row.wait_states.integer(op.scope, "'wait_states'")


@lru_cache(maxsize=64)
def rules_of(isa: Isa) -> list[Rule]:
    return [Rule(name, data) for name, data in isa.data.section("hazards").items()]


def find(ops: Sequence[Op], isa: Isa) -> tuple[list[Problem], list[str]]:
    """The hazards in a block, and the waits that it leaves to the code after it."""
    worst: dict[int, tuple[int, Problem]] = {}
    afterwards = []
    for rule in rules_of(isa):
        owed = 0
        for index, first in enumerate(ops):
            if held := rule.first.operands(first):
                needed = rule.needed(first.scope | {"first": first, "then": None})
                passed = 0
                for later in range(index + 1, len(ops)):
                    if passed >= needed:
                        break
                    for missing, problem in _conflicts(rule, first, held, ops[later], passed):
                        if missing > worst.get(later, (0,))[0]:
                            worst[later] = missing, problem
                    passed += rule.worth(ops[later])
                owed = max(owed, needed - passed)
        if owed:
            afterwards.append(f"{plural(owed, 'wait state')} before {rule.before}")
    return [worst[index][1] for index in sorted(worst)], afterwards


def _conflicts(
    rule: Rule, first: Op, held: list[Operand], then: Op, found: int
) -> Iterator[tuple[int, Problem]]:
    for used in rule.then.operands(then):
        for operand in held if rule.any_registers else filter(used.overlaps, held):
            scope = first.scope | {
                "first": first,
                "then": then,
                "same": used.same_registers(operand),
            }
            if rule.when.holds(scope) and (missing := rule.needed(scope) - found) > 0:
                message = (
                    f"hazard on {used.text}: {plural(found + missing, 'wait state')} "
                    "must pass before "
                    f"{rule.before}, and {found} {'does' if found == 1 else 'do'}; "
                    f"put {rule.cure(scope | {'missing': missing})} before this line"
                )
                note = f"the wait starts at this {first.label}", first.instruction.origin
                yield missing, then.instruction.origin.problem(message, note)
