"""What passes between the emulator and whatever runs it: accesses to memory, and faults."""

from functools import cached_property
from typing import Protocol

import numpy as np

from gen.errors import Problem
from gen.record import Record
from gen.verify.machine.actions import Action
from gen.verify.machine.numbers import Numbers


class Fault(Exception):
    """The run cannot go on. `accesses` are the positions of others that have a part in that."""

    def __init__(self, problem: Problem, *accesses: int) -> None:
        self.problem, self.accesses = problem, accesses


class Unmodelled(Fault):
    """The code may be right, but the run cannot go on: a row says too little, or a limit."""


class Request(Record):
    """The accesses of one instruction to one memory, in a row."""

    action: Action
    memory: str
    size: int  # of each, in bytes
    addresses: Numbers
    where: Numbers  # which points, lanes and waves make one
    first_wave: int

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
