"""Which accesses each wave knows to be over: its own by its waits, the others' by barriers.

Time counts the steps of a batch. An access is over for a wave if its time is below a bound.
"""

import numpy as np

from gen.analysis import ControlFlowGraph, Key, Op
from gen.verify.machine import Numbers

RING = 256  # more than any wait can leave in flight


class Order:
    """The happens-before relation, by queue and wave. Queue 0 is for accesses that join none."""

    def __init__(self, cfg: ControlFlowGraph, groups: int, slots: int) -> None:
        self.slots, self.time, waves = slots, 0, groups * slots
        accesses = {at: op for at, op in cfg.ops.items() if op.memory}
        firsts = {next(iter(op.joins)): op for op in accesses.values() if op.joins}
        self.queues: dict[Key, int] = {key: n for n, key in enumerate(firsts, 1)}
        self.queue_at = np.zeros(len(cfg.instructions), np.int64)
        self.is_transfer = np.zeros(len(cfg.instructions), bool)
        for at, op in accesses.items():
            self.queue_at[at] = self.queues[next(iter(op.joins))] if op.joins else 0
            self.is_transfer[at] = len({memory for memory, _ in op.memory}) > 1
        shared = [op.isa.queues[key[0]].shares_order.holds(op.scope) for key, op in firsts.items()]
        self.shares_order = np.array([False, *shared])

        shape = len(firsts) + 1, waves
        self.joined, self.complete = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        self.complete[0] = np.iinfo(np.int64).max
        self.last_unordered, self.times = np.full(shape, -1), np.zeros((*shape, RING), np.int64)
        # A barrier may be split, so a wave can arrive at the next before another passes this one.
        self.arrivals, self.passes = np.zeros(waves, np.int64), np.zeros(waves, np.int64)
        self._at_arrival = np.zeros((2, shape[0] + 1, waves), np.int64)
        # By wave, queue and the other wave's slot. The last "queue" is the time of its arrival.
        self.known = np.zeros((waves, shape[0] + 1, slots), np.int64)

    def issue(self, op: Op, active: Numbers) -> None:
        self.time += 1
        for wait in op.waits:
            for key, queue in self.queues.items():
                if wait.concerns(key) and not wait.sources:
                    self._wait(queue, wait.leave, active)
        for key, ordered in op.joins.items():
            if queue := self.queues.get(key, 0):
                self.times[queue, active, self.joined[queue, active] % RING] = self.time
                self.joined[queue] += active
                if not ordered:
                    self.last_unordered[queue, active] = self.time

    def _wait(self, queue: int, leave: int, active: Numbers) -> None:
        if not leave:
            self.complete[queue, active] = self.time
        elif leave < RING:
            joined, complete = self.joined[queue], self.complete[queue]
            works = active & (joined > leave) & (self.last_unordered[queue] < complete)
            oldest_left = self.times[queue, works, (joined[works] - leave) % RING]
            complete[works] = np.maximum(complete[works], oldest_left)

    def arrive(self, active: Numbers) -> None:
        state = np.vstack([np.minimum(self.complete, self.time), np.full(len(active), self.time)])
        self._at_arrival[self.arrivals[active] % 2, :, np.flatnonzero(active)] = state.T[active]
        self.arrivals += active

    def release(self, waiting: Numbers) -> Numbers:
        """Those of the waves whose whole workgroup has arrived."""
        all_arrived = self.arrivals.reshape(-1, self.slots).min(axis=1).repeat(self.slots)
        waves = np.flatnonzero(released := waiting & (all_arrived > self.passes))
        mates = waves[:, None] // self.slots * self.slots + np.arange(self.slots)
        arrived = self._at_arrival[self.passes[waves, None] % 2, :, mates]
        self.known[waves] = arrived.transpose(0, 2, 1)
        self.passes += released
        return np.asarray(released)
