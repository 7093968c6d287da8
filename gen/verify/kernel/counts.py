"""What the busiest loop of a kernel is made of. These are counts, and say nothing sure of speed."""

from collections import Counter

import numpy as np

from gen.analysis import ControlFlowGraph, Op
from gen.errors import plural
from gen.lang import new_scope
from gen.model import Banks
from gen.verify.machine import Request, compiled


def conflicts(request: Request, writes: bool, banks: Banks) -> int:
    """The bank conflicts of one access: its turns beyond one for each phase, in its worst wave."""
    where = request.where[None] if request.where.ndim == 2 else request.where
    where = where.reshape(-1, *where.shape[-3:])
    access, _, lane, wave = np.nonzero(where)
    if not len(lane):
        return 0
    names = {"lane": lane, "size": where.shape[1] * request.size, "writes": writes}
    phase = compiled(banks.phase, frozenset({"lane"}))(new_scope(names))
    turn = (wave * where.shape[0] + access) * where.shape[2] + phase
    turn, word = np.unique(np.stack([turn, request.addresses // banks.bytes]), axis=1)
    in_bank = np.zeros((where.shape[3] * where.shape[0] * where.shape[2], banks.count), np.int64)
    np.add.at(in_bank, (turn, word % banks.count), 1)
    return int(np.maximum(in_bank.max(axis=1) - 1, 0).reshape(where.shape[3], -1).sum(axis=1).max())


def of_busiest_loop(
    cfg: ControlFlowGraph, times: Counter[int], conflicts: dict[int, int]
) -> list[str]:
    """Lines for the report on the innermost loop in which the most instructions ran."""
    edges = [(to, at) for at in times for to in cfg.successors[at] if 0 <= to <= at and times[to]]
    loops = [range(to, at + 1) for to, at in edges]
    inner = [a for a in loops if not any(a.start < b.start and b.stop <= a.stop for b in loops)]
    if not inner:
        return []
    loop = max(inner, key=lambda loop: sum(times[at] for at in loop))
    ops = [cfg.ops[at] for at in loop if times[at] and not cfg.ops[at].instruction.with_next]
    end, kinds = ops[-1].instruction.origin.loc, Counter(map(_kind, ops))
    listed = ", ".join(f"{kinds[k]:,} {k}" for k in [*ops[0].isa.kinds, "other"] if kinds[k])
    lines = [f"the loop that ends at {end} has {plural(len(ops), 'instruction')}: {listed}"]
    if any(at in conflicts for at in loop):
        by_line = Counter[str]()
        for at in loop:
            by_line[str(cfg.ops[at].instruction.origin.loc)] += conflicts.get(at, 0)
        found = [f"{loc}: {plural(n, 'LDS bank conflict')} a pass" for loc, n in (+by_line).items()]
        lines += found or ["no LDS bank conflict in that loop"]
    return lines


def _kind(op: Op) -> str:
    kinds = (kind for kind, tags in op.isa.kinds.items() if op.tags.intersection(tags))
    return next(kinds, "other")
