"""Finds two accesses to one byte, one of them a write, that no thread knows to be in order."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gen.verify.kernel.batch import Namer, RaceFinder
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.shadow import access_of, position_of, wave_of
from gen.verify.kernel.threads import clocks
from gen.verify.kernel.threads.clocks import Clocks, column_of, ticket
from gen.verify.kernel.threads.flags import Flags
from gen.verify.kernel.threads.ledger import Entry, Ledger
from gen.verify.kernel.threads.lifetimes import Lifetimes
from gen.verify.kernel.threads.remedies import ClockedBatch, race, stale
from gen.verify.kernel.threads.rows import is_asynchronous, queue_of, reach_of
from gen.verify.machine import Numbers, Request, distinct

BARRIERS = 256  # in a workgroup


class ThreadRaces(ClockedBatch):
    """An asynchronous access is over when a wait for its queue, or for its barrier, says so."""

    def __init__(self, dispatch: Dispatch, groups: range, written: Ledger) -> None:
        super().__init__(dispatch, groups)
        self.lanes, self.in_group = dispatch.lanes, self.slots * dispatch.lanes
        ops, lds = self.cfg.ops, Ledger(self.groups * dispatch.lds_bytes, self.slots)
        queues = sorted({queue_of(op) for op in ops.values()} - {""})
        self.clocks = Clocks(self.groups * self.in_group, queues, self.groups * BARRIERS)
        self.ledgers, self.flags = {"global": written, "lds": lds}, Flags(dispatch, self.clocks)
        self.lifetimes = Lifetimes(RaceFinder(dispatch, groups), self.clocks)
        self.signals: dict[int, int] = {}  # by workgroup, the ticket of the copy that now runs
        # These three are by position.
        self.is_asynchronous, self.is_in_proxy = np.zeros((2, len(self.cfg.instructions)), bool)
        self.reach = np.zeros(len(self.cfg.instructions), np.int64)  # of a coherent access
        for at, op in ops.items():
            self.is_asynchronous[at] = is_asynchronous(op)
            self.is_in_proxy[at] = "async_proxy" in op.tags or "complete" in op.row.effects
            self.reach[at] = reach_of(op) if "coherent" in op.tags else -1

    def see(self, request: Request, cells: Numbers, regions: Numbers | None) -> None:
        is_copy = "async_proxy" in (tags := request.action.op.tags) and "matrix" not in tags
        if request.memory == "lds" and (request.members is not None or is_copy):
            groups, tickets = self._groups(cells), self._tickets(request, cells)
            self.lifetimes.reach(request.action.op, request.threads, groups, tickets)
        elif regions is not None and regions.any() and self.dispatch.starts_early:
            self.lifetimes.require_started(request.action.op, request.threads)

    def read(self, request: Request, cells: Numbers, name: Namer) -> None:
        now = self._entry(request, cells)
        self._compare_last(request, cells, name)
        if "read_only" in request.action.op.tags:
            writes = self.ledgers[request.memory].writes[cells]
            for row, byte in np.argwhere(writes)[:1]:
                store = self.cfg.ops[int(position_of(writes[row, byte]))]
                raise stale(request.action.op, store, name(request.memory, int(cells[row, byte])))
        for earlier, rows in self.ledgers[request.memory].meeting(now, replaces=False):
            self._compare(request, rows, earlier, name)
        self._keep(request, now)
        self.flags.acquire(request, cells)

    def write(
        self,
        request: Request,
        cells: Numbers,
        name: Namer,
        changed: Numbers,
        lost: Callable[[], Numbers],
    ) -> None:
        ledger, now = self.ledgers[request.memory], self._entry(request, cells)
        tags = request.action.op.tags
        may_repeat = request.memory == "lds" and not tags & {"atomic", "async_proxy"}
        counts = changed | (not may_repeat)  # the same value again is no race
        self._compare_last(request, cells, name, counts)
        for earlier, rows in ledger.meeting(now, replaces=not now.is_strong):
            if earlier.is_write and (is_repeated := ~counts[rows].all(axis=1)).any():
                self._keep(request, earlier.only(np.asarray(is_repeated)))
            matters = counts[rows].any(axis=1) | (not earlier.is_write)
            accesses = np.where(matters, earlier.accesses, 0)
            self._compare(request, rows, replace(earlier, accesses=accesses), name)
        if (is_kept := ~counts & (ledger.writes[cells] != 0)).any():
            self._keep(request, ledger.last_writes(cells[is_kept]))

        ledger.writes[cells], ledger.tickets[cells] = now.accesses[:, None], now.tickets[:, None]
        if (is_replaced := ledger.tickets[cells] != now.tickets[:, None]).any():  # in this step
            is_mate = wave_of(ledger.writes[cells]) == wave_of(now.accesses)[:, None]
            is_harmless = ~lost() & (is_mate | may_repeat)
            self._compare_last(request, cells, name, is_replaced & ~is_harmless)
        if now.is_strong or is_replaced.any():
            self._keep(request, now)
        if "atomic" in tags:
            self.flags.acquire(request, cells)
        self.flags.release(request, cells)

    def _groups(self, cells: Numbers) -> Numbers:
        return cells[:, 0] // self.dispatch.lds_bytes

    def _tickets(self, request: Request, cells: Numbers) -> Numbers:
        op, order = request.action.op, self.clocks
        if "complete" in op.row.effects:  # its source is free once any of its barriers says so
            tickets = np.full(self.groups, next(iter(self.signals.values()), 0))
            tickets[list(self.signals)] = list(self.signals.values())
            is_in_lds = request.memory == "lds"
            return tickets[self._groups(cells) if is_in_lds else np.zeros(len(cells), int)]
        if queue := queue_of(op):
            plane = order.queues[queue] + (not request.is_stored)
        else:
            plane = clocks.WRITES if request.is_stored else clocks.READS
        return ticket(order.column(plane, request.threads), order.time)

    def _entry(self, request: Request, cells: Numbers) -> Entry:
        at, tickets = request.action.position, self._tickets(request, cells)
        accesses = access_of(self.first_wave + request.waves, self.clocks.time, at)
        needed = clocks.WORKGROUP if request.memory == "lds" else clocks.DEVICE
        return Entry(cells, accesses, tickets, request.is_stored, self.reach[at] >= needed)

    def _keep(self, request: Request, entry: Entry) -> None:
        """Each workgroup's LDS apart, so that most entries are far from any one access."""
        parts = [entry]
        if request.memory == "lds" and self.groups > 1:
            groups = self._groups(entry.cells)
            parts = [entry.only(groups == group) for group in distinct(groups)]
        for part in parts:
            threads = self.first_wave, hash(column_of(part.tickets).tobytes())
            self.ledgers[request.memory].add(part, threads)

    def _compare_last(
        self, request: Request, cells: Numbers, name: Namer, counts: Numbers | bool = True
    ) -> None:
        """With the last write to each byte that `counts`."""
        ledger, rows = self.ledgers[request.memory], np.arange(len(cells))
        accesses = np.where(counts, ledger.writes[cells], 0)
        tickets = np.where(counts, ledger.tickets[cells], 0)
        # The bytes of one access nearly always have one history, which is then tested once.
        is_alike = (accesses == accesses[:, :1]).all() and (tickets == tickets[:, :1]).all()
        for n in range(1 if is_alike else cells.shape[1]):
            if accesses[:, n].any():
                last = Entry(cells[:, n, None], accesses[:, n], tickets[:, n], is_write=True)
                self._compare(request, rows, last, name)

    def _compare(self, request: Request, rows: Numbers, earlier: Entry, name: Namer) -> None:
        """Each of the `earlier` accesses with the one of this request that is in that row."""
        at, threads = request.action.position, request.threads[rows]
        waves = wave_of(earlier.accesses) - self.first_wave  # below 0 in an earlier batch
        positions, tickets = position_of(earlier.accesses), earlier.tickets
        tickets = np.where(waves >= 0, tickets, 0)
        is_ordered = self.clocks.knows(threads, tickets) & (waves >= 0)
        if earlier.is_write and "async_proxy" in (tags := request.action.op.tags):
            plane = clocks.FENCED_LDS if request.memory == "lds" else clocks.FENCED_GLOBAL
            # Compilers put no fence between a copy by each thread and a matrix instruction.
            needs_none = (self.is_asynchronous if "matrix" in tags else self.is_in_proxy)[positions]
            is_ordered &= needs_none | self.clocks.knows(threads, self.clocks.moved(tickets, plane))
        is_ordered |= earlier.accesses == 0
        if is_ordered.all():
            return
        apart = self.flags.reach_between(threads // self.in_group, waves // self.slots)
        is_ordered |= np.minimum(self.reach[at], self.reach[positions]) >= apart
        if not is_ordered.all():  # the farthest apart, since what mends that mends the others
            n = int(np.argmax(~is_ordered * (1 + 2 * apart + (waves != threads // self.lanes))))
            where = name(request.memory, int(earlier.cells[n, 0]))
            raise race(self, request, int(threads[n]), earlier.only(np.array([n])), where)
