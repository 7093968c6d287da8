"""Finds two accesses to one byte, one of them a write, that nothing puts in order."""

from collections.abc import Callable

import numpy as np

from gen.analysis import MissingWait
from gen.verify.kernel.flags import Clock, Flags
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.order import Order
from gen.verify.kernel.pages import Cells, zeros
from gen.verify.machine import Fault, Numbers, Request

# An access is one number, whose fields start at these bits. 0 is none.
WAVE, TIME = 46, 18  # and its instruction's position is in the lowest
Namer = Callable[[str, int], str]


def position_of(access: Numbers) -> Numbers:
    """The instruction that made an access."""
    return access & (1 << TIME) - 1


def wave_of(access: Numbers) -> Numbers:
    """Among all the waves that run."""
    return (access >> WAVE) - 1


def _time_of(access: Numbers) -> Numbers:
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


class Races:
    """Finds races in one batch of workgroups. The shadow of global memory outlives it."""

    def __init__(self, dispatch: Dispatch, groups: range, written: Shadow) -> None:
        self.cfg, self.groups, self.slots = dispatch.program.cfg, len(groups), dispatch.slots
        lds = Shadow(len(groups) * dispatch.lds_bytes, self.slots)
        self.shadows = {"global": written, "lds": lds}
        self.first_wave, self._describe = groups.start * self.slots, dispatch.describe
        self.order = Order(self.cfg, len(groups), self.slots)
        self.is_atomic, self.is_poll, self.can_raise = np.zeros(
            (3, len(self.cfg.instructions)), bool
        )
        self.is_poll[list(dispatch.polls)] = True
        for at, op in self.cfg.ops.items():
            self.is_atomic[at] = "atomic" in op.tags
            self.can_raise[at] = "coherent" in op.tags and any(r == "write" for _, r in op.memory)
        returns = any(op.written and "atomic" in op.tags for op in self.cfg.ops.values())
        has_flags = dispatch.polls or returns
        self.flags = Flags(self.order, groups.start, written.released) if has_flags else None

    def who(self, wave: int, lane: int | None = None) -> str:
        """A wave of this batch, for a message."""
        return self._describe(self.first_wave + wave, lane)

    def _own(self, request: Request) -> Numbers:
        wave = self.first_wave + request.waves[:, None] + 1
        return np.asarray(wave << WAVE | self.order.time << TIME | request.action.position)

    def read(self, request: Request, cells: Numbers, name: Namer) -> None:
        shadow, at = self.shadows[request.memory], request.action.position
        last = shadow.writes[cells]
        for earlier in (last, *shadow.alike.at(cells)):
            self._compare(request, cells, earlier, name)
        if self.flags and self.is_poll[at]:
            for wave, writes in _by_wave(request, last):
                self.flags.acquire(request.action.op, wave, writes)
        queue = int(self.order.queue_at[at])
        shadow.reads.add(queue, cells, self._own(request), request.memory == "global")

    def write(
        self,
        request: Request,
        cells: Numbers,
        name: Namer,
        changed: Numbers,
        lost: Callable[[], Numbers],
    ) -> None:
        """`changed` says which bytes held another value, and `lost` which now do."""
        shadow, at, own = self.shadows[request.memory], request.action.position, self._own(request)
        is_atomic, is_lds, last = self.is_atomic[at], request.memory == "lds", shadow.writes[cells]
        counts = changed if is_lds and not is_atomic else True  # the same value again is no race
        for earlier in (last, *shadow.alike.at(cells)):
            self._compare(request, cells, earlier * counts, name)
        for earlier in shadow.reads.at(cells):
            self._compare(request, cells, earlier, name)
        shadow.writes[cells] = own
        if (is_replaced := (now := shadow.writes[cells]) != own).any() and not is_atomic:
            self._compare(request, cells, now * (lost() if is_lds else 1), name)  # in this step
        if is_atomic or is_replaced.any():
            shadow.alike.add(int(self.order.queue_at[at]), cells, own, not is_lds)
        if (
            is_lds
            and not is_atomic
            and (kept := ~changed & (last >> WAVE != own >> WAVE) & (last != 0)).any()
        ):
            shadow.alike.add(int(self.order.queue_at[at]), cells[kept], last[kept], False)
        if self.flags and self.can_raise[at]:
            for wave, writes in _by_wave(request, last):
                if is_atomic and request.action.op.written:
                    self.flags.acquire(request.action.op, wave, writes)
                write = int(own[np.argmax(request.waves == wave), 0])
                self.flags.release(wave, write, writes if is_atomic else [])

    def _compare(self, request: Request, cells: Numbers, earlier: Numbers, name: Namer) -> None:
        if not earlier.any():
            return
        # The bytes of one access nearly always have one history, which is then tested once.
        earlier = earlier[:, :1] if (earlier == earlier[:, :1]).all() else earlier
        if not (unordered := self._unordered(request, earlier)).any():
            return
        places = np.argwhere(unordered)
        pairs = np.stack([request.waves[places[:, 0]], earlier[unordered]])
        for n in sorted(np.unique(pairs, axis=1, return_index=True)[1].tolist()):
            (index, byte), (wave, access) = places[n], pairs[:, n]
            if (lack := self._lack(request, int(wave), access)) != "":
                where = name(request.memory, int(cells[index, byte]))
                raise self._fault(request, int(index), access, where, lack)

    def _unordered(self, request: Request, earlier: Numbers) -> Numbers:
        order, waves, here = self.order, request.waves[:, None], request.action.position
        other = wave_of(earlier) - self.first_wave
        time, position = _time_of(earlier), position_of(earlier)
        queue, slot = order.queue_at[position], other % self.slots
        by_barrier = time < order.known[waves, queue, slot]
        by_itself = (time < order.complete[queue, waves]) | (queue == order.queue_at[here])
        if request.memory == "global":
            by_barrier |= order.shares_order[queue] & (time < order.known[waves, -1, slot])
            by_itself |= ~(order.is_transfer[position] | order.is_transfer[here])
        is_mate = other // self.slots == waves // self.slots
        is_ordered = np.where(other == waves, by_itself, is_mate & by_barrier)
        partners = (self.is_atomic, self.is_atomic), (self.is_poll, self.can_raise)
        for a, b in (*partners, (self.can_raise, self.is_poll)):
            is_ordered = is_ordered | b[position] if a[here] else is_ordered
        return np.asarray((earlier != 0) & ~is_ordered)

    def _lack(self, request: Request, wave: int, earlier: Numbers) -> str | None:
        first, other = int(position_of(earlier)), int(wave_of(earlier))
        if not self.flags or other == self.first_wave + wave:
            return None
        queue, time = int(self.order.queue_at[first]), int(_time_of(earlier))
        return self.flags.lack(wave, request.action.op, self.cfg.ops[first], other, queue, time)

    def _fault(
        self, request: Request, index: int, earlier: Numbers, where: str, lack: str | None
    ) -> Fault:
        op, first = request.action.op, self.cfg.ops[at := int(position_of(earlier))]
        wave, other = int(request.waves[index]), int(wave_of(earlier)) - self.first_wave
        verbs = [
            "writes" if (request.memory, "write") in it.memory else "reads" for it in (op, first)
        ]
        wait = next((MissingWait(key, 0, first, "").words()[1] for key in first.joins), "")
        is_mate = other // self.slots == wave // self.slots
        whose = f"wave {other % self.slots}" if is_mate else self.who(other)
        if other == wave:
            whose, fix = "its own unfinished access", f"wait with `{wait}` first"
        elif first is op and int(_time_of(earlier)) == self.order.time and other >= 0:
            fix = "give each its own address, or turn one's lanes off"
        elif not is_mate:
            fix = "workgroups have no barrier between them, so use atomics, or a flag that both "
            fix += "sides reach with the bits that pass the caches"
        elif _time_of(earlier) < self.order.known[wave, -1, other % self.slots]:
            fix = f"a barrier lies between, but it waits for no memory: put `{wait}` before it"
        else:
            fix = "no barrier lies between" + f": put `{wait}` and a barrier there" * bool(wait)
        who = self.who(wave, request.lane(index))
        message = f"race: in {who}, {op.label} {verbs[0]} {where}, which {whose} {verbs[1]}"
        note = f"that is this {first.label}", first.instruction.origin
        return Fault(op.instruction.origin.problem(f"{message}; {lack or fix}", note), at)


def _by_wave(request: Request, accesses: Numbers) -> list[tuple[int, list[int]]]:
    waves = np.unique(request.waves).tolist()
    return [(wave, np.unique(accesses[request.waves == wave]).tolist()) for wave in waves]
