"""Finds two accesses to one byte, one of them a write, that nothing puts in order."""

from collections.abc import Callable

import numpy as np

from gen.analysis import MissingWait
from gen.verify.kernel.batch import Namer, RaceFinder
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.lockstep.flags import NO_FLAG, Flags
from gen.verify.kernel.lockstep.order import Order
from gen.verify.kernel.shadow import Shadow, access_of, position_of, time_of, wave_of
from gen.verify.machine import Fault, Numbers, Request


class Races(RaceFinder):
    """An access is over once a wait says so, and other waves learn that at a barrier."""

    def __init__(self, dispatch: Dispatch, groups: range, written: Shadow) -> None:
        super().__init__(dispatch, groups)
        lds = Shadow(len(groups) * dispatch.lds_bytes, self.slots)
        self.shadows = {"global": written, "lds": lds}
        self.order = Order(self.cfg, len(groups), self.slots)
        in_lds = [at for at, op in self.cfg.ops.items() if any(it == "lds" for it, _ in op.memory)]
        self.lds_queues = np.unique(self.order.queue_at[in_lds])
        kinds = np.zeros((4, len(self.cfg.instructions)), bool)
        self.is_atomic, self.is_guess, self.is_poll, self.can_raise = kinds
        self.is_poll[list(dispatch.polls)] = self.is_guess[list(dispatch.guesses)] = True
        for at, op in self.cfg.ops.items():
            self.is_atomic[at] = "atomic" in op.tags
            self.can_raise[at] = "coherent" in op.tags and any(r == "write" for _, r in op.memory)
        atomic = self.is_atomic | self.is_guess  # these pairs of accesses may meet in any order
        flag = self.is_poll, self.can_raise
        self.partners = (atomic, atomic), flag, flag[::-1]
        returns = any(op.written and "atomic" in op.tags for op in self.cfg.ops.values())
        has_flags = dispatch.polls or returns
        self.flags = Flags(self.order, groups.start, written.released) if has_flags else None

    def _own(self, request: Request) -> Numbers:
        waves = self.first_wave + request.waves[:, None]
        return access_of(waves, self.order.time, request.action.position)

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
        shadow, at, own = self.shadows[request.memory], request.action.position, self._own(request)
        is_atomic, is_lds, last = self.is_atomic[at], request.memory == "lds", shadow.writes[cells]
        may_repeat = is_lds and not is_atomic  # the same value again is no race
        for earlier in (last, *shadow.alike.at(cells)):
            self._compare(request, cells, earlier * changed if may_repeat else earlier, name)
        for earlier in shadow.reads.at(cells):
            self._compare(request, cells, earlier, name)
        shadow.writes[cells], queue = own, int(self.order.queue_at[at])
        is_open = may_repeat and not self._are_past(request, last * ~changed)
        if is_open and (kept := ~changed & self._unordered(request, last)).any():
            shadow.alike.add(queue, cells[kept], last[kept], is_shared=False)
        now = shadow.writes[cells]  # which may be another wave's, of this step
        if is_atomic or (now != own).any():
            if not is_atomic:
                self._compare(request, cells, np.where(lost(), now, 0) if is_lds else now, name)
            shadow.alike.add(queue, cells, own, is_shared=not is_lds)
        if self.flags and self.can_raise[at]:
            self._raise_flags(self.flags, request, own, last)

    def _raise_flags(self, flags: Flags, request: Request, own: Numbers, last: Numbers) -> None:
        op, is_atomic = request.action.op, self.is_atomic[request.action.position]
        for wave, writes in _by_wave(request, last):
            if is_atomic and op.written:
                flags.acquire(op, wave, writes)
            write = int(own[np.argmax(request.waves == wave), 0])
            flags.release(wave, write, writes if is_atomic else [])

    def _compare(self, request: Request, cells: Numbers, earlier: Numbers, name: Namer) -> None:
        if self._are_past(request, earlier):
            return
        # The bytes of one access nearly always have one history, which is then tested once.
        earlier = earlier[:, :1] if (earlier == earlier[:, :1]).all() else earlier
        if not (unordered := self._unordered(request, earlier)).any():
            return
        places = np.argwhere(unordered)
        pairs = np.stack([request.waves[places[:, 0]], earlier[unordered]])
        for n in sorted(np.unique(pairs, axis=1, return_index=True)[1].tolist()):
            (index, byte), (wave, access) = places[n], pairs[:, n]
            if lack := self._lack(request, int(wave), access):
                where = name(request.memory, int(cells[index, byte]))
                raise self._fault(request, int(index), access, where, lack)

    def _are_past(self, request: Request, earlier: Numbers) -> bool:
        """A quick test, which most accesses to LDS pass: every wave knows them all to be over."""
        if not earlier.any() or request.memory != "lds":
            return not earlier.any()
        return bool(time_of(earlier).max() < self.order.known[:, self.lds_queues].min())

    def _unordered(self, request: Request, earlier: Numbers) -> Numbers:
        order, waves, here = self.order, request.waves[:, None], request.action.position
        other = wave_of(earlier) - self.first_wave
        time, position = time_of(earlier), position_of(earlier)
        queue, slot = order.queue_at[position], other % self.slots
        by_barrier = time < order.known[waves, queue, slot]
        by_itself = (time < order.complete[queue, waves]) | (queue == order.queue_at[here])
        if request.memory == "global":
            by_barrier |= order.shares_order[queue] & (time < order.known[waves, -1, slot])
            by_itself |= ~(order.is_transfer[position] | order.is_transfer[here])
        is_mate = other // self.slots == waves // self.slots
        is_ordered = np.where(other == waves, by_itself, is_mate & by_barrier)
        for a, b in self.partners:
            is_ordered = is_ordered | b[position] if a[here] else is_ordered
        return np.asarray((earlier != 0) & ~is_ordered)

    def _lack(self, request: Request, wave: int, earlier: Numbers) -> str:
        """Why no flag puts an earlier access before this one; empty if one does."""
        if not self.flags or wave_of(earlier) == self.first_wave + wave:
            return NO_FLAG
        first = self.cfg.ops[at := int(position_of(earlier))]
        return self.flags.lack(
            wave, request.action.op, first, earlier, int(self.order.queue_at[at])
        )

    def _fault(
        self, request: Request, index: int, earlier: Numbers, where: str, lack: str
    ) -> Fault:
        op, first = request.action.op, self.cfg.ops[at := int(position_of(earlier))]
        wave, other = int(request.waves[index]), int(wave_of(earlier)) - self.first_wave
        verbs = [("reads", "writes")[(request.memory, "write") in it.memory] for it in (op, first)]
        wait = next((MissingWait(key, 0, first, "").words()[1] for key in first.joins), "")
        is_mate = other // self.slots == wave // self.slots
        whose = f"wave {other % self.slots}" if is_mate else self.who(other)
        if other == wave:
            whose, fix = "its own unfinished access", f"wait with `{wait}` first"
        elif not is_mate:
            fix = "workgroups have no barrier between them, so use atomics, or a flag that both "
            fix += "sides reach with the bits that pass the caches"
        elif first is op and int(time_of(earlier)) == self.order.time:
            fix = "give each its own address, or turn one's lanes off"
        elif time_of(earlier) < self.order.known[wave, -1, other % self.slots]:
            fix = f"a barrier lies between, but it waits for no memory: put `{wait}` before it"
        else:
            fix = "no barrier lies between" + f": put `{wait}` and a barrier there" * bool(wait)
        who = self.who(wave, request.lane(index))
        message = f"race: in {who}, {op.label} {verbs[0]} {where}, which {whose} {verbs[1]}"
        note = first.note
        return Fault(
            op.instruction.origin.problem(f"{message}; {fix if lack == NO_FLAG else lack}", note),
            at,
        )


def _by_wave(request: Request, accesses: Numbers) -> list[tuple[int, list[int]]]:
    waves = np.unique(request.waves).tolist()
    return [(wave, np.unique(accesses[request.waves == wave]).tolist()) for wave in waves]
