"""Finds two accesses to one byte, one of them a write, that nothing puts in order."""

from collections.abc import Callable

import numpy as np

from gen.analysis import MissingWait
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.order import Order
from gen.verify.machine import Fault, Numbers, Request

# An access is one number, whose fields start at these bits. 0 is none.
WAVE, TIME = 46, 18  # and its instruction's position is in the lowest
Namer = Callable[[str, int], str]


def position_of(access: Numbers) -> Numbers:
    """The instruction that made an access."""
    return access & (1 << TIME) - 1


def _time_of(access: Numbers) -> Numbers:
    return access >> TIME & (1 << WAVE - TIME) - 1


class Shadow:
    """For each byte: its last write; and its last read, by queue and by slot of a workgroup."""

    def __init__(self, size: int) -> None:
        self.size, self.writes = size, np.zeros(size, np.int64)
        self.reads: dict[int, Numbers] = {}  # by queue
        self.elsewhere = np.zeros(size, np.int64)  # a read that another workgroup's has replaced


class Races:
    """Finds races in one batch of workgroups. The shadow of global memory outlives it."""

    def __init__(self, dispatch: Dispatch, groups: range, written: Shadow) -> None:
        self.cfg, self.groups, self.slots = dispatch.program.cfg, len(groups), dispatch.slots
        self.shadows = {"global": written, "lds": Shadow(len(groups) * dispatch.lds_bytes)}
        self.first_wave, self._describe = groups.start * self.slots, dispatch.describe
        self.order = Order(self.cfg, len(groups), self.slots)

    def who(self, wave: int, lane: int | None = None) -> str:
        """A wave of this batch, for a message."""
        return self._describe(self.first_wave + wave, lane)

    def access(self, request: Request, cells: Numbers, writes: bool, name: Namer) -> None:
        shadow = self.shadows[request.memory]
        waves, position = request.waves[:, None], request.action.position
        own = self.first_wave + waves + 1 << WAVE | self.order.time << TIME | position

        def compare(earlier: Numbers, was_write: bool) -> None:
            # The bytes of one access nearly always have one history, which is then tested once.
            is_alike = (earlier == earlier[:, :1]).all()
            unordered = self._unordered(request, earlier[:, :1] if is_alike else earlier)
            if unordered.any():
                index, byte = np.argwhere(unordered)[0]
                where = name(request.memory, int(cells[index, byte]))
                roles = writes, was_write
                raise self._fault(request, int(index), earlier[index, byte], where, roles)

        compare(shadow.writes[cells], True)
        if writes:
            for reads in [row for by_slot in shadow.reads.values() for row in by_slot]:
                compare(reads[cells], False)
            if request.memory == "global":
                compare(shadow.elsewhere[cells], False)
            shadow.writes[cells] = own
            if (shadow.writes[cells] != own).any():  # two waves, in this very step
                compare(shadow.writes[cells], True)
        else:
            self._note_read(shadow, request, cells, own)

    def _note_read(self, shadow: Shadow, request: Request, cells: Numbers, own: Numbers) -> None:
        if (queue := int(self.order.queue_at[request.action.position])) not in shadow.reads:
            shadow.reads[queue] = np.zeros((self.slots, shadow.size), np.int64)
        reads, index = shadow.reads[queue], (request.waves[:, None] % self.slots, cells)
        before, reads[index] = reads[index], own
        if request.memory == "global":
            for lost in (before, np.broadcast_to(own, cells.shape)):
                replaced = (lost != 0) & (lost >> WAVE != reads[index] >> WAVE)
                shadow.elsewhere[cells[replaced]] = lost[replaced]

    def _unordered(self, request: Request, earlier: Numbers) -> Numbers:
        if not earlier.any():
            return np.zeros(1, bool)
        order, waves, here = self.order, request.waves[:, None], request.action.position
        other = (earlier >> WAVE) - 1 - self.first_wave
        time, position = _time_of(earlier), position_of(earlier)
        queue, slot = order.queue_at[position], other % self.slots
        by_barrier = time < order.known[waves, queue, slot]
        by_itself = (time < order.complete[queue, waves]) | (queue == order.queue_at[here])
        if request.memory == "global":
            by_barrier |= order.shares_order[queue] & (time < order.known[waves, -1, slot])
            by_itself |= ~(order.is_transfer[position] | order.is_transfer[here])
        is_mate = other // self.slots == waves // self.slots
        is_ordered = np.where(other == waves, by_itself, is_mate & by_barrier)
        return np.asarray((earlier != 0) & ~is_ordered)

    def _fault(
        self, request: Request, index: int, earlier: Numbers, where: str, writes: tuple[bool, bool]
    ) -> Fault:
        op, first = request.action.op, self.cfg.ops[int(position_of(earlier))]
        wave, other = int(request.waves[index]), int(earlier >> WAVE) - 1 - self.first_wave
        verbs = [("reads", "writes")[w] for w in writes]
        wait = next((MissingWait(key, 0, first, "").words()[1] for key in first.joins), "")
        whose = f"wave {other % self.slots}"
        if other == wave:
            whose, fix = "its own unfinished access", f"wait with `{wait}` first"
        elif other // self.slots != wave // self.slots:
            whose, fix = self.who(other), "workgroups have no barrier between them"
        elif first is op and int(_time_of(earlier)) == self.order.time:
            fix = "give each its own address, or turn one's lanes off"
        elif _time_of(earlier) < self.order.known[wave, -1, other % self.slots]:
            fix = f"a barrier lies between, but it waits for no memory: put `{wait}` before it"
        else:
            fix = "no barrier lies between" + f": put `{wait}` and a barrier there" * bool(wait)
        who = self.who(wave, request.lane(index))
        message = f"race: in {who}, {op.label} {verbs[0]} {where}, which {whose} {verbs[1]}; {fix}"
        note = f"that is this {first.label}", first.instruction.origin
        return Fault(op.instruction.origin.problem(message, note))
