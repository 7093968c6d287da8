"""What decides whether a loop goes on."""

from collections.abc import Callable, Collection

from gen.analysis.cfg import ControlFlowGraph
from gen.analysis.ops import Op
from gen.record import Record

Cell = tuple[str, int]


class Loop(Record):
    """The cycles through one branch that goes back.

    While the `deciding` registers and what the `loads` read are as they were, it must go round as
    it did before.
    """

    body: set[int]  # of the innermost cycle
    deciding: list[Cell]
    loads: set[int]
    polls: set[int]  # those of its loads with which it does nothing but wait for another wave
    waits: bool  # for a barrier, which holds it up better than sleep can; or for the clock
    guesses: set[int]  # loads before it, of a value that it then tries to swap for another
    has_barrier: bool


def cells_of(op: Op, writes: bool) -> set[Cell]:
    """The registers that an instruction writes; or those that it reads."""
    uses = (use for use in op.uses if (use.role == "write") == writes)
    return {cell for use in uses for cell in use.operand.cells}


def loop_at(cfg: ControlFlowGraph, branch: int, is_shared: Callable[[str], bool]) -> Loop:
    """A write to a file that is not shared may leave some lanes as they were."""
    body = cfg.reached_from([branch]) & cfg.leading_to([branch])
    enables = {(cfg.isa.enables, n) for n in range(2)} if cfg.isa.enables else set()
    needed: dict[int, set[Cell]] = {at: set() for at in body}  # before each instruction
    reads, writes = ({at: cells_of(cfg.ops[at], it) for at in body} for it in (False, True))
    waiting, loads = sorted(body), set()
    while waiting:
        op = cfg.ops[at := waiting.pop()]
        after = enables.union(*(needed.get(to, ()) for to in cfg.successors[at]))
        before, written = after, writes[at]
        if op.row.branch or after & written:
            is_whole = cfg.isa.independent_threads and not op.instruction.guard
            replaced = {it for it in written if is_whole or is_shared(it[0])}
            before = (after - replaced) | reads[at]
            loads |= {at} if op.memory or op.row.effects.keys() - {"gather"} else set()
        if before != needed[at]:
            needed[at] = before
            waiting += [other for other in cfg.predecessors.get(at, ()) if other in body]
    head = min(to for to in cfg.successors[branch] if 0 <= to <= branch)
    inner = cfg.leading_to([branch], head) & body
    polls = _polls({at: cfg.ops[at] for at in inner}, loads & inner)
    has_barrier = any(_is_barrier(cfg.ops[at]) for at in body)
    deciding, guesses = needed.get(head, set()), set[int]()
    if any("atomic" in cfg.ops[at].tags for at in polls):
        carried = deciding & set().union(*(writes[at] for at in inner))
        guesses = _loads_of(cfg, head, {it for it in carried if not is_shared(it[0])}, inner)
    waits = any(cfg.ops[at].row.effects.keys() & {"test", "clock"} for at in loads & inner)
    return Loop(inner, sorted(deciding), loads, polls, waits, guesses, has_barrier)


def _is_barrier(op: Op) -> bool:
    return bool(op.row.barrier) or "barrier" in op.row.effects


def peeled_polls(cfg: ControlFlowGraph, polls: set[int]) -> set[int]:
    """A compiler may put the first try of a poll before its loop."""
    kinds = {(cfg.ops[at].label, cfg.ops[at].tags) for at in polls}
    alike = {at for at, op in cfg.ops.items() if (op.label, op.tags) in kinds} - polls
    branches = [at for at, op in cfg.ops.items() if op.row.branch] if alike else []
    deciding = set().union(*(_loads_of(cfg, at, cells_of(cfg.ops[at], False)) for at in branches))
    return {at for at in alike if at in deciding or "atomic" in cfg.ops[at].tags}


def setters(
    cfg: ControlFlowGraph, at: int, cells: set[Cell], is_open: Callable[[int], object]
) -> list[int]:
    """The last writers of some registers before a place, along the paths that are open."""
    found, sought = dict[int, None](), dict[int, set[Cell]]()
    waiting = [(before, cells) for before in cfg.predecessors.get(at, ())]
    for place, wanted in waiting:
        if is_open(place) and (wanted := wanted - sought.setdefault(place, set())):
            sought[place] |= wanted
            if wanted & (written := cells_of(cfg.ops[place], writes=True)):
                found[place] = None
            waiting += [(before, wanted - written) for before in cfg.predecessors.get(place, ())]
    return list(found)


def _loads_of(
    cfg: ControlFlowGraph, head: int, cells: set[Cell], loop: Collection[int] = ()
) -> set[int]:
    def is_outside(at: int) -> bool:
        return at not in loop

    found = setters(cfg, head, cells, is_outside)
    for at in (at for at in found if not cfg.ops[at].memory):
        read = {it for it in cells_of(cfg.ops[at], writes=False) if it[0] != cfg.isa.enables}
        found += [it for it in setters(cfg, at, read, is_outside) if it not in found]
    return {at for at in found if cfg.ops[at].memory}


def _polls(ops: dict[int, Op], loads: set[int]) -> set[int]:
    """One thread may poll for its workgroup, and tell the others through LDS."""
    plain = (op for op in ops.values() if "atomic" not in op.tags)
    stored = {memory for op in plain for memory, role in op.memory if role == "write"}
    if "lds" in stored and any(("lds", "read") in ops[at].memory for at in loads):
        stored, loads = stored - {"lds"}, {at for at in ops if ("global", "read") in ops[at].memory}
    elif any(map(_is_barrier, ops.values())):
        loads = {at for at in loads if ("global", "read") in ops[at].memory}
    return {at for at in loads if "coherent" in ops[at].tags and not stored}
