"""The accesses to one memory that a later one may still race with."""

from dataclasses import dataclass

import numpy as np

from gen.verify.kernel.pages import zeros
from gen.verify.kernel.shadow import Shadow
from gen.verify.machine import Numbers


@dataclass
class Entry:
    """Some accesses of one instruction, a row for each."""

    cells: Numbers
    accesses: Numbers  # as the shadow has them
    tickets: Numbers
    is_write: bool
    is_strong: bool = False  # it does not race with its like

    def __post_init__(self) -> None:
        self.span = range(int(self.cells.min()), int(self.cells.max()) + 1)

    def only(self, kept: Numbers) -> "Entry":
        own = self.cells[kept], self.accesses[kept], self.tickets[kept]
        return Entry(*own, self.is_write, self.is_strong)


class Ledger(Shadow):
    """A byte has one last write, but any number of reads, so those are kept by instruction."""

    def __init__(self, size: int, slots: int, is_paged: bool = False) -> None:
        super().__init__(size, slots, is_paged)
        self.tickets, self.marks = (zeros(size, np.int64, is_paged) for _ in range(2))
        self.entries: dict[tuple[bool, bool], dict[object, Entry]] = {}  # by its two flags

    def last_writes(self, cells: Numbers) -> Entry:
        return Entry(cells[:, None], self.writes[cells], self.tickets[cells], is_write=True)

    def add(self, entry: Entry, key: object) -> None:
        """It replaces one with the same `key` and cells, which the same threads made before."""
        own = self.entries.setdefault((entry.is_write, entry.is_strong), {})
        own[key, hash(entry.cells.tobytes())] = entry

    def meeting(self, now: Entry, replaces: bool) -> list[tuple[Entry, Numbers]]:
        """The earlier accesses that could race with these, and for each the row that it meets."""
        met, is_marked = [], False
        for (is_write, is_strong), entries in self.entries.items():
            if not (is_write or now.is_write) or (is_strong and now.is_strong):
                continue
            for key, entry in list(entries.items()):
                if entry.span.stop <= now.span.start or now.span.stop <= entry.span.start:
                    continue
                if not is_marked:
                    self.marks[now.cells], is_marked = 1 + np.arange(len(now.cells))[:, None], True
                marks = self.marks[entry.cells]
                if not (is_met := np.asarray(marks.any(axis=1))).any():
                    continue
                if replaces and (kept := np.asarray(~marks.all(axis=1))).any():
                    entries[key] = entry.only(kept)
                elif replaces:
                    del entries[key]
                met.append((entry.only(is_met), marks[is_met].max(axis=1) - 1))
        if is_marked:
            self.marks[now.cells] = 0
        return met
