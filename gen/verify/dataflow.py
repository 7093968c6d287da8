"""Holds a block to its registers: it reads only what is set, and changes only what it may."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gen.errors import Problem
from gen.expand import Array, Listing
from gen.verify.contract import Contract
from gen.verify.machine import Action, State, operand_words, words_per_register

Word = tuple[str, int]
Actions = Sequence[Action]


def array_words(arrays: Iterable[Array]) -> dict[Word, Array]:
    words = {}
    for array in arrays:
        scale = words_per_register(array.target, array.file.name)
        for start in array.starts:
            for word in range(start * scale, (start + array.run_length) * scale):
                words[array.file.name, word] = array
    return words


def unset_reads(listing: Listing, actions: Actions, contract: Contract | None) -> Iterator[Problem]:
    """Of a clobbered array, only the contract's inputs are set. With no contract, all may be."""
    given = (a for a in listing.arrays if not (contract and a.clobbered) or a.decl.is_input)
    known = set(array_words(given)) | (contract.input_words() if contract else set())
    written: set[Word] = set()
    for action in actions:
        op = action.op
        for file, word in sorted(_words(action, listing, writes=False) - known)[:1]:
            message = f"{op.label} reads {_name((file, word), listing)}, which nothing has set"
            yield op.instruction.origin.problem(message)
        written |= _words(action, listing, writes=True)
        if not op.instruction.with_next:
            known |= written
            written.clear()


def stray_writes(
    listing: Listing, actions: Actions, got: State, wanted: State, contract: Contract | None
) -> Iterator[Problem]:
    """Compare bit by bit, outside the outputs and the clobbered arrays."""
    got, wanted = got.copy(), wanted.copy()
    for place in [contract.places[name] for name in contract.outputs] if contract else ():
        for state in (got, wanted):
            state.write(place, np.ones((1, 1)))
    changed = {
        (file, int(word))
        for file, words in got.words.items()
        if file not in listing.isa.flags
        for word in np.flatnonzero((words != wanted.words[file]).any(axis=(1, 2)))
    } - set(array_words(array for array in listing.arrays if array.clobbered))
    for into in (pack.into for pack in listing.packs):
        changed -= {(into.array.file.name, into.number + n) for n in range(into.size)}
    for action in actions:
        if hit := changed & _words(action, listing, writes=True):
            changed -= hit
            message = f"{_name(min(hit), listing)} changes, but is neither an output nor clobbered"
            yield action.op.instruction.origin.problem(message)


def _words(action: Action, listing: Listing, writes: bool) -> set[Word]:
    """Exactly the words that the formula touches; for a row without one, whole operands."""
    if not action.op.plan:
        operands = [use.operand for use in action.op.uses if (use.role == "write") == writes]
        return {(o.file or "", word) for o in operands for word in operand_words(listing.target, o)}
    accesses = action.writes if writes else action.reads
    return {(a.place.file, word) for a in accesses if a.operand.is_register for word in a.words}


def _name(word: Word, listing: Listing) -> str:
    file, index = word
    if file not in listing.target.files:
        return file
    owner = array_words(listing.arrays).get(word)
    register = f"{file}{index // words_per_register(listing.target, file)}"
    return f"{register} (in {owner.name if owner else 'no array'})"
