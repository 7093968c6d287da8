"""Vector clocks: which accesses each thread knows to be over.

A clock has a column for each thread in each plane, and two for each barrier. An access leaves a
*ticket*: a column, and a stamp that the column must pass. Threads that have just met share a clock.
"""

from collections.abc import Callable

import numpy as np

from gen.verify.machine import Numbers, distinct

# A thread's own planes: how far it has run; which of its loads, stores and set-ups of barriers are
# over; and which of its stores an asynchronous access can see.
RAN, READS, WRITES, INITS, FENCED_LDS, FENCED_GLOBAL = PLANES = range(6)
STAMP = 32  # bits of a ticket
WORKGROUP, CLUSTER, DEVICE = REACHES = range(3)
# A thread's clocks: what it knows; and for each reach, what its fences have released, and what its
# next fence will acquire.
KNOWN, RELEASED, SEEN, CLOCKS = 0, 1, 1 + len(REACHES), 1 + 2 * len(REACHES)
RING = 64  # more groups than any wait leaves in flight


def ticket(column: Numbers | int, stamp: int) -> Numbers:
    """It is never 0."""
    return np.asarray(np.int64(column) << STAMP | stamp + 1)


def column_of(tickets: Numbers) -> Numbers:
    """The one that says whether each access is over."""
    return tickets >> STAMP


def stamp_of(tickets: Numbers) -> Numbers:
    """What that column must have reached."""
    return tickets & (1 << STAMP) - 1


