"""Which lanes of an access to LDS meet which banks."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from gen.errors import Loc
from gen.lang import new_scope
from gen.record import Record
from gen.verify.machine import Numbers, Request, compiled, distinct


class BankUse(Record):
    """One access, in its worst wave. A conflict is a turn that a phase takes beyond its first."""

    loc: Loc
    mnemonic: str
    banks: int
    conflicts: int
    address: int  # its lowest
    meetings: Numbers  # a row for each word of each lane: its phase, the word, and the lane

    def turns(self) -> list[dict[str, Any]]:
        """For a picture: each turn of each phase, with the lanes that each bank then serves."""
        lanes, served = defaultdict[tuple[int, int], list[int]](list), Counter[object]()
        for phase, word, lane in self.meetings.tolist():
            lanes[phase, word].append(lane)
        turns = defaultdict[tuple[int, int], dict[int, list[int]]](dict)
        for (phase, word), sharers in lanes.items():
            turns[phase, served[phase, word % self.banks]][word % self.banks] = sharers
            served[phase, word % self.banks] += 1
        phases = sorted({phase for phase, _ in turns})
        return [
            {"phase": phases.index(p), "turn": t, "lanes": turns[p, t]} for p, t in sorted(turns)
        ]


def bank_use(request: Request, writes: bool) -> BankUse | None:
    """None where the banks are not known, or no lane takes part."""
    op, where = request.action.op, request.where[None] if request.where.ndim == 2 else request.where
    where, rules = where.reshape(-1, *where.shape[-3:]), op.isa.banks
    access, _, lane, wave = np.nonzero(where)
    names = {"lane": lane, "size": where.shape[1] * request.size, "writes": writes}
    scope = op.scope | new_scope(names)
    if not len(lane) or not (banks := rules.count.integer(scope, "'count'")):
        return None
    phase = access * where.shape[2] + compiled(rules.phase, frozenset({"lane"}))(scope)
    word = request.addresses // rules.bytes
    extents = where.shape[3], phase.max() + 1, word.max() + 1
    used = np.unravel_index(distinct(np.ravel_multi_index((wave, phase, word), extents)), extents)
    in_bank = np.zeros((*extents[:2], banks), np.int64)
    np.add.at(in_bank, (used[0], used[1], used[2] % banks), 1)
    by_wave = np.maximum(in_bank.max(axis=2) - 1, 0).sum(axis=1)
    worst = wave == wave[by_wave[wave].argmax()]
    meetings = np.stack([phase, word, lane], axis=1)[worst]
    loc, lowest = op.instruction.origin.loc, int(request.addresses.min())
    return BankUse(loc, op.label, banks, int(by_wave.max()), lowest, meetings)
