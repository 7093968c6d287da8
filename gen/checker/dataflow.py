"""Holds a block to its registers: it reads only what is set, and changes only what it may."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gen.checker.contract import Contract
from gen.checker.emulator import operand_words
from gen.checker.ops import Op
from gen.checker.state import State, words_per_register
from gen.errors import Problem
from gen.listing import Listing
from gen.registers import Array

Word = tuple[str, int]


def array_words(arrays: Iterable[Array]) -> dict[Word, Array]:
    words = {}
    for array in arrays:
        scale = words_per_register(array.target, array.file.name)
        for start in array.starts:
            for word in range(start * scale, (start + array.run_length) * scale):
                words[array.file.name, word] = array
    return words


def unset_reads(
    listing: Listing, ops: Sequence[Op], contract: Contract | None
) -> Iterator[Problem]:
    """Of a clobbered array, only the contract's inputs are set. With no contract, all may be."""
    given = (a for a in listing.arrays if not (contract and a.clobbered) or a.decl.is_input)
    known = set(array_words(given)) | (contract.input_words() if contract else set())
    written: set[Word] = set()
    for op in ops:
        for file, word in sorted(_words(op, listing, writes=False) - known)[:1]:
            message = f"{op.label} reads {_name((file, word), listing)}, which nothing has set"
            yield op.instruction.origin.problem(message)
        written |= _words(op, listing, writes=True)
        if not op.instruction.with_next:
            known |= written
            written.clear()


def stray_writes(
    listing: Listing,
    ops: Sequence[Op],
    got: State,
    wanted: State,
    contract: Contract | None,
    flags: list[str],
) -> Iterator[Problem]:
    """Compare bit by bit, outside the outputs and the clobbered arrays."""
    got, wanted = got.copy(), wanted.copy()
    for place in [contract.places[name] for name in contract.outputs] if contract else ():
        for state in (got, wanted):
            state.write(place, np.ones((1, 1)))
    changed = {
        (file, int(word))
        for file, words in got.words.items()
        if file not in flags
        for word in np.flatnonzero((words != wanted.words[file]).any(axis=(1, 2)))
    } - set(array_words(array for array in listing.arrays if array.clobbered))
    for into in (pack.into for pack in listing.packs):
        changed -= {(into.array.file.name, into.number + n) for n in range(into.size)}
    for op in ops:
        if hit := changed & _words(op, listing, writes=True):
            changed -= hit
            message = f"{_name(min(hit), listing)} changes, but is neither an output nor clobbered"
            yield op.instruction.origin.problem(message)


def _words(op: Op, listing: Listing, writes: bool) -> set[Word]:
    """Exactly the words that the formula touches; for a row without one, whole operands."""
    if not op.grid:
        operands = [use.operand for use in op.uses if (use.role == "write") == writes]
        return {(o.file or "", word) for o in operands for word in operand_words(listing.target, o)}
    accesses = [a.output for a in op.assignments]
    if not writes:
        accesses = [*op.inputs.values(), *(a.start for a in op.assignments if a.start)]
    return {
        (a.place.file, w) for a in accesses if a.place.file not in ("", "null") for w in a.words
    }


def _name(word: Word, listing: Listing) -> str:
    file, index = word
    if file not in listing.target.files:
        return file
    owner = array_words(listing.arrays).get(word)
    register = f"{file}{index // words_per_register(listing.target, file)}"
    return f"{register} (in {owner.name if owner else 'no array'})"
