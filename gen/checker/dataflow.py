"""Holds a block to its registers: it reads only what is set, and changes only what it may."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gen.checker.contract import Contract
from gen.checker.emulator import operand_words, words_per_register
from gen.checker.ops import Op
from gen.checker.state import State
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


def unset_reads(listing: Listing, ops: Sequence[Op], inputs: set[Word]) -> Iterator[Problem]:
    """A block is given its `inputs`, and all of each array that it may not clobber."""
    known = inputs | set(array_words(a for a in listing.arrays if not a.clobbered))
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
    listing: Listing, ops: Sequence[Op], got: State, wanted: State, contract: Contract | None, flags: list[str]
) -> Iterator[Problem]:
    """Compare bit by bit, outside the outputs and the clobbered arrays."""
    got, wanted = got.copy(), wanted.copy()
    for name in contract.outputs if contract else ():
        assert contract
        for state in (got, wanted):
            state.write(contract.places[name], np.ones((1, 1)))
    changed = {
        (file, int(word))
        for file, words in got.words.items()
        if file not in (*flags, "null")
        for word in np.flatnonzero((words != wanted.words[file]).any(axis=(1, 2)))
    } - set(array_words(array for array in listing.arrays if array.clobbered))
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
    return {(a.place.file, w) for a in accesses if a.place.file not in ("", "null") for w in a.words}


def _name(word: Word, listing: Listing) -> str:
    file, index = word
    if file not in listing.target.files:
        return file
    owner = array_words(listing.arrays).get(word)
    register = f"{file}{index // words_per_register(listing.target, file)}"
    return f"{register} (in {owner.name if owner else 'no array'})"
