"""Order that waves give each other through memory: one releases a flag, and another acquires it."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from gen.analysis import Op
from gen.verify.kernel.lockstep.order import Order
from gen.verify.kernel.shadow import Clock, time_of, wave_of
from gen.verify.machine import Numbers

NO_FLAG = "no flag of that workgroup has come to this wave"


class Event(NamedTuple):
    """A wave has acquired a clock, invalidated its cache after that, or written its cache back."""

    kind: str
    wave: int
    queue: int
    time: int
    clock: Clock


def joined(*clocks: Clock) -> Clock:
    """All that several know."""
    result = dict(clocks[0]) if clocks else {}
    for clock in clocks[1:]:
        for group, bounds in clock.items():
            if result.setdefault(group, bounds) is not bounds:
                result[group] = np.maximum(result[group], bounds)
    return result


class Flags:
    """For one batch. `released` has the clock of each write that can be a flag, and outlives it."""

    def __init__(self, order: Order, first_group: int, released: dict[int, Clock]) -> None:
        self.order, self.first_group, self.released = order, first_group, released
        self.events = defaultdict[int, list[Event]](list)  # by workgroup of the batch
        self.seen = defaultdict[int, set[int]](set)  # and the flags' own writes that it has read

    def _known(self, wave: int, kind: str) -> Clock:
        """From the events that are over for a wave: its own by its waits, others by a barrier."""
        order, clocks = self.order, []
        for event in self.events[wave // order.slots]:
            bound = order.known[wave, event.queue, event.wave % order.slots]
            bound = order.complete[event.queue, wave] if event.wave == wave else bound
            clocks += [event.clock] if event.kind == kind and event.time < bound else []
        return joined(*clocks)

    def _own(self, wave: int, flushed: bool) -> Clock:
        order, slot = self.order, wave % self.order.slots
        bounds = order.known[wave].copy()
        bounds[:-1][order.shares_order] = bounds[-1]
        bounds[:-1, slot] = np.minimum(order.complete[:, wave], order.time)
        bounds[-1, slot] = order.time
        bounds[:-1] *= not flushed
        bounds[-1] *= flushed
        return {self.first_group + wave // order.slots: bounds}

    def _add(self, kind: str, op: Op, wave: int, clock: Clock) -> None:
        queue = self.order.queues.get(next(iter(op.joins), ("", 0)), 0)
        queue *= kind != "invalidated"  # later loads stay behind it
        event = Event(kind, wave, queue, self.order.time, clock)
        self.events[wave // self.order.slots].append(event)

    def control_cache(self, op: Op, active: Numbers) -> None:
        for wave in np.flatnonzero(active).tolist():
            if "writes_back" in op.tags:
                self._add("written back", op, wave, self._own(wave, flushed=True))
            if "invalidates" in op.tags and (clock := self._known(wave, "acquired")):
                self._add("invalidated", op, wave, clock)

    def acquire(self, op: Op, wave: int, writes: list[int]) -> None:
        """A wave has read what these writes left."""
        last = self.events[wave // self.order.slots][-1:]
        self.seen[wave // self.order.slots].update(writes)
        for clock in filter(None, map(self.released.get, writes)):
            if not (last and last[0].wave == wave and last[0].clock is clock):
                self._add("acquired", op, wave, clock)

    def release(self, wave: int, write: int, replaced: list[int]) -> None:
        """An atomic passes on the clocks of the writes that it has `replaced`."""
        earlier = filter(None, map(self.released.get, {write, *replaced}))
        known = self._known(wave, "acquired"), self._known(wave, "written back")
        self.released[write] = joined(*earlier, *known, self._own(wave, flushed=False))

    def lack(self, wave: int, op: Op, first: Op, earlier: Numbers, queue: int) -> str:
        """What leaves `op` unordered with an `earlier` access, of `first`; empty if nothing."""
        (group, slot), time = divmod(int(wave_of(earlier)), self.order.slots), time_of(earlier)
        if (bounds := self._known(wave, "acquired").get(group)) is None:
            return NO_FLAG
        if "coherent" in op.tags and int(earlier) in self.seen[wave // self.order.slots]:
            return ""
        if time >= bounds[queue, slot]:
            return "a flag lies between, but it was raised before that access was complete"
        is_read = all(role == "read" for _, role in op.memory)
        is_mate = group == self.first_group + wave // self.order.slots
        if is_mate or all(role == "read" for _, role in first.memory):
            return ""
        if "coherent" not in first.tags and time >= bounds[-1, slot]:
            fix = "give it the bits that pass the caches, or write the cache back before the flag"
            return f"a flag lies between, but that store may still be in a cache: {fix}"
        fresh = self._known(wave, "invalidated").get(group)
        if is_read and "coherent" not in op.tags and (fresh is None or time >= fresh[queue, slot]):
            fix = "give it the bits that pass the caches, or invalidate the cache after the flag"
            return f"a flag lies between, but this may read a stale cache: {fix}"
        return ""
