"""Instructions that complete later: a register of one must not be used before a wait.

Counters, pipe distances and scoreboard tokens are all one thing here. An instruction *joins* a
queue that completes in order, and a *wait* leaves at most so many of that queue in flight.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from gen.errors import Problem, SpecError, unknown
from gen.lang import Scope
from gen.model import Clause, Isa
from gen.sync.instruction import Operand
from gen.sync.ops import Op, Use

Key = tuple[str, Any]  # the kind of queue, and which one
Cell = tuple[str | None, int]  # a register


@dataclass
class Members:
    """All that have joined one queue. The first `complete` of them are no longer in flight."""

    ops: list[Op] = field(default_factory=list)
    complete: int = 0
    sources_read: int = 0
    # For each register and each way of using it, only the newest member can call for a wait.
    newest: dict[Cell, dict[object, tuple[int, Use]]] = field(default_factory=dict)

    def add(self, op: Op) -> None:
        for use in op.uses:
            way = use.role == "write", use.operand.bits, use.operand.number, use.operand.size
            for cell in _cells(use.operand):
                self.newest.setdefault(cell, {})[way] = len(self.ops), use
        self.ops.append(op)

    def leave(self, count: int) -> None:
        self.complete = max(self.complete, len(self.ops) - count)

    def clashes(self, use: Use, in_order: bool, holds_sources: bool) -> Iterator[int]:
        """The positions of the members in flight that `use` must wait for."""
        for cell in _cells(use.operand):
            for position, held in self.newest.get(cell, {}).values():
                is_held = held.role == "write"
                if use.role == "write":
                    is_source = holds_sources and position >= self.sources_read
                    is_held = not in_order and (is_held or is_source)
                if is_held and position >= self.complete and use.operand.overlaps(held.operand):
                    yield position


def _cells(operand: Operand) -> list[Cell]:
    return [(operand.file, operand.number + n) for n in range(operand.size)]


class Tracker:
    def __init__(self, isa: Isa) -> None:
        self.kinds = isa.queues
        self.queues: dict[Key, Members] = {}

    def step(self, op: Op) -> Iterator[Problem]:
        joins, waits = op.row.joins, op.row.waits.values()
        for clause in filter(None, [joins, *waits]):
            if clause.queue not in self.kinds:
                raise SpecError(unknown("queue", clause.queue, self.kinds), clause.loc)
        for wait in waits:
            if wait.when.holds(op.scope):
                self._wait(wait, op.scope)
        own = (joins.queue, joins.index(op.scope)) if joins and joins.when.holds(op.scope) else None
        for key, queue in self.queues.items():
            if queue.complete < len(queue.ops):
                yield from self._conflict(op, key, in_order=key == own)
        if own:
            queue = self.queues.setdefault(own, Members())
            queue.add(op)
            if depth := self.kinds[own[0]].depth:
                queue.leave(depth.integer(op.scope | {"index": own[1]}, "'depth'", 1))

    def _wait(self, wait: Clause, scope: Scope) -> None:
        index, leave = wait.index(scope), wait.leave.integer(scope, "'leave'")
        chosen = index if isinstance(index, list) else [index]
        for (kind, which), queue in self.queues.items():
            if kind == wait.queue and (index is None or which in chosen):
                if wait.sources.holds(scope):
                    queue.sources_read = max(queue.sources_read, len(queue.ops) - leave)
                else:
                    queue.leave(leave)

    def _conflict(self, op: Op, key: Key, in_order: bool) -> Iterator[Problem]:
        kind, queue = self.kinds[key[0]], self.queues[key]
        found = [
            (n, use) for use in op.uses for n in queue.clashes(use, in_order, kind.holds_sources)
        ]
        if not found:
            return
        position, use = max(found, key=lambda pair: pair[0])
        leave, member = len(queue.ops) - 1 - position, queue.ops[position]
        what, cure = self._words(key, op, leave)
        message = f"{use.operand.text} is still in use by an unfinished {what}"
        if kind.counted:
            message += f": the count may be at most {leave}"
        note = f"that is this {member.label}", member.instruction.origin
        yield op.instruction.origin.problem(f"{message}; wait with `{cure}`", note)
        queue.leave(leave)  # as the cure would, so that it is said once

    def _words(self, key: Key, op: Op, leave: int) -> tuple[str, str]:
        kind, scope = self.kinds[key[0]], op.scope | {"index": key[1], "leave": leave}
        return kind.what(scope) or key[0], kind.cure(scope)

    def unfinished(self) -> Iterator[str]:
        for key, queue in self.queues.items():
            if queue.complete < len(queue.ops):
                what, cure = self._words(key, queue.ops[-1], 0)
                yield f"`{cure}` before anything depends on the last {what}"


def find(ops: Sequence[Op], isa: Isa) -> tuple[list[Problem], list[str]]:
    """The missing waits in a block, and those that it leaves to the code after it."""
    tracker = Tracker(isa)
    problems = [problem for op in ops for problem in tracker.step(op)]
    return problems, list(tracker.unfinished())
