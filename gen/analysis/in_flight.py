"""What is in flight in one queue, at one point of the code."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gen import work
from gen.analysis.ops import Op, Use

# A register; or, with no file, a tag or one of the kinds below.
Cell = tuple[str | None, Any]
ANY, UNORDERED = (None, "any instruction"), (None, "one that may overtake")
ACCESS, SORT = (None, "an access to memory"), (None, "those that keep their order")
CARRYING_WORK = 8  # for each cell that crosses the edge of a basic block


class Entry(NamedTuple):
    """An instruction in a queue, and one of its uses of a register."""

    position: int
    op: Op
    use: Use | None = None
    is_sure: bool = True  # or else it rests on what may have come before the code


@dataclass
class InFlight:
    """One queue. The next to join it gets the position `count`; those below `complete` are done."""

    count: int = 0
    complete: int = 0
    sources_read: int = 0
    registers: int = field(default=0, compare=False)  # as an Op has them, of any entry
    # For each cell and each way of using it, only the newest instruction can call for a wait.
    newest: dict[Cell, dict[object, Entry]] = field(default_factory=dict)

    def is_live(self, entry: Entry) -> bool:
        is_read = entry.use and entry.use.role != "write" and entry.position < self.sources_read
        return entry.position >= self.complete and not is_read

    def using(self, cell: Cell) -> Iterator[Entry]:
        return filter(self.is_live, list(self.newest.get(cell, {}).values()))

    def has(self, cell: Cell) -> bool:
        return cell in self.newest and any(self.using(cell))

    def is_ordered(self) -> bool:
        return not self.has(UNORDERED) and len(list(self.using(SORT))) < 2

    def leave(self, count: int) -> None:
        if not count:
            self.complete, self.registers, self.newest = self.count, 0, {}
        elif self.is_ordered():
            self.complete = max(self.complete, self.count - count)

    def behind(self, entry: Entry) -> int:
        """The most that a wait may leave, to be sure of this one."""
        return self.count - 1 - entry.position if self.is_ordered() else 0


def carried(most: int, *paths: InFlight) -> InFlight:
    """The worst of some paths, counted back from the last to join, so that paths compare."""
    worst = InFlight(complete=-min(most, max(path.count - path.complete for path in paths)))
    for path in paths:
        work.spend(CARRYING_WORK * (1 + len(path.newest)))
        for cell, ways in path.newest.items():
            for way, entry in ways.items():
                position, known = entry.position - path.count, worst.newest.get(cell, {}).get(way)
                if path.is_live(entry) and (not known or known.position < position):
                    worst.newest.setdefault(cell, {})[way] = Entry(position, *entry[1:])
                    worst.registers |= entry.op.registers
    oldest = (entry.position for ways in worst.newest.values() for entry in ways.values())
    worst.complete = worst.sources_read = min(worst.complete, *oldest, 0)
    return worst
