"""Chooses the waits that `waits: auto` writes. Each is just what its instruction needs."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from gen.analysis.cfg import Flow
from gen.analysis.hazards import Hazards
from gen.analysis.in_flight import ANY, Members
from gen.analysis.ops import Key, Op
from gen.analysis.scoreboard import Need, Point, Queues, apply, worst
from gen.errors import SpecError, plural
from gen.model import Isa

ROUNDS = 8  # of trying to loosen the waits of a loop; after that they only grow
MOST_PADDING = 200  # lines at one place; beyond that, the cure is none
Drains = dict[int, list[str] | bool]  # by position: which queues, or everything


@dataclass(frozen=True)
class Cure:
    text: str
    why: str = field(compare=False)
    op: Op = field(compare=False)


@dataclass(frozen=True)
class Sites:
    """Where waits may go: before these instructions, each of which speaks for a group."""

    groups: dict[int, list[int]]
    drains: Drains
    cure: Callable[[str, str], Cure]


class QueueCures(Queues):
    """A wait in a loop changes what the next pass needs, so this goes on until none changes."""

    def __init__(self, flow: Flow, isa: Isa, is_whole: bool, sites: Sites) -> None:
        super().__init__(flow, isa, is_whole)
        self.assumes_armed, self.sites = True, sites
        self.cures: dict[int, list[Cure]] = {}
        self.earlier: dict[int, list[Cure]] = {}
        self.only_grows = False
        self.solved: dict[int, tuple[Point, Point, dict[int, list[Cure]]]] = {}  # by stretch
        self.order = {name: n for n, name in enumerate(self.kinds)}
        self.has_unknown = any(not op.row.name and op.label for op in flow.ops.values())

    def solve(self) -> Point:
        for round_ in count():
            self.cures, self.only_grows = {}, round_ >= ROUNDS
            end = super().solve()
            if self.only_grows:
                both = self.earlier.keys() | self.cures.keys()
                self.cures = {
                    at: list(dict.fromkeys(self.earlier.get(at, []) + self.cures.get(at, [])))
                    for at in both
                }
            if self.cures == self.earlier or not self.flow.has_loop:
                break
            self.earlier = self.cures
        return end

    def through(self, stretch: list[int], point: Point) -> Point:
        """A stretch that starts as it did, and has the waits that it chose, ends as it did."""
        earlier = _within(stretch, self.earlier)
        start, end, chosen = self.solved.get(stretch[0], (None, point, {}))
        if start == point and chosen == earlier:
            for at in stretch:
                self.cures.pop(at, None)
            self.cures |= chosen
            return end
        end, chosen = super().through(stretch, point), _within(stretch, self.cures)
        if earlier in ({}, chosen):
            self.solved[stretch[0]] = point, end, chosen
        return end

    def meet_needs(self, at: int, queues: dict[Key, Members]) -> None:
        """Each cure acts once, in the order of writing: one may do more after another."""
        cures: dict[Key, Cure] = {}
        earlier = self.earlier.get(at, [])
        for cure in earlier if self.only_grows else ():
            apply(queues, cure.op.waits)
        keys = sorted(queues, key=lambda key: self.order[key[0]])
        for member in self.sites.groups.get(at, ()):
            own = self.flow.ops[member].waits if member != at else []
            for key in keys:
                found = self._drained(at, key, queues[key]) or self.needs_of(
                    member, key, queues[key]
                )
                if found and not any(wait.concerns(key) for wait in own):
                    why, text = worst(found).words()
                    everything = self.kinds[key[0]].drain if at in self.sites.drains else None
                    cures[key] = self.sites.cure(
                        everything(found[0].member.scope) if everything else text, why
                    )
                    apply(queues, cures[key].op.waits)
        if self.has_unknown and isinstance(names := self.sites.drains.get(at), list):
            for name in set(names) - {key[0] for key in cures}:
                why, text = Need(
                    (name, 0), 0, self.flow.ops[at], "an instruction with no row may be in flight"
                ).words()
                cures[name, 0] = self.sites.cure(text, why)
        self.cures.pop(at, None)
        if cures:
            self.cures[at] = list(cures.values())
        for cure in () if self.only_grows else earlier:
            if cure not in cures.values():
                apply(queues, cure.op.waits)

    def _drained(self, at: int, key: Key, members: Members) -> list[Need]:
        names = self.sites.drains.get(at)
        if not (names is True or (names and key[0] in names)):
            return []
        return [
            Need(key, 0, last.op, "what follows may depend on the last {}")
            for last in members.holding(ANY)
        ]


def _within(stretch: list[int], cures: dict[int, list[Cure]]) -> dict[int, list[Cure]]:
    return {at: cures[at] for at in stretch if at in cures}


def joined(cures: list[Cure], isa: Isa, sites: Sites) -> list[Cure]:
    """One instruction for those that `merges` lists, and for those that name their counters."""
    for merge in isa.merges if len(cures) > 1 else ():
        own = {
            cure.op.waits[0].queue: cure
            for cure in cures
            if cure.op.waits and cure.op.waits[0].queue in merge.queues
        }
        if len(own) == len(merge.queues) and merge.when.holds(scope := cures[0].op.scope):
            text = merge.into(scope | {name: cure.op.waits[0].leave for name, cure in own.items()})
            both = sites.cure(text, "; ".join(cure.why for cure in own.values()))
            cures = [both, *(cure for cure in cures if cure not in own.values())]
    found: dict[object, Cure] = {}
    for cure in cures:
        mnemonic, _, counters = cure.text.partition(" ")
        key = mnemonic if re.fullmatch(r"\w+\(\d+\)", counters) else cure.text
        if (other := found.get(key)) and counters.partition("(")[0] not in other.text:
            found[key] = sites.cure(f"{other.text} {counters}", f"{other.why}; {cure.why}")
        else:
            found[cure.text if other else key] = cure
    return list(found.values())


def pad(
    hazards: Hazards, isa: Isa, sites: Sites, waits: dict[int, list[Cure]]
) -> dict[int, list[Cure]]:
    """Wait states, where the `waits` do not give them already."""
    padding: dict[int, list[Cure]] = {}
    for at, cures in waits.items():
        hazards.put_before(at, [cure.op for cure in cures])

    def choose(at: int) -> list[Cure]:
        chosen: list[Cure] = []
        own = [cure.op for cure in waits.get(at, ())]
        hazards.put_before(at, own)
        is_drain = sites.drains.get(at) is True
        while found := [s for member in sites.groups[at] for s in hazards.before(member, is_drain)]:
            # A cure of its own kind, such as v_nop, may well give the other rules what they need.
            shortfall = max(found, key=lambda s: (bool(s.rule.padding), s.missing))
            lines = shortfall.padding(isa)
            if not lines or len(chosen) > MOST_PADDING:
                raise SpecError([shortfall.problem(hazards.flow.ops[at])])
            chosen += [
                sites.cure(
                    line, f"{plural(shortfall.needed, 'wait state')} before {shortfall.rule.before}"
                )
                for line in lines
            ]
            hazards.put_before(at, own + [cure.op for cure in chosen])
        return chosen

    padding |= {at: choose(at) for at in sites.groups}
    # Padding late in a loop may spare some that came before it, whose place a third may then need.
    for _ in range(ROUNDS if hazards.flow.has_loop else 0):
        before = dict(padding)
        padding |= {at: choose(at) for at in sites.groups if before[at]}
        if padding == before:
            break
        padding |= {
            at: choose(at) for at in sites.groups if any(map(hazards.before, sites.groups[at]))
        }
    return {at: cures for at, cures in padding.items() if cures}
