"""The control-flow graph: the instructions that can be reached, and which can follow which."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from heapq import heappop, heappush
from typing import TypeVar

from gen.analysis.binder import Binder, NoRow
from gen.analysis.instruction import Assembly, Instruction
from gen.analysis.ops import Op
from gen.errors import Problem, Refused, SpecError
from gen.model import Isa

S = TypeVar("S")
Transfer = Callable[[list[int], S], S]

OUT = -1  # the place of whatever follows the code


@dataclass
class ControlFlowGraph:
    """Instructions go by their position. A path stops before one that has no row."""

    isa: Isa
    instructions: list[Instruction]
    labels: dict[str, int]
    entry: int
    ops: dict[int, Op] = field(default_factory=dict)
    successors: dict[int, list[int]] = field(default_factory=dict)
    predecessors: dict[int, list[int]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)  # instructions that break a rule
    lost: list[Problem] = field(default_factory=list)  # those of them that hide what happens next
    unknown: dict[int, Problem] = field(default_factory=dict)

    @cached_property
    def back_edges(self) -> list[int]:
        """The branches that can go to an earlier instruction."""
        return [at for at, to in self.successors.items() if any(OUT != it <= at for it in to)]

    def basic_block(self, start: int) -> list[int]:
        """The instructions from here up to the next fork or join."""
        at = start
        while self.successors[at] == [at + 1] and self.predecessors[at + 1] == [at]:
            if at + 1 not in self.ops or at + 1 == self.entry:
                break
            at += 1
        return list(range(start, at + 1))

    def reached_from(
        self, starts: list[int], stops: Callable[[Op], object] = lambda _: False
    ) -> set[int]:
        """The places that follow some instructions, up to and with those that it `stops` at."""
        found, waiting = set[int](), [to for at in starts for to in self.successors[at]]
        while waiting:
            if (at := waiting.pop()) not in found:
                found.add(at)
                waiting += self.successors[at] if at in self.ops and not stops(self.ops[at]) else []
        return found

    def leading_to(self, ends: Iterable[int], start: int | None = None) -> set[int]:
        """Some instructions and those that lead to them, back as far as `start`."""
        found, waiting = set[int](), list(ends)
        while waiting:
            if (at := waiting.pop()) not in found:
                found.add(at)
                waiting += [] if at == start else self.predecessors.get(at, [])
        return found

    def solve(self, first: S, transfer: Transfer[S], join: Callable[[S, S], S]) -> dict[int, S]:
        """A forward dataflow analysis: the state at the start of each basic block, and at OUT.

        `transfer` carries a state through a basic block, and `join` keeps what is worse of two.
        A back edge waits for the next sweep, or each loop would start those round it again.
        """
        states, waiting = {self.entry: first}, [(0, self.entry)] if self.entry in self.ops else []
        queued = {self.entry}
        while waiting:
            sweep, start = heappop(waiting)
            queued.remove(start)
            state = transfer(block := self.basic_block(start), states[start])
            for at in self.successors[block[-1]]:
                joined = join(states[at], state) if at in states else state
                if joined != states.get(at):
                    states[at] = joined
                    if at in self.ops and at not in queued:
                        queued.add(at)
                        heappush(waiting, (sweep + (at <= start), at))
        return states


def build_cfg(binder: Binder, code: Assembly, within: range | None = None) -> ControlFlowGraph:
    """The graph of some code, from the instruction where it starts. A branch out of it leaves."""
    instructions = code.instructions or []
    within = range(len(instructions)) if within is None else within
    cfg = ControlFlowGraph(binder.isa, instructions, code.labels, code.entry or within.start)
    waiting, seen, indirect, landings = [cfg.entry], {OUT}, [], []
    while waiting:
        if (at := waiting.pop()) in seen or at not in within:
            continue
        seen.add(at)
        if not (op := _bound(binder, cfg, at)):
            continue
        branch, cfg.ops[at] = op.row.branch, op
        guard = op.instruction.guard
        cfg.successors[at] = [at + 1] if not branch or branch.taken or guard else []
        if branch and branch.to:
            cfg.successors[at].append(_destination(cfg, op, branch.to))
        elif branch and guard:
            cfg.successors[at].append(OUT)
        else:  # a computed branch may go to any label whose address is taken, or back from a call
            landings += [cfg.labels[o.target] for o in op.instruction.operands if o.target]
            landings += [at + 1] if branch and branch.returns else []
            indirect += [at] if branch and branch.address else []
        waiting += cfg.successors[at] + (landings if indirect else [])
    cfg.ops = dict(sorted(cfg.ops.items()))
    for at in cfg.ops:
        following = cfg.successors[at] + (landings or [OUT] if at in indirect else [])
        cfg.successors[at] = list(dict.fromkeys(n if n in within else OUT for n in following))
        for other in cfg.successors[at]:
            cfg.predecessors.setdefault(other, []).append(at)
    cfg.problems += cfg.lost
    _enforce_rules(cfg)
    return cfg


def _bound(binder: Binder, cfg: ControlFlowGraph, at: int) -> Op | None:
    instruction = cfg.instructions[at]
    if not instruction.mnemonic:
        return binder.placeholder(instruction)
    for operand in instruction.operands:
        if (name := operand.text) in cfg.labels:  # as a number, it counts from that literal
            position = min(cfg.labels[name], len(cfg.instructions) - 1)
            distance = cfg.instructions[position].address - instruction.address - 4
            operand.file, operand.target, operand.constant = None, name, distance
    try:
        return binder.bind(instruction)
    except NoRow as refusal:
        cfg.unknown[at] = instruction.origin.problem(refusal.reason)
        goes_on = binder.is_typed or cfg.isa.independent_threads
        return binder.placeholder(instruction) if goes_on else None
    except Refused as refusal:
        cfg.lost.append(instruction.origin.problem(refusal.reason))
    except SpecError as error:
        raise error.noting("for this instruction", instruction.origin.loc) from None
    return None


def _destination(cfg: ControlFlowGraph, op: Op, name: str) -> int:
    if label := op.scope[name].target:
        return cfg.labels[label]
    message = f"{op.label} must go to a label of this code, not to {op.scope[name].text}"
    cfg.lost.append(op.instruction.origin.problem(message))
    return OUT


def _enforce_rules(cfg: ControlFlowGraph) -> None:
    for at, op in cfg.ops.items():
        op.scope["next"] = following = cfg.ops.get(at + 1)
        op.scope["previous"] = previous = cfg.ops.get(at - 1)
        is_second = previous and previous.instruction.with_next
        second = following if op.instruction.with_next else None
        op.scope["partner"] = previous if is_second else second
        try:
            for requirement in op.row.require:
                requirement.enforce(op.scope)
        except Refused as refusal:
            cfg.problems.append(op.instruction.origin.problem(refusal.reason))
