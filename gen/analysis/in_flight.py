"""What is in flight in one queue, at one point of the code."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gen.analysis.ops import Op, Use

# A register; or, with no file, a tag or one of the kinds below.
Cell = tuple[str | None, Any]
ANY, UNORDERED = (None, "any member"), (None, "one that may overtake")
ACCESS = (None, "an access to memory")


class Hold(NamedTuple):
    position: int
    op: Op
    use: Use | None = None
    is_sure: bool = True  # or else it rests on what may have come before the code


@dataclass
class Members:
    """Of the `count` that have joined, the first `complete` are no longer in flight."""

    count: int = 0
    complete: int = 0
    sources_read: int = 0
    registers: int = 0  # as an Op has them, of any member
    # For each cell and each way of using it, only the newest member can call for a wait.
    newest: dict[Cell, dict[object, Hold]] = field(default_factory=dict)

    def holding(self, cell: Cell) -> Iterator[Hold]:
        for hold in list(self.newest.get(cell, {}).values()):
            is_source = hold.use and hold.use.role != "write"
            if hold.position >= max(self.complete, self.sources_read if is_source else 0):
                yield hold

    def has(self, cell: Cell) -> bool:
        return any(self.holding(cell))

    def leave(self, count: int) -> None:
        if not count:
            self.complete, self.registers, self.newest = self.count, 0, {}
        elif not self.has(UNORDERED):
            self.complete = max(self.complete, self.count - count)

    def behind(self, hold: Hold) -> int:
        """The most that a wait may leave, to be sure of this one."""
        return 0 if self.has(UNORDERED) else self.count - 1 - hold.position

    def summary(self, most: int) -> "Summary":
        holds = {
            (cell, way): (self.count - 1 - hold.position, hold)
            for cell, ways in self.newest.items()
            for way, hold in ways.items()
            if hold.position >= self.complete and hold in self.holding(cell)
        }
        ages = {key: age for key, (age, _) in holds.items()}
        return Summary(
            min(self.count - self.complete, most), ages, {k: h for k, (_, h) in holds.items()}
        )


@dataclass(frozen=True)
class Summary:
    """The same, where paths meet: each member by how few have joined after it."""

    in_flight: int  # counted only as far as the queue's `most`
    ages: dict[tuple[Cell, object], int]
    holds: dict[tuple[Cell, object], Hold] = field(compare=False)

    def worse(self, other: "Summary") -> "Summary":
        newer = {k: age for k, age in other.ages.items() if age < self.ages.get(k, age + 1)}
        holds = self.holds | {key: other.holds[key] for key in newer}
        return Summary(max(self.in_flight, other.in_flight), self.ages | newer, holds)

    def members(self) -> Members:
        members = Members(max(self.in_flight, max(self.ages.values(), default=-1) + 1))
        for (cell, way), age in self.ages.items():
            hold = self.holds[cell, way]._replace(position=members.count - 1 - age)
            members.newest.setdefault(cell, {})[way] = hold
            members.registers |= hold.op.registers
        return members
