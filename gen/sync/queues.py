"""Instructions that complete later: a register of one must not be used before a wait.

Counters, pipe distances and scoreboard tokens are all one thing here. An instruction *joins* a
queue that completes in order, and a *wait* leaves at most so many of that queue in flight.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from gen.errors import Problem, SpecError, unknown
from gen.lang import Scope
from gen.model import Clause, Isa
from gen.sync.ops import Op, Use

Key = tuple[str, Any]  # the kind of queue, and which one


@dataclass
class Flight:
    op: Op
    sources_read: bool = False


class Tracker:
    def __init__(self, isa: Isa) -> None:
        self.kinds = isa.queues
        self.queues: dict[Key, list[Flight]] = {}

    def step(self, op: Op) -> Iterator[Problem]:
        joins, waits = op.row.joins, op.row.waits.values()
        for clause in filter(None, [joins, *waits]):
            if clause.queue not in self.kinds:
                raise SpecError(unknown("queue", clause.queue, self.kinds), clause.loc)
        for wait in waits:
            if wait.when.holds(op.scope):
                self._wait(wait, op.scope)
        own = (joins.queue, joins.index(op.scope)) if joins and joins.when.holds(op.scope) else None
        for key in self.queues:
            yield from self._conflict(op, key, in_order=key == own)
        if own:
            queue = self.queues.setdefault(own, [])
            queue.append(Flight(op))
            if depth := self.kinds[own[0]].depth:
                del queue[: -depth.integer(op.scope | {"index": own[1]}, "'depth'", 1)]

    def _wait(self, wait: Clause, scope: Scope) -> None:
        index, leave = wait.index(scope), wait.leave.integer(scope, "'leave'")
        chosen = index if isinstance(index, list) else [index]
        for (kind, which), queue in self.queues.items():
            if kind == wait.queue and (index is None or which in chosen):
                done = max(0, len(queue) - leave)
                if wait.sources.holds(scope):
                    for flight in queue[:done]:
                        flight.sources_read = True
                else:
                    del queue[:done]

    def _conflict(self, op: Op, key: Key, in_order: bool) -> Iterator[Problem]:
        kind, queue = self.kinds[key[0]], self.queues[key]
        for leave, flight in enumerate(reversed(queue)):
            holds_sources = kind.holds_sources and not flight.sources_read
            for use in op.uses:
                if any(_clash(use, held, in_order, holds_sources) for held in flight.op.uses):
                    what, cure = self._words(key, op, leave)
                    message = f"{use.operand.text} is still in use by an unfinished {what}"
                    if kind.counted:
                        message += f": the count may be at most {leave}"
                    note = f"that is this {flight.op.label}", flight.op.instruction.origin
                    yield op.instruction.origin.problem(f"{message}; wait with `{cure}`", note)
                    del queue[: len(queue) - leave]  # as the cure would, so that it is said once
                    return

    def _words(self, key: Key, op: Op, leave: int) -> tuple[str, str]:
        kind, scope = self.kinds[key[0]], op.scope | {"index": key[1], "leave": leave}
        return kind.what(scope) or key[0], kind.cure(scope)

    def unfinished(self) -> Iterator[str]:
        for key, queue in self.queues.items():
            if queue:
                what, cure = self._words(key, queue[-1].op, 0)
                yield f"`{cure}` before anything depends on the last {what}"


def _clash(use: Use, held: Use, in_order: bool, holds_sources: bool) -> bool:
    if not use.operand.overlaps(held.operand):
        return False
    if use.role != "write":
        return held.role == "write"
    return not in_order and (held.role == "write" or holds_sources)


def find(ops: Sequence[Op], isa: Isa) -> tuple[list[Problem], list[str]]:
    """The missing waits in a block, and those that it leaves to the code after it."""
    tracker = Tracker(isa)
    problems = [problem for op in ops for problem in tracker.step(op)]
    return problems, list(tracker.unfinished())
