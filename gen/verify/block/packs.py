"""Holds each `pack` to `encode`: after its code has run, the registers are the same words."""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from gen.analysis import Binder, Origin, build_cfg
from gen.analysis.syntax import read_listing
from gen.bits import joined, segments
from gen.errors import Problem
from gen.expand import Listing, Packed, Register, size_in_bits
from gen.model import Field
from gen.verify.block.contract import BlockContract
from gen.verify.block.dataflow import words_of_pack, words_used
from gen.verify.machine import (
    SEED,
    WORD,
    Action,
    Numbers,
    Program,
    Runner,
    State,
    Values,
    random_state,
)

WORD_MASK = (1 << WORD) - 1


def fill_sources(packs: Sequence[Packed], state: State) -> None:
    """Give encoded fields legal values. The others keep random bits, which tests the masks."""
    chance = random.Random(SEED)
    for part in (part for pack in packs for part in segments(pack.layout, pack.given, pack.whole)):
        field, source = part.field, part.content
        if (field.encoder or field.codes) and isinstance(source, Register):
            raws = [*field.samples, *(chance.getrandbits(field.width) for _ in range(64))]
            bits = _bits_read(field, source)
            legal = [v for v, ok in map(field.decode, raws) if ok and v >> bits in (0, -1)]
            words = _words(source, state)
            for trial in range(words.shape[2]):
                value = chance.choice(legal)
                for n in range(bits // WORD):
                    words[n, :, trial] = value >> WORD * n & WORD_MASK


def _bits_read(field: Field, source: Register) -> int:
    """A register of many words holds the value in its first ones."""
    if source.array.file.bits <= 2 * WORD:
        return source.size * source.array.file.bits
    most = max(abs(value) for value in field.examples).bit_length()
    return int(max(1, -(-most // WORD)) * WORD)


class PackRunner(Runner):
    """Runs a block, and compares each descriptor with `encode` where its `pack` ends."""

    def __init__(self, program: Program, state: State) -> None:
        super().__init__(program, state)
        self.problems: list[Problem] = []
        self._spans: dict[Packed, tuple[int, int]] = {}
        self._before: dict[Packed, State] = {}
        for at, op in program.cfg.ops.items():
            if pack := op.instruction.origin.pack:
                self._spans[pack] = self._spans.get(pack, (at,))[0], at

    def step(self, action: Action) -> Values | None:
        pack, waves = action.op.instruction.origin.pack, self.waves
        if pack and action.position == self._spans[pack][0]:
            self._before[pack] = waves.state.copy()
        values = super().step(action)
        if pack and pack in self._before and action.position == self._spans[pack][1]:
            trials = np.flatnonzero(waves.active).tolist()
            self.problems += _compare(pack, self._before.pop(pack), waves.state, trials)
        return values


def unlike_the_specs(program: Program, before: State, after: State) -> Iterator[Problem]:
    """For hand-written code, in which nothing marks a `pack`: compare it with the spec's own."""
    listing = program.listing
    binder = Binder(listing, is_typed=True)
    own = Program(listing, build_cfg(binder, read_listing(listing, binder.syntax)))
    wanted = random_state(own, max(words.shape[1] for words in before.words.values()), before.waves)
    for file in wanted.words.keys() & before.words.keys():
        shared = min(len(wanted.words[file]), len(before.words[file]))
        wanted.words[file][:shared] = before.words[file][:shared]
    Runner(own, wanted).run()
    for pack in listing.packs:
        have, want = (_words(pack.into, state)[:, 0] for state in (after, wanted))
        for word, trial in np.argwhere(have != want)[:1]:
            message = f"word {word} of the {pack.layout.name} in {pack.into.label}"
            message += (
                f" is 0x{have[word, trial]:08x}, and the spec gives 0x{want[word, trial]:08x}"
            )
            yield Problem(message, pack.loc)
            return


def changed_afterwards(
    listing: Listing, actions: Sequence[Action], contract: BlockContract | None
) -> Iterator[Problem]:
    """Changes to a descriptor after its `pack`, which the comparison would not see."""
    outputs = [contract.arrays[name] for name in contract.outputs] if contract else []
    owners = {}  # each word that is packed by now, or that an `update` takes as packed
    for pack in reversed(listing.packs):
        for word in words_of_pack(pack):
            owners[word] = None if pack.whole else pack
    for action in actions:
        origin = action.op.instruction.origin
        own = words_of_pack(origin.pack) if origin.pack else {}
        owners |= dict.fromkeys(own, origin.pack)
        for word in sorted(words_used(action, listing, writes=True) - own.keys()):
            held = owners.get(word)
            if held and not held.into.array.clobbered and held.into.array not in outputs:
                yield _changed(held, words_of_pack(held)[word], origin)


def _changed(pack: Packed, word: int, origin: Origin) -> Problem:
    fields = [f for f in pack.layout.fields.values() if f.place(-1) >> WORD * word & WORD_MASK]
    names = ", ".join(field.name for field in fields if not field.reserved) or "reserved bits"
    message = f"this changes word {word} of the {pack.layout.name} in {pack.into.label} ({names})"
    fix = "use a `pack` with `update`, which is checked, or give the array 'clobbered: true'"
    return origin.problem(f"{message}; {fix}", ("it is packed here", Origin(pack.loc)))


def _words(register: Register, state: State) -> Numbers:
    file = register.array.file.name
    scale = register.array.file.bits // WORD
    return state.words[file][register.number * scale : (register.number + register.size) * scale]


def _number(register: Register, state: State, trial: int) -> int:
    return joined(_words(register, state)[:, 0, trial].tolist())


def _raw(field: Field, source: Register, state: State, trial: int) -> int | None:
    """None where the block computed an illegal value, for which any bits will do."""
    value = _number(source, state, trial)
    if not (field.encoder or field.codes) or field.item_bits:
        return value
    value %= 1 << (bits := _bits_read(field, source))
    return field.raw(value - (value >> bits - 1 << bits) if field.may_be_negative else value)


def _compare(pack: Packed, before: State, after: State, trials: list[int]) -> Iterator[Problem]:
    parts, every = segments(pack.layout, pack.given, pack.whole), (1 << size_in_bits(pack)) - 1
    for trial in trials:
        got = _number(pack.into, after, trial)
        wanted = 0 if pack.whole else _number(pack.into, before, trial)
        for part in parts:
            span, raw = part.span, part.content
            known = _raw(part.field, raw, before, trial) if isinstance(raw, Register) else raw
            bits = known >> span.start if isinstance(known, int) else got >> span.low
            wanted = wanted & ~(span.mask << span.low) | (bits & span.mask) << span.low
        if wrong := (got ^ wanted) & every:
            bit = (wrong & -wrong).bit_length() - 1
            names = [p.field.name for p in parts if p.span.low <= bit <= p.span.high]
            have, want = (x >> bit // WORD * WORD & WORD_MASK for x in (got, wanted))
            message = f"word {bit // WORD} is 0x{have:08x}, and encode gives 0x{want:08x}"
            yield Problem(f"{message}: {[*names, 'a kept field'][0]} is wrong", pack.loc)
            return
