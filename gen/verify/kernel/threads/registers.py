"""Registers that an asynchronous instruction holds until a wait, and takes only after a fence."""

from functools import cache

import numpy as np

from gen.analysis import Op
from gen.verify.kernel.threads.rows import queue_of, wait_for
from gen.verify.machine import Action, Fault, Numbers, Program
from gen.verify.machine.faults import fault_at
from gen.verify.machine.values import Waves

NONE = -1  # for a position


class HeldRegisters:
    """It watches a runner, for rows with the tag `held`. Its arrays are by register and wave."""

    def __init__(self, program: Program, waves: int) -> None:
        self.ops = program.cfg.ops
        holders = [op for op in self.ops.values() if "held" in op.tags]
        self.queue = queue_of(holders[0]) if holders else ""
        lists = (use.operand for op in holders for use in op.uses if use.operand.listed)
        self.rows = {cell: n for n, cell in enumerate({cell for it in lists for cell in it.cells})}
        self.holder, self.user = np.full((2, len(self.rows), waves), NONE)  # the last of each
        self.group, self.is_written = np.zeros((2, len(self.rows), waves), np.int64)
        self.commits, self.complete, self.is_fenced = np.zeros((3, waves), np.int64)
        self.used_by = cache(self._used_by)

    def step(self, action: Action, waves: Waves) -> None:
        (rows, writes), op, active = self.used_by(action.position), action.op, waves.active
        if len(rows) and active.any():
            key = np.ix_(rows, active)
            self._refuse_held(op, key, writes, active)
            if "held" in op.tags:
                self._refuse_unfenced(op, int(self.user[key].max()), active)
                self.holder[key], self.is_written[key] = action.position, writes
                self.group[key] = self.commits[active]
            else:
                self.user[key] = action.position
        if "fence_registers" in op.row.effects:
            self.user[:, active], self.is_fenced[active] = NONE, True
        elif "commit" in op.row.effects and queue_of(op) == self.queue:
            self.commits += active
        elif "wait" in op.row.effects and queue_of(op) == self.queue:
            over = self.commits - op.row.effects["wait"]["leave"](op.scope)
            self.complete[active] = np.maximum(self.complete, over)[active]

    def _used_by(self, at: int) -> tuple[Numbers, Numbers]:
        """Its rows here, and whether it writes each."""
        uses = sorted(self.ops[at].uses, key=lambda use: use.role == "write")
        cells = {cell: use.role == "write" for use in uses for cell in use.operand.cells}
        own = {self.rows[cell]: writes for cell, writes in cells.items() if cell in self.rows}
        return np.array([*own], int), np.array([*own.values()], bool)[:, None]

    def _refuse_held(self, op: Op, key: tuple[Numbers, ...], writes: Numbers, on: Numbers) -> None:
        """One of the same shape may go on with the same sums."""
        holders, groups, written = self.holder[key], self.group[key], self.is_written[key] != 0
        is_busy = (holders != NONE) & (groups >= self.complete[on]) & (writes | written)
        for at in np.unique(holders[is_busy]).tolist():
            goes_on = writes & written & (_shape(op) == _shape(holder := self.ops[at]))
            if (clashes := is_busy & (holders == at) & ~goes_on).any():
                kind, fix = op.isa.queues[self.queue], f"`{wait_for(holder)}`"
                if (groups >= self.commits[on])[clashes].any():
                    fix = f"`{kind.commit}` and {fix}"
                what = f"uses a register that an unfinished {kind.what(op.scope)} holds"
                raise self._fault(op, f"{what}; put {fix} before it", holder)

    def _refuse_unfenced(self, op: Op, user: int, active: Numbers) -> None:
        fence = op.isa.advice["registers"]
        if not self.is_fenced[active].all():
            raise self._fault(op, f"is the first of its kind, and no `{fence}` comes before it")
        if user != NONE:
            what = f"takes a register that has been used, with no `{fence}` since"
            raise self._fault(op, what, self.ops[user])

    def _fault(self, op: Op, what: str, other: Op | None = None) -> Fault:
        return fault_at(op, f"{op.label} {what}", other)


def _shape(op: Op) -> object:
    return op.plan.grid.shape if op.plan and "held" in op.tags else None
