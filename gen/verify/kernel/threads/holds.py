"""The `effects` that can hold a thread up. Each method gives the threads that must stay."""

from collections.abc import Iterator

import numpy as np

from gen.errors import plural
from gen.verify.kernel.threads import clocks
from gen.verify.kernel.threads.barriers import Barrier, Barriers, Phase
from gen.verify.kernel.threads.rows import release_of
from gen.verify.kernel.threads.use import Use
from gen.verify.machine import Numbers, Values, distinct

Held = Iterator[tuple[Numbers, str]]  # some threads, and what they wait for


class Holds:
    """`is_alive` is by thread, as are the `results` that the row's formulas then read."""

    def __init__(self, barriers: Barriers, is_alive: Numbers) -> None:
        self.barriers, self.races, self.clocks = barriers, barriers.races, barriers.clocks
        self.lanes, self.in_group = self.races.lanes, self.races.in_group
        self.is_alive, self.results = is_alive, np.zeros(len(is_alive), np.int64)
        self.awaited: dict[tuple[int, bool], Phase] = {}  # by wave, and whether it is a cluster's
        self.for_all: dict[int, tuple[Barrier, range]] = {}  # those that count some workgroups
        registers = self.races.dispatch.scope["registers"]
        self.registers = np.full(len(is_alive) // self.lanes, registers)  # of each wave
        self.spare = np.zeros(self.races.groups, np.int64)
        self.meeting, self.has_met = np.zeros((2, len(is_alive)), np.int64)  # with which mask
        self.fails_at_first = self.races.dispatch.lone_tests
        self.last_failed = np.full(len(is_alive), -1)  # the position of that test

    def apply(self, values: Values, name: str) -> Held:
        if method := getattr(self, f"on_{name}", None):
            yield from method(Use(values, name))

    def on_gather(self, use: Use) -> Held:
        waves, threads = use.waves, use.threads
        if count := use["threads"]:
            first = threads - threads % self.in_group % count
            present = np.bincount(first[waves.is_on], minlength=threads.size)
            stays, whom = present[first] < count, f"all {count} of its threads"
        else:
            absent = ((self.is_alive[threads] & ~waves.is_on) << waves.lane).sum(axis=0)
            stays, whom = use["lanes"] & absent != 0, "the other lanes of its warp"
        if len(held := threads[stays & waves.is_on]):
            yield held, f"for {whom} to come"

    def on_meet(self, use: Use) -> Held:
        """The lanes of a mask may meet from different instructions."""
        for threads, wave, mask in use.alike(use.threads // self.lanes, use["lanes"]):
            named = wave * self.lanes + np.flatnonzero(mask >> np.arange(self.lanes) & 1)
            named = named[self.is_alive[named]]
            self.meeting[threads[self.has_met[threads] == 0]] = mask
            if len(named) and (self.meeting[named] == mask).all():
                self.clocks.learn(named, self.clocks.of(named))
                self.meeting[named], self.has_met[named] = 0, True
            stays = np.isin(threads, named) & (self.has_met[threads] == 0)
            self.has_met[threads] = False
            if stays.any():
                yield threads[stays], "for the other lanes of its mask to come"

    def on_barrier(self, use: Use) -> Held:
        is_wide, waits = bool(use["cluster"]), use["waits"]
        members = self.races.dispatch.members if is_wide else 1
        keys = use.threads // (members * self.in_group), use["number"], use["threads"]
        for threads, unit, number, count in use.alike(*keys):
            name = "the cluster's barrier" if is_wide else f"barrier {number}"
            barrier, waves = self.barriers.get((is_wide, unit, number), name), threads // self.lanes
            new = set(waves.tolist())
            if waits:
                new = {wave for wave in new if (wave, is_wide) not in self.awaited}
            if use["arrives"] and new:
                self.awaited |= {(wave, is_wide): barrier.now for wave in new if waits or is_wide}
                groups = range(unit * members, (unit + 1) * members)
                self._arrive(use, threads[np.isin(waves, [*new])], barrier, count, groups)
            if waits:
                yield from self._wait(threads, barrier, is_wide)

    def _arrive(
        self, use: Use, threads: Numbers, barrier: Barrier, count: int, groups: range
    ) -> None:
        """With no `count`, it is for the live waves of these workgroups."""
        if count and barrier.now.arrivals and count != (before := barrier.expected * self.lanes):
            message = f"{use.op.label} counts {count} threads at {barrier.name}"
            raise use.fault(f"{message}, and another arrival {before}", barrier.now.first)
        reach = clocks.CLUSTER if use["cluster"] else clocks.WORKGROUP
        clock = self.clocks.released(threads, reach, release_of(use.op))
        if count:
            self.for_all.pop(barrier.column, None)
        else:
            self.for_all[barrier.column], clock = (barrier, groups), self._with_ended(clock, groups)
        barrier.expected = count // self.lanes or self._live_waves(groups)
        barrier.now.votes += np.broadcast_to(use["votes"], use.threads.shape).T.flat[threads].sum()
        waves = len(distinct(threads // self.lanes))
        self.barriers.signal(use, threads, barrier, (clock, clock), waves, 0)

    def _with_ended(self, clock: Numbers, groups: range) -> Numbers:
        """A thread that has ended counts as having come to a barrier for all."""
        for group in groups:
            clock = np.maximum(clock, self.races.lifetimes.at_exit.get(group, 0))
        return clock

    def _live_waves(self, groups: range) -> int:
        own = self.is_alive[groups.start * self.in_group : groups.stop * self.in_group]
        return int(own.reshape(-1, self.lanes).any(axis=1).sum())

    def _wait(self, threads: Numbers, barrier: Barrier, is_wide: bool) -> Held:
        by_phase = dict[Phase | None, list[int]]()
        for wave in distinct(threads // self.lanes).tolist():
            by_phase.setdefault(self.awaited.get((wave, is_wide)), []).append(wave)
        for phase, waves in by_phase.items():
            own = threads[np.isin(threads // self.lanes, waves)]
            if not phase:
                yield own, f"at {barrier.name}, at which it has not arrived"
            elif not phase.is_over:
                yield own, f"while {barrier.lack('warp')}"
            else:
                self.clocks.learn(own, phase.clock)
                self.results[own] = phase.votes
                for wave in waves:
                    del self.awaited[wave, is_wide]

    def count_again(self) -> None:
        """After some threads have ended."""
        for barrier, groups in (it for it in self.for_all.values() if it[0].now.arrivals):
            barrier.expected = max(self._live_waves(groups), barrier.now.arrivals)
            barrier.now.clock = self._with_ended(barrier.now.clock, groups)
            self.barriers.memory.changes += barrier.settle()

    def on_test(self, use: Use) -> Held:
        """A thread passes at the first phase of that parity which it cannot rule out."""
        at, rows = use.values.action.position, self.clocks.rows[clocks.KNOWN, use.threads]
        keys = self.barriers.cells(use), use["parity"] & 1, rows, self.last_failed[use.threads]
        for threads, cell, parity, _, last_failed in use.alike(*keys):
            barrier = self.barriers.in_use(use, threads, cell)
            known = max(int(self.clocks.known(threads[:1], barrier.column)[0]) - barrier.start, 0)
            needed = known + (known % 2 == parity)
            if at in self.fails_at_first and known < needed and last_failed != at:
                self.results[threads], self.last_failed[threads] = False, at
            elif barrier.phases < needed:
                self.results[threads] = False
                yield threads, f"while {barrier.lack()}"
            elif barrier.phases == needed:
                self._pass(use, threads, barrier)
            else:
                who = f"race: in {self.races.thread(threads[0])}, {use.op.label}"
                what = f"waits for the wrong phase of {barrier.name}: parity {parity} may pass "
                what += f"before phase {needed} is over, and no longer passes after it"
                raise use.fault(f"{who} {what}", barrier.last.first)

    def _pass(self, use: Use, threads: Numbers, barrier: Barrier) -> None:
        self.results[threads], self.last_failed[threads] = True, -1
        barrier.passed.append((use.op, threads, self.clocks.time + 1))
        if barrier.phases:
            self.races.flags.take(use.op, threads, barrier.last.near, clocks.WORKGROUP)
            self.races.flags.take(use.op, threads, barrier.last.clock, clocks.CLUSTER)
            if "acquires" not in use.op.tags:
                self.clocks.learn_columns(threads, barrier.column, barrier.now.number)

    def on_registers(self, use: Use) -> Held:
        """A wave gives some back to its workgroup, or waits until that has enough to give it."""
        for threads, wave, count in use.alike(use.threads // self.lanes, use["count"]):
            group, had = wave // self.races.slots, self.registers[wave]
            if count != had and (count > had) != bool(use["grows"]):
                what = f"asks for {count} registers, and its warp has {had}"
                raise use.fault(f"{use.op.label} {what}")
            if count - had > self.spare[group]:
                yield threads, f"for {plural(count - had, 'more register')}, which none gives back"
            else:
                self.spare[group] -= count - had
                self.registers[wave] = count
