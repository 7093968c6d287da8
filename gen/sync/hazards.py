"""Wait states between instructions that share a register, by the `hazards` of specs/isa/."""

from collections.abc import Iterator, Sequence

from gen.errors import Problem, plural
from gen.model import Hazard, Isa
from gen.sync.instruction import Operand
from gen.sync.ops import Op


def _worth(rule: Hazard, op: Op) -> int:
    """How many wait states an instruction gives."""
    if op.instruction.with_next or (rule.counts and op.row.tags.isdisjoint(rule.counts)):
        return 0
    return op.row.wait_states.integer(op.scope, "'wait_states'")


def find(ops: Sequence[Op], isa: Isa) -> tuple[list[Problem], list[str]]:
    """The hazards in a block, and the waits that it leaves to the code after it."""
    worst: dict[int, tuple[int, Problem]] = {}
    afterwards = []
    for rule in isa.hazards:
        owed = 0
        for index, first in enumerate(ops):
            if held := first.operands_for(rule.first):
                needed = rule.wait.integer(first.scope | {"first": first, "then": None}, "'wait'")
                passed = 0
                for later in range(index + 1, len(ops)):
                    if passed >= needed:
                        break
                    for missing, problem in _conflicts(rule, first, held, ops[later], passed):
                        if missing > worst.get(later, (0,))[0]:
                            worst[later] = missing, problem
                    passed += _worth(rule, ops[later])
                owed = max(owed, needed - passed)
        if owed:
            afterwards.append(f"{plural(owed, 'wait state')} before {rule.before}")
    return [worst[index][1] for index in sorted(worst)], afterwards


def _conflicts(
    rule: Hazard, first: Op, held: list[Operand], then: Op, found: int
) -> Iterator[tuple[int, Problem]]:
    for used in then.operands_for(rule.then):
        for operand in held if rule.any_registers else filter(used.overlaps, held):
            same = used.same_registers(operand)
            scope = first.scope | {"first": first, "then": then, "same": same}
            needed = rule.wait.integer(scope, "'wait'") if rule.when.holds(scope) else 0
            if (missing := needed - found) > 0:
                message = (
                    f"hazard on {used.text}: {plural(needed, 'wait state')} must pass before "
                    f"{rule.before}, and {found} {'does' if found == 1 else 'do'}; "
                    f"put {rule.cure(scope | {'missing': missing})} before this line"
                )
                note = f"the wait starts at this {first.label}", first.instruction.origin
                yield missing, then.instruction.origin.problem(message, note)
