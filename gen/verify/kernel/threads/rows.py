"""What the checks between threads ask of a row."""

from gen.analysis import Op
from gen.verify.kernel.threads.clocks import CLUSTER, DEVICE, WORKGROUP


def queue_of(op: Op) -> str:
    """The one that it joins, or that it commits or waits for."""
    queues = (effect["queue"] for effect in op.row.effects.values() if "queue" in effect)
    return next((str(queue(op.scope)) for queue in queues), "")


def reach_of(op: Op) -> int:
    """How far an access or a fence orders."""
    if "in_workgroup" in op.tags:
        return WORKGROUP
    return CLUSTER if "in_cluster" in op.tags else DEVICE


def release_of(op: Op) -> int | None:
    """How far it releases its thread's earlier accesses, if it does."""
    return reach_of(op) if "releases" in op.tags else None


def is_asynchronous(op: Op) -> bool:
    """Whether its accesses may still go on after it."""
    return "issue" in op.row.effects or "complete" in op.row.effects


def wait_for(op: Op) -> str:
    """The instruction that waits for an asynchronous one."""
    queue = queue_of(op)
    return op.isa.queues[queue].fix_up(op.scope) if queue else op.isa.advice["phase"]
