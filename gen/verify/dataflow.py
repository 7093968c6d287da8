"""Holds a block to its registers: it reads only what is set, and changes only what it may."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gen.errors import Problem
from gen.expand import Array, Listing, Packed, size_in_bits
from gen.sync import Instruction
from gen.verify.contract import Contract
from gen.verify.machine import WORD, Action, State, operand_words, words_per_register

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


def words_of_pack(pack: Packed) -> dict[Word, int]:
    """For each word of the descriptor, its place in the register file."""
    file = pack.into.array.file
    first = pack.into.number * file.bits // WORD
    return {(file.name, first + n): n for n in range(size_in_bits(pack) // WORD)}


def undeclared(listing: Listing, instructions: Iterable[Instruction]) -> Iterator[Problem]:
    """Registers that are in no array. This much can be seen without an instruction's row."""
    declared, target = array_words(listing.arrays), listing.target
    for instruction in instructions:
        named = [o for o in instruction.operands if o.file in target.files]
        words = {(o.file or "", word) for o in named for word in operand_words(target, o)}
        if outside := words - declared.keys():
            message = f"{instruction.mnemonic} uses {_name(min(outside), listing)}"
            cure = "declare it under 'registers', so that the header and a kernel count it"
            yield instruction.origin.problem(f"{message}; {cure}")


def unset_reads(listing: Listing, actions: Actions, contract: Contract | None) -> Iterator[Problem]:
    """Of a clobbered array, only the contract's inputs are set, unless it is an `input`."""
    known = set(array_words(a for a in listing.arrays if not a.clobbered or a.decl.is_input))
    known |= contract.input_words() if contract else set()
    declared = array_words(listing.arrays)
    written: set[Word] = set()
    for action in actions:
        op, unset = action.op, words_used(action, listing, writes=False) - known
        if not (contract or listing.packs):  # a register such as EXEC cannot be declared
            unset = {word for word in unset if word[0] in listing.target.files}
        if unset:
            word = min(unset - declared.keys() or unset)
            message = f"{op.label} reads {_name(word, listing)}, which nothing has set"
            if contract or word not in declared:
                yield op.instruction.origin.problem(message)
            else:
                cure = "if the caller does, give the array 'input: true'"
                yield op.instruction.origin.problem(f"{message}; {cure}").as_warning()
        written |= words_used(action, listing, writes=True)
        if not op.instruction.with_next:
            known |= written
            written.clear()


def unpromised_writes(listing: Listing, actions: Actions) -> Iterator[Problem]:
    """With no contract nothing is an output, so the header would say that these are kept."""
    kept = array_words(array for array in listing.arrays if not array.clobbered)
    for action in actions:
        if hit := words_used(action, listing, writes=True) & kept.keys():
            message = f"{_name(min(hit), listing)} changes, but is neither an output nor clobbered"
            cure = "promise it in 'computes', or give the array 'clobbered: true'"
            yield action.op.instruction.origin.problem(f"{message}; {cure}")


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
    for pack in listing.packs:
        changed -= words_of_pack(pack).keys()
    for action in actions:
        if hit := changed & words_used(action, listing, writes=True):
            changed -= hit
            message = f"{_name(min(hit), listing)} changes, but is neither an output nor clobbered"
            yield action.op.instruction.origin.problem(message)


def words_used(action: Action, listing: Listing, writes: bool) -> set[Word]:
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
    number = index // words_per_register(listing.target, file)
    owners = [a.name for a in listing.arrays if a.file.name == file and a.label_at(number)]
    return f"{file}{number} (in {owners[0] if owners else 'no array'})"
