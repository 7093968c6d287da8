"""Wait states between instructions that share a register, by the `hazards` of specs/isa/."""

from collections.abc import Iterator
from itertools import groupby

from gen import work
from gen.analysis.cfg import OUT, ControlFlowGraph
from gen.analysis.instruction import Operand
from gen.analysis.ops import Op
from gen.errors import Problem, plural
from gen.lang import Scope
from gen.model import Hazard
from gen.record import Record


class Shortfall(Record):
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
    def is_assumed(self) -> bool:
        return self.rule.assumed.holds(self.scope)

    def __str__(self) -> str:
        return f"{plural(self.missing, 'wait state')} before {self.rule.before}"

    def padding(self) -> list[str]:
        """The instructions that would fix it."""
        padding, missing, lines = self.rule.padding or self.first.isa.padding, self.missing, []
        while padding and missing > 0:
            lines.append(padding.insert(self.scope | {"missing": missing}))
            missing -= padding.gives.integer(self.scope | {"missing": missing}, "'gives'", 1)
        return lines

    def problem(self, then: Op) -> Problem:
        runs = [(line, len(list(same))) for line, same in groupby(self.padding())]
        fix = " and ".join(f"{n} × `{line}`" if n > 1 else f"`{line}`" for line, n in runs)
        if self.rule.fix_up:
            fix = self.rule.fix_up(self.scope | {"missing": self.missing})
        message = f"hazard on {self.operand.text}: " if self.operand else "hazard: "
        message += f"{plural(self.needed, 'wait state')} must pass before {self.rule.before}, "
        message += f"and {self.found} {'does' if self.found == 1 else 'do'}; "
        message += f"put {fix or f'{self.missing} more'} before this line"
        note = f"the wait starts at this {self.first.label}", self.first.instruction.origin
        return then.instruction.origin.problem(message, note)


class _RuleGroup:
    """Rules that count wait states alike, so that one look back serves them all."""

    def __init__(self, rules: list[Hazard], horizons: dict[Hazard, int]) -> None:
        self.like, self.rules = rules[0], set(rules)
        self.horizon = max(horizons[rule] for rule in rules)
        self.ends: dict[str, int] = self.like.ends_after or {}
        self.any_registers = any(rule.any_registers for rule in rules)
        # Two paths to one instruction differ for these rules if they pass different such tags.
        self.watched = {tag for rule in rules for tag in (*rule.via, *(rule.ends_after or ()))}
        self.watched.update(*(rule.earlier.via.tags for rule in rules if rule.earlier))

    def worth(self, op: Op) -> int:
        is_counted = not self.like.counts or not op.tags.isdisjoint(self.like.counts)
        return op.wait_states if is_counted and op.tags.isdisjoint(self.like.skips) else 0

    def is_ended(self, between: tuple[Op, ...]) -> bool:
        issued = [op for op in between if not op.instruction.with_next] if self.ends else []
        return any(sum(tag in op.tags for op in issued) >= n for tag, n in self.ends.items())


class Hazards:
    """Looks back from each instruction, along every path, as far as any rule can reach."""

    def __init__(self, cfg: ControlFlowGraph) -> None:
        self.cfg, isa = cfg, cfg.isa
        self.padded: dict[int, list[Op]] = {}  # what `waits: auto` has put before an instruction
        self.started: dict[int, list[tuple[Hazard, int]]] = {}  # each with its longest wait
        self.horizon: dict[Hazard, int] = {}
        for at, op in cfg.ops.items():
            fitting = isa.hazards_after(op.tags)
            self.started[at] = [(rule, n) for rule in fitting if (n := self._longest(rule, op))]
        self.rules = [rule for rule in isa.hazards if rule in self.horizon]
        self._groups: dict[frozenset[str] | None, list[_RuleGroup]] = {}

    def _longest(self, rule: Hazard, op: Op) -> int:
        if not op.uses_for(rule.first) and (op.uses or not rule.any_registers):
            return 0
        op.scope["first"], op.scope["then"] = op, None
        if longest := rule.wait.integer(op.scope, "'wait'"):
            self.horizon[rule] = max(longest, self.horizon.get(rule, 0))
        return longest

    def put_before(self, at: int, written: list[Op]) -> None:
        self.padded[at] = written
        self.cfg.ops[at].scope["previous"] = written[-1] if written else self.cfg.ops.get(at - 1)

    def before(self, at: int, whatever: bool = False) -> list[Shortfall]:
        """The worst first. With `whatever`, for any instruction that might stand there."""
        then = None if whatever else self.cfg.ops.get(at)
        found: list[Shortfall] = []
        for group in self._groups_for(then):
            anywhere = not then or group.any_registers
            for first, passed, between in self._back(at, group):
                if anywhere or (then and then.registers & self.cfg.ops[first].registers):
                    for rule, longest in self.started[first]:
                        applies = rule in group.rules and passed < longest
                        if applies and self._has_earlier(rule, first, between, then, group):
                            found += _shortfalls(rule, self.cfg.ops[first], then, passed, between)
        return sorted(found, key=lambda shortfall: (shortfall.is_assumed, -shortfall.missing))

    def _has_earlier(
        self, rule: Hazard, first: int, later: tuple[Op, ...], then: Op | None, group: _RuleGroup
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

        ops = self.cfg.ops
        return not (then and shared(*later)) and any(
            passed < earlier.within
            and any(op.uses_for(earlier.via) for op in between)
            and shared(ops[other]) - shared(ops[first], *between)
            for other, passed, between in self._back(first, group)
        )

    def _groups_for(self, then: Op | None) -> list[_RuleGroup]:
        if (tags := then.tags if then else None) not in self._groups:
            groups: dict[object, list[Hazard]] = {}
            for rule in self.rules:
                if not then or rule.then.takes(then.tags):
                    group = *rule.counts, "", *rule.skips, repr(rule.ends_after)
                    groups.setdefault(group, []).append(rule)
            self._groups[tags] = [_RuleGroup(rules, self.horizon) for rules in groups.values()]
        return self._groups[tags]

    def _back(self, at: int, group: _RuleGroup) -> Iterator[tuple[int, int, tuple[Op, ...]]]:
        """Each earlier instruction, the wait states since, and the instructions between."""
        least: dict[object, int] = {}
        waiting: list[tuple[int, int, tuple[Op, ...]]] = [(at, 0, ())]
        while waiting:
            here, passed, between = waiting.pop()
            for padding in self.padded.get(here, ()):
                passed, between = passed + group.worth(padding), (*between, padding)
            if passed >= group.horizon or group.is_ended(between):
                continue
            work.spend(1 + len(between) * len(group.watched))
            passes = [sum(tag in op.tags for op in between) for tag in group.watched]
            for earlier in self.cfg.predecessors.get(here, ()):
                if passed < least.get(path := (earlier, *passes), group.horizon):
                    least[path], op = passed, self.cfg.ops[earlier]
                    if between or not op.instruction.with_next:  # halves of a pair issue together
                        yield earlier, passed, between
                    waiting.append((earlier, passed + group.worth(op), (*between[-63:], op)))

    def problems(self) -> Iterator[tuple[Problem, bool]]:
        """The worst before each instruction, and whether it rests on an assumption."""
        for at, op in self.cfg.ops.items():
            for shortfall in self.before(at)[:1]:
                yield shortfall.problem(op), shortfall.is_assumed

    def owed(self) -> list[Shortfall]:
        """What the code after this must see to, once for each rule."""
        sure = [shortfall for shortfall in self.before(OUT) if not shortfall.is_assumed]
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
