"""What decides whether a loop goes on."""

from collections.abc import Callable

from gen.analysis.cfg import ControlFlowGraph
from gen.analysis.ops import Op
from gen.record import Record

Cell = tuple[str, int]


class Loop(Record):
    """The cycles through one branch that goes back.

    While the `deciding` registers and what the `loads` read are as they were, it must go round as
    it did before.
    """

    deciding: list[Cell]
    loads: set[int]
    polls: set[int]  # those of its loads with which it does nothing but wait for another wave
    has_barrier: bool


def cells_of(op: Op, writes: bool) -> set[Cell]:
    """The registers that an instruction writes; or those that it reads."""
    operands = [use.operand for use in op.uses if (use.role == "write") == writes]
    return {(it.file or "", it.number + n) for it in operands for n in range(it.size or 1)}


def loop_at(cfg: ControlFlowGraph, branch: int, is_shared: Callable[[str], bool]) -> Loop:
    """A write to a file that is not shared may leave some lanes as they were."""
    body = cfg.reached_from([branch], lambda _: False) & _leading_to(cfg, branch, set())
    enables = {(cfg.isa.enables, n) for n in range(2)} if cfg.isa.enables else set()
    needed: dict[int, set[Cell]] = {at: set() for at in body}  # before each instruction
    waiting, loads = sorted(body), set()
    while waiting:
        op = cfg.ops[at := waiting.pop()]
        after = enables.union(*(needed.get(to, ()) for to in cfg.successors[at]))
        before, written = after, cells_of(op, writes=True)
        if op.row.branch or after & written:
            before = (after - {it for it in written if is_shared(it[0])}) | cells_of(op, False)
            loads |= {at} if op.memory else set()
        if before != needed[at]:
            needed[at] = before
            waiting += [other for other in cfg.predecessors.get(at, ()) if other in body]
    head = min(to for to in cfg.successors[branch] if 0 <= to <= branch)
    inner = _leading_to(cfg, branch, {head}) & body
    is_spin = not any(cfg.ops[at].row.barrier or _stores(cfg.ops[at]) for at in inner)
    polls = {at for at in loads & inner if is_spin and "coherent" in cfg.ops[at].tags}
    has_barrier = any(cfg.ops[at].row.barrier for at in body)
    return Loop(sorted(needed.get(head, ())), loads, polls, has_barrier)


def _stores(op: Op) -> bool:
    return "atomic" not in op.tags and any(role == "write" for _, role in op.memory)


def _leading_to(cfg: ControlFlowGraph, end: int, starts: set[int]) -> set[int]:
    found, waiting = set(), [end]
    while waiting:
        if (at := waiting.pop()) not in found:
            found.add(at)
            waiting += [] if at in starts else cfg.predecessors.get(at, [])
    return found
