"""Memory is a workgroup's only while it runs, and only once the kernel before it has ended."""

import numpy as np

from gen.analysis import Op
from gen.verify.kernel.batch import RaceFinder
from gen.verify.kernel.threads.clocks import RAN, Clocks, column_of, stamp_of
from gen.verify.kernel.threads.rows import is_asynchronous, wait_for
from gen.verify.machine import Fault, Numbers, distinct
from gen.verify.machine.faults import fault_at


class Lifetimes:
    """For each workgroup: the accesses that it must outlive, and what it knew at its end."""

    def __init__(self, batch: RaceFinder, clocks: Clocks) -> None:
        self.batch, self.clocks, self.in_group = batch, clocks, clocks.threads // batch.groups
        self.owed: list[dict[int, tuple[int, Op]]] = [{} for _ in range(batch.groups)]  # by column
        self.at_exit: dict[int, Numbers] = {}
        self.ended: dict[int, Op] = {}

    def require_started(self, op: Op, threads: Numbers) -> None:
        """For an access to global memory, in a kernel that starts early."""
        if (is_early := self.clocks.known(threads, self.clocks.started) == 0).any():
            who, fix = self.batch.thread(threads[is_early][0]), op.isa.advice["start"]
            what = "touches global memory while the kernel before this one may still run"
            raise fault_at(op, f"race: in {who}, {op.label} {what}; put `{fix}` before it")

    def reach(self, op: Op, threads: Numbers, groups: Numbers, tickets: Numbers) -> None:
        """Some accesses to the LDS of these workgroups, which may come late."""
        for group in distinct(groups).tolist():
            is_there = groups == group
            for own in distinct(tickets[is_there]):
                self.owed[group][int(column_of(own))] = int(stamp_of(own)), op
            if len(visitors := distinct(threads[is_there & (threads // self.in_group != group)])):
                self._require_running(op, visitors, group)

    def leave(self, op: Op, group: int, threads: Numbers, is_last: bool) -> None:
        """Some threads end."""
        clock = np.maximum(self.clocks.of(threads), self.at_exit.get(group, 0))
        self.at_exit[group] = clock
        if is_last:
            self.ended[group] = op
            for column, (stamp, access) in self.owed[group].items():
                if clock[column] < stamp:
                    raise self._outlived(group, access)

    def _require_running(self, op: Op, visitors: Numbers, group: int) -> None:
        hosts = self.clocks.column(RAN, group * self.in_group + np.arange(self.in_group))
        if not self.clocks.of(visitors)[hosts].any():
            what = f"reaches the shared memory of {self._name(group)}, which may not have started"
            who, fix = self.batch.thread(visitors[0]), op.isa.advice["cluster"]
            raise fault_at(op, f"race: in {who}, {op.label} {what}; put `{fix}` before it")
        if group in self.ended:
            raise self._outlived(group, op)

    def _name(self, group: int) -> str:
        return self.batch.who(group * self.batch.slots).rpartition(",")[0]

    def _outlived(self, group: int, op: Op) -> Fault:
        fix = wait_for(op) if is_asynchronous(op) else op.isa.advice["cluster"]
        message = f"{self._name(group)} may end while this {op.label} can still reach its shared "
        message += f"memory; before it ends, wait with `{fix}`"
        note = "it ends here", self.ended[group].instruction.origin
        return Fault(op.instruction.origin.problem(message, note))
