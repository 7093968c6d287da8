"""Words a race between threads: both parties, and the instruction that is missing."""

import numpy as np

from gen.analysis import Op
from gen.errors import Problem
from gen.verify.kernel.batch import RaceFinder
from gen.verify.kernel.shadow import position_of, wave_of
from gen.verify.kernel.threads.clocks import DEVICE, RAN, Clocks, column_of, stamp_of
from gen.verify.kernel.threads.flags import Flags
from gen.verify.kernel.threads.ledger import Entry
from gen.verify.kernel.threads.rows import is_asynchronous, queue_of, wait_for
from gen.verify.machine import Fault, Request, Unmodelled
from gen.verify.machine.faults import fault_at


class ClockedBatch(RaceFinder):
    """A batch with its clocks and its flags, which is all that the words need."""

    clocks: Clocks
    flags: Flags
    lanes: int
    in_group: int  # threads


def race(races: ClockedBatch, request: Request, thread: int, earlier: Entry, where: str) -> Fault:
    """Of a thread's access with one `earlier` access."""
    op, first = request.action.op, races.cfg.ops[at := int(position_of(earlier.accesses[0]))]
    wave, origin = int(wave_of(earlier.accesses[0])) - races.first_wave, op.instruction.origin
    if wave < 0 and races.flags.is_in_use:
        why = "a flag may order this after a workgroup that did not run together with it"
        return Unmodelled(Problem(f"{why}; choose smaller sizes with -D", origin.loc))
    whose = races.who(wave, int(column_of(earlier.tickets[0])) % races.lanes)
    if is_asynchronous(first):
        whose = f"an unfinished {first.label} of {races.who(wave)}"
    verbs = [("reads", "writes")[writes] for writes in (request.is_stored, earlier.is_write)]
    message = f"race: in {races.thread(thread)}, {op.label} {verbs[0]} {where}, "
    message += f"which {whose} {verbs[1]}; {_lack(races, thread, first, wave, earlier)}"
    return Fault(origin.problem(message, first.note), at)


def stale(op: Op, store: Op, where: str) -> Fault:
    """Of a load through a cache that does not see the kernel's own stores."""
    message = f"{op.label} reads {where} as a constant, and the kernel has written it"
    return fault_at(op, message, store)


def _lack(races: ClockedBatch, thread: int, first: Op, wave: int, earlier: Entry) -> str:
    advice, clocks = first.isa.advice, races.clocks
    own, ticket = np.array([thread]), earlier.tickets
    apart = races.flags.reach_between(own // races.in_group, np.array(wave // races.slots))[0]
    if wave >= 0 and clocks.knows(own, ticket)[0]:
        fix = f"put `{advice['proxy']}` after the write, and before the barrier"
        return f"they are in order, but not across the proxies: {fix}"
    if wave >= 0 and not is_asynchronous(first) and clocks.knows(own, clocks.moved(ticket, RAN))[0]:
        return f"the signal between them does not release that: give it {advice['release']}"
    if apart == DEVICE:
        return f"no barrier joins these workgroups, so use atomics, or {advice['flag']}"
    if "complete" in first.row.effects:
        return f"wait for its barrier first, with `{wait_for(first)}` for that phase"
    other = column_of(ticket) % clocks.threads
    if (queue := queue_of(first)) and not clocks.knows(other, ticket)[0]:
        if clocks.committed[queue][other].max() >= stamp_of(ticket)[0]:
            return f"wait for it with `{wait_for(first)}` first"
        commit = first.isa.queues[queue].commit
        return f"it is in no group: put `{commit}` after it, and then `{wait_for(first)}`"
    kind = "cluster" if apart else "warp" if wave == thread // races.lanes else "workgroup"
    lack = "follows the wait for it" if queue else "lies between them"
    return f"no barrier {lack}, such as `{advice[kind]}`"
