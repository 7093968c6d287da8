"""Wait states between instructions that share a register, by the `hazards` of specs/isa/."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from gen.analysis.cfg import OUT, Flow
from gen.analysis.instruction import Operand
from gen.analysis.ops import Op
from gen.errors import Problem, plural
from gen.lang import Scope
from gen.model import Hazard, Isa


@dataclass(frozen=True)
class Shortfall:
    """Wait states that are missing before an instruction, or before whatever follows the code."""

    rule: Hazard
    first: Op
    scope: Scope
    needed: int
    found: int
    operand: Operand | None = None

    @property
    def missing(self) -> int:
        return self.needed - self.found

    @property
    def is_sure(self) -> bool:
        return not self.rule.warn.holds(self.scope)

    def __str__(self) -> str:
        return f"{plural(self.missing, 'wait state')} before {self.rule.before}"

    def padding(self, isa: Isa) -> list[str]:
        """The instructions that would cure it."""
        padding, missing, lines = self.rule.padding or isa.padding, self.missing, []
        while padding and missing > 0:
            lines.append(padding.insert(self.scope | {"missing": missing}))
            missing -= padding.gives.integer(self.scope | {"missing": missing}, "'gives'", 1)
        return lines

    def problem(self, then: Op) -> Problem:
        runs = [(line, len(list(same))) for line, same in groupby(self.padding(then.isa))]
        cure = " and ".join(f"{n} × `{line}`" if n > 1 else f"`{line}`" for line, n in runs)
        if self.rule.cure:
            cure = self.rule.cure(self.scope | {"missing": self.missing})
        message = (
            f"hazard{f' on {self.operand.text}' if self.operand else ''}: "
            f"{plural(self.needed, 'wait state')} must pass before {self.rule.before}, "
            f"and {self.found} {'does' if self.found == 1 else 'do'}; "
            f"put {cure or f'{self.missing} more'} before this line"
        )
        note = f"the wait starts at this {self.first.label}", self.first.instruction.origin
        problem = then.instruction.origin.problem(message, note)
        return problem if self.is_sure else problem.as_warning()


class _Way:
    """Rules that count wait states alike, so that one look back serves them all."""

    def __init__(self, rules: list[Hazard], horizon: int) -> None:
        self.like, self.ids, self.horizon = rules[0], set(map(id, rules)), horizon
        self.any_registers = any(rule.any_registers for rule in rules)
        self.counts_all = not self.like.counts and not self.like.skips
        self.needs_a_write = all(
            ["write"] in (list(rule.first.roles), list(rule.then.roles)) for rule in rules
        )

    def worth(self, op: Op) -> int:
        is_counted = not self.like.counts or not op.tags.isdisjoint(self.like.counts)
        return op.wait_states if is_counted and op.tags.isdisjoint(self.like.skips) else 0

    def is_ended(self, between: tuple[Op, ...]) -> bool:
        return bool(self.like.ends_after) and any(
            sum(tag in op.tags and not op.instruction.with_next for op in between) >= count
            for tag, count in self.like.ends_after.items()
        )


class Hazards:
    """Looks back from each instruction, along every path, as far as any rule can reach."""

    def __init__(self, flow: Flow, isa: Isa) -> None:
        self.flow = flow
        self.padded: dict[int, list[Op]] = {}  # what `waits: auto` has put before an instruction
        self.started: dict[int, list[tuple[Hazard, int]]] = {}  # each with its longest wait
        self.horizon: dict[int, int] = {}
        rules = isa.hazards
        by_twin: dict[Op, list[tuple[Hazard, int]]] = {}
        for at, op in flow.ops.items():
            if (first := op.twin or op) not in by_twin:
                by_twin[first] = [(rule, n) for rule in rules if (n := self._longest(rule, first))]
            self.started[at] = by_twin[first]
        self.rules = [rule for rule in rules if id(rule) in self.horizon]
        self._ways: dict[frozenset[str] | None, list[_Way]] = {}

    def _longest(self, rule: Hazard, op: Op) -> int:
        if not op.is_a(rule.first) or (
            not op.uses_for(rule.first) and (op.uses or not rule.any_registers)
        ):
            return 0
        op.scope["first"], op.scope["then"] = op, None
        if longest := rule.wait.integer(op.scope, "'wait'"):
            self.horizon[id(rule)] = max(longest, self.horizon.get(id(rule), 0))
        return longest

    def put_before(self, at: int, written: list[Op]) -> None:
        self.padded[at] = written
        self.flow.ops[at].scope["previous"] = written[-1] if written else self.flow.ops.get(at - 1)

    def before(self, at: int, whatever: bool = False) -> list[Shortfall]:
        """The worst first. With `whatever`, for any instruction that might stand there."""
        then = None if whatever else self.flow.ops.get(at)
        found: list[Shortfall] = []
        for way in self._ways_of_counting(then):
            anywhere = not then or way.any_registers
            if then and not anywhere and not self._may_meet(at, then, way):
                continue
            for first, passed, between in self._back(at, way):
                if anywhere or (then and then.registers & self.flow.ops[first].registers):
                    for rule, longest in self.started[first]:
                        applies = id(rule) in way.ids and passed < longest
                        if applies and self._has_earlier(rule, first, between, then, way):
                            found += _shortfalls(rule, self.flow.ops[first], then, passed, between)
        return sorted(found, key=lambda shortfall: (not shortfall.is_sure, -shortfall.missing))

    def _has_earlier(
        self, rule: Hazard, first: int, later: tuple[Op, ...], then: Op | None, way: _Way
    ) -> bool:
        """True also if the rule asks for none. Only the last use of each register counts."""
        if not (earlier := rule.earlier):
            return True

        def shared(*ops: Op) -> set[object]:
            held = [use for op in ops for use in op.uses_for(rule.first)]
            if not then:
                return {use.operand.text for use in held}
            used = then.uses_for(rule.then)
            return {u.name for u in used for h in held if u.operand.overlaps(h.operand)}

        ops = self.flow.ops
        return not (then and shared(*later)) and any(
            passed < earlier.within
            and any(op.uses_for(earlier.via) for op in between)
            and shared(ops[other]) - shared(ops[first], *between)
            for other, passed, between in self._back(first, way)
        )

    def _may_meet(self, at: int, then: Op, way: _Way) -> bool:
        """False, quickly, where straight code before it shares no register that either writes."""
        if not (way.counts_all and way.needs_a_write):
            return True
        ops, before, passed = self.flow.ops, self.flow.before, 0
        while passed < way.horizon and at in before:
            if before[at] != [at - 1]:
                return True
            first = ops[at := at - 1]
            if first.registers & then.written or first.written & then.registers:
                return True
            passed += first.wait_states
        return False

    def _ways_of_counting(self, then: Op | None) -> list[_Way]:
        if (tags := then.tags if then else None) not in self._ways:
            groups: dict[object, list[Hazard]] = {}
            for rule in self.rules:
                if not then or then.is_a(rule.then):
                    way = *rule.counts, "", *rule.skips, repr(rule.ends_after)
                    groups.setdefault(way, []).append(rule)
            self._ways[tags] = [
                _Way(rules, max(self.horizon[id(rule)] for rule in rules))
                for rules in groups.values()
            ]
        return self._ways[tags]

    def _back(self, at: int, way: _Way) -> Iterator[tuple[int, int, tuple[Op, ...]]]:
        """Each earlier instruction, the wait states since, and the instructions between."""
        least: dict[int, int] = {}
        waiting: list[tuple[int, int, tuple[Op, ...]]] = [(at, 0, ())]
        while waiting:
            here, passed, between = waiting.pop()
            for padding in self.padded.get(here, ()):
                passed, between = passed + way.worth(padding), (*between, padding)
            if passed >= way.horizon or way.is_ended(between):
                continue
            for earlier in self.flow.before.get(here, ()):
                if passed < least.get(earlier, way.horizon):
                    least[earlier], op = passed, self.flow.ops[earlier]
                    if between or not op.instruction.with_next:  # halves of a pair issue together
                        yield earlier, passed, between
                    waiting.append((earlier, passed + way.worth(op), (*between[-63:], op)))

    def problems(self) -> Iterator[Problem]:
        for at, op in self.flow.ops.items():
            for shortfall in self.before(at)[:1]:
                yield shortfall.problem(op)

    def owed(self) -> list[Shortfall]:
        """What the code after this must see to, once for each rule."""
        sure = [shortfall for shortfall in self.before(OUT) if shortfall.is_sure]
        return list({s.rule.before: s for s in reversed(sure)}.values())[::-1]


def _shortfalls(
    rule: Hazard, first: Op, then: Op | None, found: int, between: tuple[Op, ...]
) -> Iterator[Shortfall]:
    if rule.via and all(op.tags.isdisjoint(rule.via) for op in between):
        return
    pairs: list[tuple[Operand | None, bool]] = [(None, False)]
    if then and (then.uses or not rule.any_registers):
        held = [use.operand for use in first.uses_for(rule.first)]
        used = [use.operand for use in then.uses_for(rule.then)]
        pairs = [(u, u.same_registers(h)) for u in used for h in held if u.overlaps(h)]
        pairs = pairs or ([(None, False)] if rule.any_registers and used else [])
    for operand, same in pairs:
        scope = first.scope | {"first": first, "then": then, "same": same}
        needed = rule.wait.integer(scope, "'wait'") if not then or rule.when.holds(scope) else 0
        if needed > found:
            yield Shortfall(rule, first, scope, needed, found, operand)
