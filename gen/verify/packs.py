"""Holds each `pack` to `encode`: after its code has run, the registers are the same words."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gen.bits import segments
from gen.errors import Problem, SpecError
from gen.expand import Listing, Packed, Register
from gen.verify.machine import WORD, Action, State, emulator


def fill_sources(packs: Sequence[Packed], state: State) -> None:
    """Give encoded fields legal values. The others keep random bits, which tests the masks."""
    chance = random.Random(emulator.SEED)
    for part in (part for pack in packs for part in segments(pack.layout, pack.given, pack.whole)):
        field, source = part.field, part.content
        if (field.encoder or field.codes) and isinstance(source, Register):
            raws = [*field.samples, *(chance.getrandbits(field.width) for _ in range(64))]
            legal = [v for v, ok in map(field.decode, raws) if ok and not v >> WORD * source.size]
            words = state.words[source.array.file.name]
            for trial in range(words.shape[2]):
                value = chance.choice(legal)
                for n in range(source.size):
                    words[source.number + n, :, trial] = value >> WORD * n & (1 << WORD) - 1


def run_with_packs(listing: Listing, actions: Sequence[Action], state: State) -> Iterator[Problem]:
    """Run all the actions, stopping around each pack to compare."""
    spans: dict[Packed, tuple[int, int]] = {}
    for index, action in enumerate(actions):
        if pack := action.op.instruction.origin.pack:
            spans[pack] = spans.get(pack, (index,))[0], index + 1
    done = 0
    for pack, (start, end) in spans.items():
        yield from emulator.run(actions[done:start], state, listing.target)
        before = state.copy()
        yield from emulator.run(actions[start:end], state, listing.target)
        yield from _compare(pack, before, state)
        done = end
    yield from emulator.run(actions[done:], state, listing.target)


def _number(register: Register, state: State, trial: int) -> int:
    words = state.words[register.array.file.name][register.number : register.number + register.size]
    return int.from_bytes(np.ascontiguousarray(words[:, 0, trial], "<u4").tobytes(), "little")


def _compare(pack: Packed, before: State, after: State) -> Iterator[Problem]:
    parts = segments(pack.layout, pack.given, pack.whole)
    for trial in range(next(iter(before.words.values())).shape[2]):
        wanted = _number(pack.into, before, trial)
        for part in parts:
            mask = (1 << part.width) - 1
            raw: Any = part.content
            if isinstance(raw, Register):
                raw = _number(raw, before, trial)
                try:
                    raw = part.field.encode(raw) if part.field.encoder or part.field.codes else raw
                except SpecError:  # the block computed an illegal value: nothing is promised
                    raw = _number(pack.into, after, trial) >> part.low
            wanted = wanted & ~(mask << part.low) | (raw & mask) << part.low
        got = _number(pack.into, after, trial)
        if wrong := (got ^ wanted) & (1 << WORD * pack.into.size) - 1:
            bit = (wrong & -wrong).bit_length() - 1
            name = next((p.field.name for p in parts if 0 <= bit - p.low < p.width), "a kept field")
            have, want = (x >> bit // WORD * WORD & (1 << WORD) - 1 for x in (got, wanted))
            message = f"word {bit // WORD} is 0x{have:08x}, and encode gives 0x{want:08x}"
            yield Problem(f"{message}: {name} is wrong", pack.loc)
            return
