"""A kernel's busiest loop and its bank conflicts: counts, which say nothing sure of speed."""

from collections import Counter

from gen.analysis import ControlFlowGraph, Op
from gen.errors import plural
from gen.verify.kernel.banks import BankUse


def counts(cfg: ControlFlowGraph, times: Counter[int], uses: dict[int, BankUse]) -> list[str]:
    """Lines for the report."""
    lines, loop = [], _busiest_loop(cfg, times)
    if ops := [cfg.ops[at] for at in loop if times[at] and not cfg.ops[at].instruction.with_next]:
        end, kinds = ops[-1].instruction.origin.loc, Counter(map(_kind, ops))
        listed = ", ".join(f"{kinds[k]:,} {k}" for k in [*cfg.isa.kinds, "other"] if kinds[k])
        lines.append(f"the loop that ends at {end} has {plural(len(ops), 'instruction')}: {listed}")
    if inside := [use for at, use in sorted(uses.items()) if at in loop]:
        lines += _by_line(inside, " a pass") or ["no LDS bank conflict in that loop"]
    others = [use for at, use in sorted(uses.items()) if at not in loop]
    lines += _by_line(others, " outside that loop" * bool(loop))
    return lines or ["no LDS bank conflict"] * bool(uses)


def _busiest_loop(cfg: ControlFlowGraph, times: Counter[int]) -> range:
    """The innermost one in which the most instructions ran."""
    edges = [(to, at) for at in times for to in cfg.successors[at] if 0 <= to <= at and times[to]]
    loops = [range(to, at + 1) for to, at in edges]
    inner = [a for a in loops if not any(a.start < b.start and b.stop <= a.stop for b in loops)]
    return max(inner, key=lambda loop: sum(times[at] for at in loop), default=range(0))


def _by_line(uses: list[BankUse], when: str) -> list[str]:
    by_line = Counter[str]()
    for use in uses:
        by_line[str(use.loc)] += use.conflicts
    return [f"{loc}: {plural(n, 'LDS bank conflict')}{when}" for loc, n in (+by_line).items()]


def _kind(op: Op) -> str:
    kinds = (kind for kind, tags in op.isa.kinds.items() if op.tags.intersection(tags))
    return next(kinds, "other")
