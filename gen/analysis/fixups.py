"""Chooses the fix-ups that `waits: auto` writes. Each is just what its instruction needs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from gen.analysis.cfg import ControlFlowGraph
from gen.analysis.hazards import Hazards
from gen.analysis.in_flight import ANY, InFlight
from gen.analysis.ops import Key, Op
from gen.analysis.scoreboard import MissingWait, Scoreboard, apply, worst
from gen.analysis.syntax import Syntax
from gen.errors import SpecError, plural
from gen.record import Record

ROUNDS = 8  # of trying to loosen the waits of a loop; after that they only grow
MOST_PADDING = 200  # lines at one place; beyond that, no padding will do


@dataclass(frozen=True)
class FixUp:
    """A wait or a nop to insert, with the reason for its comment."""

    text: str
    why: str = field(compare=False)
    op: Op = field(compare=False)


class Sites(Record):
    """Where fix-ups may go: before each group of instructions that cannot be parted."""

    groups: dict[int, list[int]]
    drains: dict[int, list[str] | bool]  # which queues, or everything
    fix_up: Callable[[str, str], FixUp]


class WaitChooser(Scoreboard):
    """A wait in a loop changes what the next pass needs, so this goes on until none changes."""

    def __init__(self, cfg: ControlFlowGraph, is_whole: bool, sites: Sites) -> None:
        super().__init__(cfg, is_whole)
        self.assumes_armed, self.sites, self.only_grows = True, sites, False
        self.chosen: dict[int, list[FixUp]] = {}
        self.earlier: dict[int, list[FixUp]] = {}  # in the round before
        self.order = {name: n for n, name in enumerate(self.kinds)}

    def solve(self) -> list[str]:
        for round_ in count():
            self.chosen, self.only_grows = {}, round_ >= ROUNDS
            end = super().solve()
            for at, earlier in self.earlier.items() if self.only_grows else ():
                self.chosen[at] = list(dict.fromkeys(earlier + self.chosen.get(at, [])))
            if self.chosen == self.earlier or not self.cfg.back_edges:
                break
            self.earlier = self.chosen
        return end

    def meet_needs(self, at: int, queues: dict[Key, InFlight]) -> None:
        """Each fix-up acts once, in the order of writing: one may do more after another."""
        chosen: dict[Key, FixUp] = {}
        earlier = self.earlier.get(at, [])
        for fix_up in earlier if self.only_grows else ():
            apply(queues, fix_up.op.waits)
        keys = sorted(queues, key=lambda key: self.order[key[0]])
        for user in self.sites.groups.get(at, ()):
            own = self.cfg.ops[user].waits if user != at else []
            for key in keys:
                found = self._drained(at, key, queues[key]) or self.needs_of(user, key, queues)
                if found and not any(wait.concerns(key) for wait in own):
                    why, text = worst(found).words()
                    if at in self.sites.drains and (everything := self.kinds[key[0]].drain):
                        text = everything(found[0].pending.scope)
                    chosen[key] = self.sites.fix_up(text, why)
                    apply(queues, chosen[key].op.waits)
        if self.cfg.unknown and isinstance(names := self.sites.drains.get(at), list):
            for key in [(name, 0) for name in names]:
                doubt = "an instruction without a row may be in flight"
                why, text = MissingWait(key, 0, self.cfg.ops[at], doubt).words()
                chosen[key] = self.sites.fix_up(text, why)
        self.chosen.pop(at, None)
        if chosen:
            self.chosen[at] = list(chosen.values())
        for fix_up in () if self.only_grows else earlier:
            if fix_up not in chosen.values():
                apply(queues, fix_up.op.waits)

    def _drained(self, at: int, key: Key, queue: InFlight) -> list[MissingWait]:
        names = self.sites.drains.get(at)
        is_meant = (names is True or (names and key[0] in names)) and self.is_on(key, at)
        why = "what follows may depend on the last {}"
        return [MissingWait(key, 0, last.op, why) for last in queue.using(ANY) if is_meant]


def combine(waits: list[FixUp], syntax: Syntax, sites: Sites) -> list[FixUp]:
    """The same waits in fewer instructions, where `merges` or the syntax allows that."""
    single = {wait.op.waits[0].queue: wait for wait in waits if wait.op.waits}
    for merge in syntax.listing.isa.merges:
        own = {name: single[name] for name in merge.queues if single.get(name) in waits}
        if len(own) == len(merge.queues) and merge.when.holds(scope := waits[0].op.scope):
            text = merge.into(scope | {name: wait.op.waits[0].leave for name, wait in own.items()})
            both = sites.fix_up(text, "; ".join(wait.why for wait in own.values()))
            waits = [both, *(wait for wait in waits if wait not in own.values())]
    fewer: list[FixUp] = []
    for wait in dict.fromkeys(waits):
        for n, other in enumerate(fewer):
            if text := syntax.combined(other.text, wait.text):
                fewer[n] = sites.fix_up(text, f"{other.why}; {wait.why}")
                break
        else:
            fewer.append(wait)
    return fewer


def pad(hazards: Hazards, sites: Sites, waits: dict[int, list[FixUp]]) -> dict[int, list[FixUp]]:
    """The nops that give the wait states which the `waits` do not give already."""
    for at, fix_ups in waits.items():
        hazards.put_before(at, [fix_up.op for fix_up in fix_ups])

    def choose(at: int) -> list[FixUp]:
        chosen: list[FixUp] = []
        is_drain, own = sites.drains.get(at) is True, waits.get(at, [])
        hazards.put_before(at, [fix_up.op for fix_up in own])
        while found := [s for user in sites.groups[at] for s in hazards.before(user, is_drain)]:
            # Padding of its own kind, such as v_nop, may well give the other rules what they need.
            shortfall = max(found, key=lambda s: (bool(s.rule.padding), s.missing))
            if not (lines := shortfall.padding()) or len(chosen) > MOST_PADDING:
                raise SpecError([shortfall.problem(hazards.cfg.ops[at])])
            why = f"{plural(shortfall.needed, 'wait state')} before {shortfall.rule.before}"
            chosen += [sites.fix_up(line, why) for line in lines]
            hazards.put_before(at, [fix_up.op for fix_up in own + chosen])
        return chosen

    padding = {at: choose(at) for at in sites.groups}
    # Padding late in a loop may spare some that came before it, whose place a third may then need.
    for _ in range(ROUNDS if hazards.cfg.back_edges else 0):
        before = dict(padding)
        padding |= {at: choose(at) for at in sites.groups if before[at]}
        if padding == before:
            break
        unmet = (at for at, group in sites.groups.items() if any(map(hazards.before, group)))
        padding |= {at: choose(at) for at in unmet}
    return padding
