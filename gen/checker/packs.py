"""Holds each `pack` to `encode`: after its code has run, the registers are the same words."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gen.checker import emulator
from gen.checker.ops import Op
from gen.checker.state import WORD, State
from gen.errors import Problem, SpecError
from gen.layout.encode import Segment, segments
from gen.layout.pack import Pack
from gen.listing import Listing
from gen.registers import Register


def fill_sources(packs: Sequence[Pack], state: State) -> None:
    """Give encoded fields legal values. The others keep random bits, which tests the masks."""
    chance = random.Random(emulator.SEED)
    for part in (part for pack in packs for part in _run_time_parts(pack)):
        field, source = part.field, part.content
        if (field.encoder or field.codes) and isinstance(source, Register):
            raws = [*field.samples, *(chance.getrandbits(field.width) for _ in range(64))]
            legal = [v for v, ok in map(field.decode, raws) if ok and not v >> WORD * source.size]
            words = state.words[source.array.file.name]
            for trial in range(words.shape[2]):
                value = chance.choice(legal)
                for n in range(source.size):
                    words[source.number + n, :, trial] = value >> WORD * n & (1 << WORD) - 1


def run_with_packs(listing: Listing, ops: Sequence[Op], state: State) -> Iterator[Problem]:
    """Run all the ops, stopping around each pack to compare."""
    position = {id(line): index for index, line in enumerate(listing.lines)}
    spans = [([position[id(line)] for line in p.lines], p) for p in listing.packs if p.lines]
    done = 0
    for lines, pack in sorted(spans, key=lambda span: span[0][0]):
        start = sum(op.instruction.origin.index < lines[0] for op in ops)
        end = sum(op.instruction.origin.index <= lines[-1] for op in ops)
        yield from emulator.run(ops[done:start], state, listing.target)
        before = state.copy()
        yield from emulator.run(ops[start:end], state, listing.target)
        yield from _compare(pack, before, state)
        done = end
    yield from emulator.run(ops[done:], state, listing.target)


def _run_time_parts(pack: Pack) -> list[Segment]:
    parts = segments(pack.layout, pack.given, pack.whole)
    return [part for part in parts if isinstance(part.content, Register)]


def _number(register: Register, state: State, trial: int) -> int:
    words = state.words[register.array.file.name][register.number : register.number + register.size]
    return int.from_bytes(np.ascontiguousarray(words[:, 0, trial], "<u4").tobytes(), "little")


def _compare(pack: Pack, before: State, after: State) -> Iterator[Problem]:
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
            have, want = (
                f"0x{x >> bit // WORD * WORD & (1 << WORD) - 1:08x}" for x in (got, wanted)
            )
            yield Problem(
                f"word {bit // WORD} is {have}, and encode gives {want}: {name} is wrong", pack.loc
            )
            return
