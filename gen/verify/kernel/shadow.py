"""Which accesses came last to each byte of a memory."""

import numpy as np

from gen.verify.kernel.pages import Cells, zeros
from gen.verify.machine import Numbers

# By workgroup, the times before which its accesses are over: by queue, and by slot. The last
# "queue" has those before which its stores have left its cache.
Clock = dict[int, Numbers]

# An access is one number, whose fields start at these bits. 0 is none.
WAVE, TIME = 46, 18  # and its instruction's position is in the lowest


def access_of(wave: Numbers, time: int, position: int) -> Numbers:
    """The number that stands for an access."""
    return np.asarray(wave + 1 << WAVE | time << TIME | position)


def position_of(access: Numbers) -> Numbers:
    """The instruction that made an access."""
    return access & (1 << TIME) - 1


def wave_of(access: Numbers) -> Numbers:
    """Among all the waves that run."""
    return (access >> WAVE) - 1


def time_of(access: Numbers) -> Numbers:
    """The step of its batch."""
    return access >> TIME & (1 << WAVE - TIME) - 1


class Latest:
    """For each byte, the last of some accesses: by queue, and by slot of a workgroup."""

    def __init__(self, size: int, slots: int, is_paged: bool) -> None:
        self.size, self.slots, self.is_paged = size, slots, is_paged
        self.by_queue: dict[int, Cells] = {}
        self.elsewhere: Cells | None = None  # one that another workgroup's has replaced

    def at(self, cells: Numbers) -> list[Numbers]:
        rows = [slot * self.size + cells for slot in range(self.slots)] if self.by_queue else []
        found = [table[row] for table in self.by_queue.values() for row in rows]
        return found if self.elsewhere is None else [*found, self.elsewhere[cells]]

    def add(self, queue: int, cells: Numbers, accesses: Numbers, is_shared: bool) -> None:
        if queue not in self.by_queue:
            self.by_queue[queue] = zeros(self.slots * self.size, np.int64, self.is_paged)
        table, index = self.by_queue[queue], wave_of(accesses) % self.slots * self.size + cells
        before, table[index] = table[index], accesses
        for lost in (before, np.broadcast_to(accesses, cells.shape)) if is_shared else ():
            if (replaced := (lost != 0) & (lost >> WAVE != table[index] >> WAVE)).any():
                if self.elsewhere is None:
                    self.elsewhere = zeros(self.size, np.int64, self.is_paged)
                self.elsewhere[cells[replaced]] = lost[replaced]


class Shadow:
    """For each byte: its last write, its last reads, and earlier writes that were no race."""

    def __init__(self, size: int, slots: int, is_paged: bool = False) -> None:
        self.writes = zeros(size, np.int64, is_paged)
        self.reads, self.alike = Latest(size, slots, is_paged), Latest(size, slots, is_paged)
        self.released: dict[int, Clock] = {}
