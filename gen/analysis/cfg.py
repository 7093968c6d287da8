"""The instructions that can be reached, and which can follow which."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from heapq import heappop, heappush
from typing import TypeVar

from gen.analysis.binder import Binder, NoRow
from gen.analysis.instruction import Instruction
from gen.analysis.ops import Op
from gen.errors import Problem, Refused, SpecError

S = TypeVar("S")

OUT = -1  # the place of whatever follows the code


@dataclass
class Flow:
    """Instructions go by their position. A path stops before one that has no row."""

    instructions: list[Instruction]
    labels: dict[str, int]
    entry: int
    ops: dict[int, Op] = field(default_factory=dict)
    after: dict[int, list[int]] = field(default_factory=dict)
    before: dict[int, list[int]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)  # instructions that break a rule
    lost: list[Problem] = field(default_factory=list)  # those of them that hide what happens next
    unknown: dict[int, Problem] = field(default_factory=dict)

    @cached_property
    def has_loop(self) -> bool:
        return any(OUT != other <= at for at, after in self.after.items() for other in after)

    def stretch(self, start: int) -> Iterator[int]:
        """From here up to the next fork or join."""
        yield (at := start)
        while self.after[at] == [at + 1] and self.before[at + 1] == [at] and at + 1 in self.ops:
            if (at := at + 1) == self.entry:
                return
            yield at

    def settle(
        self, first: S, step: Callable[[list[int], S], S], merge: Callable[[S, S], S]
    ) -> dict[int, S]:
        """The state at the start of each stretch, along every path; and at OUT.

        `step` carries a state through a stretch. `merge` keeps what is worse of two.
        """
        states, waiting = {self.entry: first}, [self.entry] if self.entry in self.ops else []
        while waiting:
            stretch = list(self.stretch(start := heappop(waiting)))
            state = step(stretch, states[start])
            for at in self.after[stretch[-1]]:
                merged = merge(states[at], state) if at in states else state
                if merged != states.get(at):
                    states[at] = merged
                    if at in self.ops and at not in waiting:
                        heappush(waiting, at)
        return states


def follow(
    binder: Binder,
    instructions: list[Instruction],
    labels: dict[str, int],
    entry: int = 0,
    within: range | None = None,
    goes_on: bool = False,
) -> Flow:
    """A branch out of `within` leaves the code. With `goes_on`, a path passes what has no row."""
    flow, within = (
        Flow(instructions, labels, entry),
        range(len(instructions)) if within is None else within,
    )
    waiting, seen, indirect, landings = [flow.entry], {OUT}, [], []
    while waiting:
        if (at := waiting.pop()) in seen or at not in within:
            continue
        seen.add(at)
        op = _bound(binder, flow, at) or (binder.blank(instructions[at]) if goes_on else None)
        if not op:
            continue
        branch, flow.ops[at] = op.row.branch, op
        flow.after[at] = [at + 1] if not branch or branch.taken else []
        if branch and branch.to:
            flow.after[at].append(_destination(flow, op, branch.to))
        else:  # a computed branch may go to any label whose address is taken, or back from a call
            landings += [flow.labels[o.target] for o in op.instruction.operands if o.target]
            landings += [at + 1] if branch and branch.returns else []
            indirect += [at] if branch and branch.address else []
        waiting += flow.after[at] + (landings if indirect else [])
    flow.ops = dict(sorted(flow.ops.items()))
    for at in flow.ops:
        following = flow.after[at] + (landings or [OUT] if at in indirect else [])
        flow.after[at] = list(dict.fromkeys(n if n in within else OUT for n in following))
        for other in flow.after[at]:
            flow.before.setdefault(other, []).append(at)
    flow.problems += flow.lost
    _enforce_rules(flow)
    return flow


def _bound(binder: Binder, flow: Flow, at: int) -> Op | None:
    instruction = flow.instructions[at]
    if not instruction.mnemonic:
        return binder.blank(instruction)
    for operand in instruction.operands:
        if (name := operand.text) in flow.labels:  # as a number, it counts from that literal
            position = min(flow.labels[name], len(flow.instructions) - 1)
            distance = flow.instructions[position].address - instruction.address - 4
            operand.file, operand.target, operand.constant = None, name, distance
    try:
        return binder.bind(instruction)
    except NoRow as refusal:
        flow.unknown[at] = instruction.origin.problem(refusal.reason)
    except Refused as refusal:
        flow.lost.append(instruction.origin.problem(refusal.reason))
    except SpecError as error:
        raise error.noting("for this instruction", instruction.origin.loc) from None
    return None


def _destination(flow: Flow, op: Op, name: str) -> int:
    if label := op.scope[name].target:
        return flow.labels[label]
    message = f"{op.label} must go to a label of this code, not to {op.scope[name].text}"
    flow.lost.append(op.instruction.origin.problem(message))
    return OUT


def _enforce_rules(flow: Flow) -> None:
    for at, op in flow.ops.items():
        op.scope["next"] = following = flow.ops.get(at + 1)
        op.scope["previous"] = flow.ops.get(at - 1)
        is_second = (previous := flow.ops.get(at - 1)) and previous.instruction.with_next
        op.scope["partner"] = (
            following if op.instruction.with_next else previous if is_second else None
        )
        try:
            for requirement in op.row.require:
                requirement.enforce(op.scope)
        except Refused as refusal:
            flow.problems.append(op.instruction.origin.problem(refusal.reason))
