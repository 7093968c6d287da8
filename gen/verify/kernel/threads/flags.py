"""Order that threads give each other through memory: one releases a flag, and one acquires it."""

import numpy as np

from gen.analysis import Op
from gen.analysis.loops import cells_of
from gen.verify.kernel.launch import Dispatch
from gen.verify.kernel.threads.clocks import KNOWN, REACHES, SEEN, Clocks
from gen.verify.kernel.threads.rows import reach_of, release_of
from gen.verify.machine import Numbers, Request, distinct

Scope = tuple[int, int]  # a reach, and which workgroup, cluster or device
Flag = dict[Scope, Numbers]  # the clock that it gives to a reader in each scope


def uses_coherent_results(dispatch: Dispatch) -> bool:
    """Whether anything is done with what an atomic or a coherent load brings back."""
    ops = dispatch.program.cfg.ops.values()
    results = {cell for op in ops if "coherent" in op.tags for cell in cells_of(op, writes=True)}
    return bool(results) and any(results & cells_of(op, writes=False) for op in ops)


def has_flags(dispatch: Dispatch) -> bool:
    """Whether such an access can also give order."""
    ops = dispatch.program.cfg.ops.values()
    releases = any({"coherent", "releases"} <= op.tags for op in ops)
    return releases and uses_coherent_results(dispatch)


class Flags:
    """The flags of one batch."""

    def __init__(self, dispatch: Dispatch, clocks: Clocks) -> None:
        self.clocks, self.slots, self.members = clocks, dispatch.slots, dispatch.members
        self.is_in_use, ops = has_flags(dispatch), dispatch.program.cfg.ops.values()
        self.has_fences = any("fence" in op.row.effects and "acquires" in op.tags for op in ops)
        self.raised: dict[tuple[str, int], Flag] = {}  # by memory and cell

    def reach_between(self, a: Numbers, b: Numbers) -> Numbers:
        """For two workgroups."""
        return np.asarray((a != b) * 1 + (a // self.members != b // self.members))

    def release(self, request: Request, cells: Numbers) -> None:
        """An atomic passes on what the flag had. Any other store ends that."""
        op = request.action.op
        if not self.is_in_use or not (self.raised or "coherent" in op.tags):
            return
        for wave in distinct(request.waves).tolist():
            is_own = request.waves == wave
            threads, own = distinct(request.threads[is_own]), Flag()
            for reach, unit in self._scopes(op, wave):
                clock = self.clocks.released(threads, reach, release_of(op))
                alike = (it for it in own.values() if np.array_equal(it, clock))
                own[reach, unit] = next(alike, clock)  # they are large
            keys = [(request.memory, cell) for cell in cells[is_own, 0].tolist()]
            before = [self.raised.pop(key, {}) for key in keys]
            if flag := _joined(own, *before) if "atomic" in op.tags else own:
                self.raised |= dict.fromkeys(keys, flag)

    def acquire(self, request: Request, cells: Numbers) -> None:
        op = request.action.op
        if not (self.raised and "coherent" in op.tags):
            return
        readers: dict[tuple[int, int], tuple[Flag, list[int]]] = {}
        accesses = request.threads.tolist(), request.waves.tolist(), cells[:, 0].tolist()
        for thread, wave, cell in zip(*accesses, strict=True):
            if flag := self.raised.get((request.memory, cell)):
                readers.setdefault((wave, id(flag)), (flag, []))[1].append(thread)
        for (wave, _), (flag, threads) in readers.items():
            for scope in (scope for scope in self._scopes(op, wave) if scope in flag):
                self.take(op, np.array(threads), flag[scope], scope[0])

    def take(self, op: Op, threads: Numbers, clock: Numbers, reach: int) -> None:
        """At once, if the instruction acquires so far; or else at the next fence that does."""
        if "acquires" in op.tags and reach <= reach_of(op):
            self.clocks.learn(threads, clock, KNOWN)
        elif self.has_fences:
            self.clocks.learn(threads, clock, SEEN + reach)

    def _scopes(self, op: Op, wave: int) -> list[Scope]:
        """Those that an access reaches from there."""
        group = wave // self.slots
        scopes = list(zip(REACHES, (group, group // self.members, 0), strict=True))
        return scopes[: reach_of(op) + 1] if "coherent" in op.tags else []


def _joined(*flags: Flag) -> Flag:
    joined = Flag()
    for flag in {id(it): it for it in flags}.values():
        for scope, clock in flag.items():
            joined[scope] = np.maximum(joined[scope], clock) if scope in joined else clock
    return joined
