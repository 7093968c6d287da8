"""Holds each `pack` to `encode`: after its code has run, the registers are the same words."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gen.bits import segments
from gen.errors import Problem, SpecError
from gen.expand import Listing, Packed, Register
from gen.sync import Origin
from gen.verify.contract import Contract
from gen.verify.dataflow import words_used
from gen.verify.machine import WORD, Action, State, emulator, words_per_register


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


def changed_afterwards(
    listing: Listing, actions: Sequence[Action], contract: Contract | None
) -> Iterator[Problem]:
    """A pack is compared where it ends, so a later change to its words would go unseen."""
    outputs = [contract.arrays[name] for name in contract.outputs] if contract else []
    owners = {}  # each word that is packed by now, or that an `update` takes as packed
    for pack in reversed(listing.packs):
        for word in _words_of(pack, listing):
            owners[word] = None if pack.whole else pack
    for action in actions:
        origin = action.op.instruction.origin
        own = _words_of(origin.pack, listing) if origin.pack else {}
        owners |= dict.fromkeys(own, origin.pack)
        for word in sorted(words_used(action, listing, writes=True) - own.keys()):
            held = owners.get(word)
            if held and not held.into.array.clobbered and held.into.array not in outputs:
                yield _changed(held, _words_of(held, listing)[word], origin)


def _words_of(pack: Packed, listing: Listing) -> dict[tuple[str, int], int]:
    """Its place in the register file, for each word of the descriptor."""
    file = pack.into.array.file.name
    scale = words_per_register(listing.target, file)
    return {(file, pack.into.number * scale + n): n for n in range(pack.into.size * scale)}


def _changed(pack: Packed, word: int, origin: Origin) -> Problem:
    fields = [f for f in pack.layout.fields.values() if f.low // WORD <= word <= f.high // WORD]
    names = ", ".join(field.name for field in fields if not field.reserved) or "reserved bits"
    message = f"this changes word {word} of the {pack.layout.name} in {pack.into.label} ({names})"
    cure = "use a `pack` with `update`, which is checked, or give the array 'clobbered: true'"
    return origin.problem(f"{message}; {cure}", ("it is packed here", Origin(pack.loc)))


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
