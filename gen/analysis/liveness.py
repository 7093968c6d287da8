"""Finds a value that a spec's own lines still need, and that the engine's would overwrite."""

from collections.abc import Iterator
from itertools import product

from gen.analysis.cfg import ControlFlowGraph
from gen.analysis.ops import Op
from gen.errors import Problem
from gen.expand import Listing, marked
from gen.expand.rooms import TEMPORARIES


def overwritten(listing: Listing, cfg: ControlFlowGraph) -> Iterator[Problem]:
    """Live flags that a `set` changes, and temporaries that a line names by their number."""
    for flag in cfg.isa.flags if "set" in listing.marks else ():
        yield from _live_flag(cfg, flag)
    temporaries = [it for it in listing.arrays if it.name.startswith(f"{TEMPORARIES}.")]
    for op in cfg.ops.values() if temporaries else ():
        if not _is_in(op, "set", "pack", "local"):
            for operand, array in product(op.instruction.operands, temporaries):
                numbers = range(operand.number, operand.number + operand.size)
                if operand.file == array.file.name and any(map(array.label_at, numbers)):
                    message = f"{operand.text} is in no array, so the engine took it as a temporary"
                    yield op.instruction.origin.problem(f"{message}; declare it under 'registers'")


def _live_flag(cfg: ControlFlowGraph, flag: str) -> Iterator[Problem]:
    def uses(op: Op, writes: bool) -> bool:
        return any(it.operand.file == flag and (it.role == "write") == writes for it in op.uses)

    for at, op in cfg.ops.items():
        if _is_in(op, "set") and uses(op, writes=True):
            reached = sorted(cfg.reached_from([at], lambda other: uses(other, writes=True)))
            for other in (cfg.ops[place] for place in reached if place in cfg.ops):
                if uses(other, writes=False) and not _is_in(other, "set"):
                    message = (
                        f"this 'set' overwrites {flag.upper()}, which {other.label} then reads"
                    )
                    fix = f"move it before the line that sets {flag.upper()}"
                    note = f"{flag.upper()} is read here", other.instruction.origin
                    yield op.instruction.origin.problem(f"{message}; {fix}", note)


def _is_in(op: Op, *kinds: str) -> bool:
    line = op.instruction.origin.line
    return bool(line and any(marked(line.point, kind) for kind in kinds))
