"""Instructions that complete later: a register of one must not be used before a wait.

Counters, pipe distances and scoreboard tokens are all one thing here. An instruction *joins* a
queue that completes in order, and a *wait* leaves at most so many of that queue in flight.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gen.checker.isa import Isa, Row
from gen.checker.ops import Op, Use
from gen.data import Map
from gen.errors import Problem, SpecError, unknown
from gen.expr import Expr, Scope, expr_at, text_at

Key = tuple[str, Any]  # the kind of queue, and which one


@dataclass
class Flight:
    op: Op
    sources_read: bool = False


class Clause:
    """A row's `joins`, or one of its `waits`."""

    def __init__(self, data: Map) -> None:
        self.queue: str = data.need("queue", "a wait, or 'joins',")
        self.loc = data.locs["queue"]
        self.index, self.when = expr_at(data, "index", 0), expr_at(data, "when", True)
        self.leave, self.sources = expr_at(data, "leave", 0), expr_at(data, "sources", False)


@lru_cache(maxsize=1024)
def _clauses(row: Row) -> tuple[Clause | None, list[Clause]]:
    joins = Clause(row.data["joins"]) if "joins" in row.data else None
    return joins, [Clause(data) for data in row.data.section("waits").values()]


class Tracker:
    def __init__(self, isa: Isa) -> None:
        self.kinds = isa.data.section("queues")
        self.depths: dict[str, Expr] = {
            name: expr_at(kind, "depth") for name, kind in self.kinds.items() if "depth" in kind
        }
        self.queues: dict[Key, list[Flight]] = {}

    def step(self, op: Op) -> Iterator[Problem]:
        joins, waits = _clauses(op.row)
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
            if depth := self.depths.get(own[0]):
                del queue[: -depth.integer(op.scope | {"index": own[1]}, "'depth'", 1)]

    def _wait(self, wait: Clause, scope: Scope) -> None:
        index, leave = wait.index(scope), wait.leave.integer(scope, "'leave'")
        for (kind, which), queue in self.queues.items():
            if kind == wait.queue and (
                index is None or which in (index if isinstance(index, list) else [index])
            ):
                done = max(0, len(queue) - leave)
                if wait.sources.holds(scope):
                    for flight in queue[:done]:
                        flight.sources_read = True
                else:
                    del queue[:done]

    def _conflict(self, op: Op, key: Key, in_order: bool) -> Iterator[Problem]:
        kind, queue = self.kinds[key[0]], self.queues[key]
        for leave, flight in enumerate(reversed(queue)):
            holds_sources = kind.get("holds_sources") and not flight.sources_read
            for use in op.uses:
                if any(_clash(use, held, in_order, holds_sources) for held in flight.op.uses):
                    what, cure = self._words(key, op, leave)
                    message = f"{use.operand.text} is still in use by an unfinished {what}"
                    if kind.get("counted"):
                        message += f": the count may be at most {leave}"
                    note = f"that is this {flight.op.label}", flight.op.instruction.origin
                    yield op.instruction.origin.problem(f"{message}; wait with `{cure}`", note)
                    del queue[: len(queue) - leave]  # as the cure would, so that it is said once
                    return

    def _words(self, key: Key, op: Op, leave: int) -> tuple[str, str]:
        kind, scope = self.kinds[key[0]], op.scope | {"index": key[1], "leave": leave}
        return text_at(kind, "what", key[0])(scope), text_at(kind, "cure")(scope)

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
