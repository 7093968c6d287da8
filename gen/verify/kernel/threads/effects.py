"""The `effects` that never hold a thread up. A row's formulas can read what a method returns."""

from typing import Any

import numpy as np

from gen.verify.kernel.threads import clocks
from gen.verify.kernel.threads.barriers import Barriers
from gen.verify.kernel.threads.clocks import ticket
from gen.verify.kernel.threads.rows import queue_of, reach_of, release_of
from gen.verify.kernel.threads.use import Use
from gen.verify.machine import Numbers, Values


class Effects:
    """The schema of rows says what each does, and what its formulas mean."""

    def __init__(self, barriers: Barriers) -> None:
        self.barriers, self.races, self.clocks = barriers, barriers.races, barriers.clocks
        self.in_group = self.races.in_group

    def apply(self, values: Values) -> None:
        self.races.signals = {}
        for name in values.action.op.row.effects:
            if method := getattr(self, f"on_{name}", None):
                values[name] = method(Use(values, name))

    def on_commit(self, use: Use) -> None:
        self.clocks.commit(use.running, queue_of(use.op))

    def on_wait(self, use: Use) -> None:
        queue, order = queue_of(use.op), self.clocks
        order.wait(use.running, queue, use["leave"], bool(use["sources"]))
        if count := use["threads"]:
            plane = order.queues[queue] + 1
            for threads, first in use.alike(use.threads - use.threads % self.in_group % count):
                mates = order.column(plane, first + np.arange(count))
                order.learn_columns(threads, mates, order.own[plane, threads].max())

    def on_fence(self, use: Use) -> None:
        if "acquires" in use.op.tags:
            self.clocks.acquire(use.running, reach_of(use.op))
        if "releases" in use.op.tags:
            self.clocks.release(use.running, reach_of(use.op), bool(use["only_barriers"]))

    def on_clock(self, use: Use) -> Numbers:
        return np.full((1, 1), use["ticks"] * self.clocks.time)

    def on_fence_proxy(self, use: Use) -> None:
        for name, plane in ("lds", clocks.FENCED_LDS), ("global", clocks.FENCED_GLOBAL):
            if use[name]:
                self.clocks.fence_proxy(use.running, plane)

    def on_start(self, use: Use) -> None:
        self.clocks.learn_columns(use.running, self.clocks.started, 1)

    def on_tensor_map(self, use: Use) -> dict[str, Any]:
        address = int(np.ravel(use["at"])[0])
        if not (found := self.races.dispatch.tensor_maps.get(address)):
            what = f"takes a tensor map at {address:#x}, where the contract has none"
            raise use.fault(f"{use.op.label} {what}")
        return found

    def on_init(self, use: Use) -> None:
        for threads, cell, count in use.alike(self.barriers.cells(use), use["count"]):
            self.barriers.set_up(use, threads, cell, count)

    def on_inval(self, use: Use) -> None:
        for threads, cell in use.alike(self.barriers.cells(use)):
            barrier = self.barriers.in_use(use, threads, cell)
            self.barriers.require_passed(use, barrier, self.clocks.of(threads), "invalidate it")
            barrier.set_up = None

    def on_arrive(self, use: Use) -> Numbers:
        phases = np.zeros(self.clocks.threads, np.int64)
        keys = self.barriers.cells(use), use.threads // self.in_group, use["count"], use["bytes"]
        for threads, cell, group, each, size in use.alike(*keys):
            barrier, host = self.barriers.in_use(use, threads, cell), cell // self.barriers.size
            phases[threads], count = barrier.phases, each * len(threads)
            if host == group:
                near = far = self._arrival(use, threads, clocks.WORKGROUP, release_of(use.op))
            else:
                near = self._arrival(use, threads, clocks.CLUSTER, _at_most_near(use))
                far = self._arrival(use, threads, clocks.CLUSTER, release_of(use.op))
                visits = ticket(self.clocks.column(clocks.RAN, threads), self.clocks.time)
                self.races.lifetimes.reach(use.op, threads, np.full(len(threads), host), visits)
            self.barriers.signal(use, threads, barrier, (near, far), count, size * len(threads))
            if use["drops"]:  # a phase that goes on has counted them, and must not do so twice
                barrier.expected -= count
                barrier.now.arrivals = max(barrier.now.arrivals - count, 0)
        return np.asarray(phases[use.threads])

    def _arrival(self, use: Use, threads: Numbers, reach: int, releases: int | None) -> Numbers:
        """One for a queue also tells that this is complete."""
        order, clock = self.clocks, self.clocks.released(threads, reach, releases)
        if queue := queue_of(use.op):
            for plane in order.queues[queue], order.queues[queue] + 1:
                clock[order.column(plane, threads)] = order.time + 1
        return clock

    def on_complete(self, use: Use) -> None:
        """A copy is over with the phase that its bytes fall in."""
        for threads, cell, size in use.alike(self.barriers.cells(use), use["bytes"]):
            barrier = self.barriers.in_use(use, threads, cell)
            own = ticket(barrier.column + 1, barrier.now.number)
            self.races.signals[cell // self.barriers.size] = int(own)
            clock = self.clocks.released(threads, clocks.CLUSTER, releases=clocks.WORKGROUP)
            self.barriers.signal(use, threads, barrier, (clock, clock), 0, -size * len(threads))


def _at_most_near(use: Use) -> int | None:
    return clocks.WORKGROUP if "releases" in use.op.tags else None
