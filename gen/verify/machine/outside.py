"""What passes between the emulator and whatever runs it: accesses to memory."""

from functools import cached_property
from typing import Protocol

import numpy as np

from gen.model import ValueDecl
from gen.record import Record
from gen.verify.machine.actions import Action
from gen.verify.machine.numbers import Numbers


class Request(Record):
    """The accesses of one instruction to one memory, in a row."""

    action: Action
    value: ValueDecl
    size: int  # of each, in bytes
    addresses: Numbers
    where: Numbers  # which points, lanes and waves make one
    owners: Numbers  # by lane and wave, the number of each thread among all that run together
    first_wave: int
    members: Numbers | None = None  # of the cluster, for each access

    @property
    def memory(self) -> str:
        return self.value.memory

    @property
    def is_stored(self) -> bool:
        """Whether its row writes the value, as an atomic does after it has read it."""
        return any(access.value is self.value for access in self.action.writes)

    @cached_property
    def threads(self) -> Numbers:
        owners = self.owners if len(self.owners) == self.where.shape[-2] else self.owners[:1]
        return np.asarray(np.broadcast_to(owners, self.where.shape)[self.where])

    @cached_property
    def waves(self) -> Numbers:
        every = self.first_wave + np.arange(self.where.shape[-1])
        return np.asarray(np.broadcast_to(every, self.where.shape)[self.where])

    @cached_property
    def lanes(self) -> Numbers:
        every = np.arange(self.where.shape[-2])[:, None]
        return np.asarray(np.broadcast_to(every, self.where.shape)[self.where])

    def lane(self, index: int) -> int | None:
        is_by_lane = self.where.shape[-2] > 1 and not self.action.op.row.lanes
        return int(self.lanes[index]) if is_by_lane else None


class Memory(Protocol):
    """What the emulator needs of a kernel's memory."""

    def load(self, request: Request) -> Numbers: ...
    def store(self, request: Request, bits: Numbers) -> None: ...