class Clocks:
    """Each queue has two planes: its accesses that are complete, and those that have read all."""

    def __init__(self, threads: int, queues: list[str], barriers: int) -> None:
        self.threads, self.time = threads, 0
        self.queues = {name: len(PLANES) + 2 * n for n, name in enumerate(queues)}
        planes = len(PLANES) + 2 * len(queues)
        self.started = planes * threads  # the column that says the kernel before this has ended
        self.acquired = slice(self.started + 2, None, 2)  # each barrier's second column
        self.pool, self.used = np.zeros((16, self.started + 1 + 2 * barriers), np.int32), 1
        self.rows = np.zeros((CLOCKS, threads), np.int64)  # of the pool
        self.own = np.zeros((planes + 1, threads), np.int32)  # what each knows of itself
        self.own[:FENCED_LDS] = np.iinfo(np.int32).max
        self.own_released = np.zeros((len(REACHES), planes, threads), np.int32)
        self.commits = {name: np.zeros(threads, np.int64) for name in queues}
        self.committed = {name: np.zeros((threads, RING), np.int32) for name in queues}

    def column(self, plane: int, threads: Numbers) -> Numbers:
        return plane * self.threads + threads

    def moved(self, tickets: Numbers, plane: int) -> Numbers:
        """The same threads and stamps, in another plane."""
        columns = self.column(plane, column_of(tickets) % self.threads)
        return np.asarray(columns << STAMP | stamp_of(tickets))

    def known(self, threads: Numbers, columns: Numbers | int) -> Numbers:
        plane, other = np.divmod(columns, self.threads)
        own = self.own[np.minimum(plane, len(self.own) - 1), threads] * (other == threads)
        return np.asarray(np.maximum(self.pool[self.rows[KNOWN, threads], columns], own))

    def knows(self, threads: Numbers, tickets: Numbers) -> Numbers:
        return np.asarray(self.known(threads, column_of(tickets)) >= stamp_of(tickets))

    def has_run(self, clock: Numbers, threads: Numbers, time: int) -> Numbers:
        """Whether a clock knows of anything that each thread did after a step."""
        return np.asarray(self._planes(clock)[:, threads].max(axis=0) > time)

    def of(self, threads: Numbers) -> Numbers:
        """All that some threads know."""
        return self._joined(KNOWN, threads, self._own_now(threads))

    def released(self, threads: Numbers, reach: int, releases: int | None) -> Numbers:
        """What a signal gives to those within a reach, if it `releases` so far, or not at all.

        One that does not reach them still follows its thread's loads. Earlier fences add theirs.
        """
        planes = self._planes(clock := self.of(threads))
        if releases is None:
            planes[RAN + 1 :] = clock[self.acquired] = 0
        elif releases < reach:
            planes[[WRITES, INITS, FENCED_LDS, FENCED_GLOBAL]] = 0
        fenced = self._joined(RELEASED + reach, threads, self.own_released[reach][:, threads])
        return np.maximum(clock, fenced, out=clock)

    def learn(self, threads: Numbers, clock: Numbers, which: int = KNOWN) -> None:
        self._change(threads, lambda old: np.maximum(old, clock), which)

    def learn_columns(self, threads: Numbers, columns: Numbers | int, stamp: int) -> None:
        clock = np.zeros_like(self.pool[0])
        clock[columns] = stamp
        self.learn(threads, clock)

    def acquire(self, threads: Numbers, reach: int) -> None:
        """At a fence."""
        for within in range(reach + 1):
            for alike, clock in self._each(SEEN + within, threads):
                self.learn(alike, clock)

    def release(self, threads: Numbers, reach: int, only_inits: bool) -> None:
        """At a fence. Each thread releases only what it knows itself."""
        is_kept = np.full(self.pool.shape[1], not only_inits)
        self._planes(is_kept)[INITS] = True
        own = np.where(self._planes(is_kept)[:, threads], self._own_now(threads), 0)
        for within in range(reach + 1):
            released = self.own_released[within]
            released[:, threads] = np.maximum(released[:, threads], own)
            for alike, clock in self._each(KNOWN, threads):
                self.learn(alike, np.where(is_kept, clock, 0), RELEASED + within)

    def fence_proxy(self, threads: Numbers, plane: int) -> None:
        """It covers the stores of others that are known here, too."""

        def fenced(old: Numbers) -> Numbers:
            planes = self._planes(clock := old.copy())
            planes[plane] = np.maximum(planes[plane], planes[WRITES])
            return clock

        self._change(threads, fenced, KNOWN)
        self.own[plane, threads] = self.time + 1

    def commit(self, threads: Numbers, queue: str) -> None:
        self.committed[queue][threads, self.commits[queue][threads] % RING] = self.time + 1
        self.commits[queue][threads] += 1

    def wait(self, threads: Numbers, queue: str, leave: int, only_sources: bool) -> None:
        threads = threads[(self.commits[queue][threads] > leave) & (leave < RING)]
        times = self.committed[queue][threads, (self.commits[queue][threads] - 1 - leave) % RING]
        planes = self.own[self.queues[queue] + only_sources : self.queues[queue] + 2]
        planes[:, threads] = np.maximum(planes[:, threads], times)

    def _planes(self, clock: Numbers) -> Numbers:
        return clock[: self.started].reshape(-1, self.threads)

    def _own_now(self, threads: Numbers) -> Numbers:
        return np.asarray(np.minimum(self.own[:-1, threads], self.time + 1))

    def _joined(self, which: int, threads: Numbers, own: Numbers) -> Numbers:
        clock = np.asarray(self.pool[distinct(self.rows[which, threads])].max(axis=0))
        planes = self._planes(clock)
        planes[:, threads] = np.maximum(planes[:, threads], own)
        return clock

    def _each(self, which: int, threads: Numbers) -> list[tuple[Numbers, Numbers]]:
        """The threads that share a clock, and a copy of it."""
        rows = self.rows[which, threads]
        return [(threads[rows == row], self.pool[row].copy()) for row in distinct(rows)]

    def _change(self, threads: Numbers, how: Callable[[Numbers], Numbers], which: int) -> None:
        if self.used + (more := len(distinct(self.rows[which, threads]))) > len(self.pool):
            self._make_room(more)
        before = self.rows[which, threads]
        for row in distinct(before):
            clock = how(self.pool[row])
            if not np.array_equal(clock, self.pool[self.used - 1]):
                self.pool[self.used], self.used = clock, self.used + 1
            self.rows[which, threads[before == row]] = self.used - 1

    def _make_room(self, more: int) -> None:
        live, rows = np.unique(self.rows, return_inverse=True)
        pool = np.empty((2 * (len(live) + more) + 32, self.pool.shape[1]), np.int32)
        pool[: len(live)] = self.pool[live]
        self.pool, self.rows, self.used = pool, rows.reshape(self.rows.shape), len(live)
