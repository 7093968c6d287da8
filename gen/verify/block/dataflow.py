"""Holds a block to its registers: it reads only what is set, and changes only what it may."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gen.analysis import Instruction
from gen.errors import Problem
from gen.expand import Array, Listing, Packed, size_in_bits
from gen.verify.block.contract import BlockContract
from gen.verify.machine import WORD, Action, Program, State, operand_words, words_per_register

Word = tuple[str, int]
Actions = Sequence[Action]


def array_words(arrays: Iterable[Array]) -> dict[Word, Array]:
    """The array that holds each word of the register files."""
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
    """Uses of registers that are in no array. These show even without an instruction's row."""
    declared, target = array_words(listing.arrays), listing.target
    for instruction in instructions:
        named = [o for o in instruction.operands if o.file in target.files]
        words = {(o.file or "", word) for o in named for word in operand_words(target, o)}
        if outside := words - declared.keys():
            message = f"{instruction.mnemonic} uses {_name(min(outside), listing)}"
            fix = "declare it under 'registers', so that the header and a kernel count it"
            yield instruction.origin.problem(f"{message}; {fix}")


def unset_reads(program: Program, contract: BlockContract | None) -> Iterator[Problem]:
    """Reads of what nothing has set. Of a clobbered array, only inputs are set on entry."""
    listing, declared = program.listing, array_words(program.listing.arrays)
    given = set(array_words(a for a in listing.arrays if not a.clobbered or a.decl.is_input))
    given |= contract.words(contract.inputs) if contract else set()
    for at, unset in sorted(_unset(program, frozenset(given)).items()):
        op, unset = program[at].op, {word for word in unset if word[0] != listing.isa.enables}
        if not (contract or listing.packs):  # a register such as m0 cannot be declared
            unset = {word for word in unset if word[0] in listing.target.files}
        if unset:
            word = min(unset - declared.keys() or unset)
            message = f"{op.label} reads {_name(word, listing)}, which nothing has set"
            fix = "; if the caller does, give the array 'input: true'" * (word in declared)
            yield op.instruction.origin.problem(message + fix)


def _unset(program: Program, given: frozenset[Word]) -> dict[int, set[Word]]:
    """By position, what is read there, and not set on every path to it."""
    unset = {}

    def through(block: list[int], before: frozenset[Word]) -> frozenset[Word]:
        known, written = set(before), set[Word]()
        for action in map(program.__getitem__, block):
            unset[action.position] = words_used(action, program.listing, writes=False) - known
            written |= words_used(action, program.listing, writes=True)
            if not action.op.instruction.with_next:
                known |= written
                written.clear()
        return frozenset(known)

    program.cfg.solve(given, through, frozenset.intersection)
    return unset


def undeclared_writes(listing: Listing, actions: Actions) -> Iterator[Problem]:
    """With no contract nothing is an output, so only clobbered arrays may change."""
    kept = array_words(array for array in listing.arrays if not array.clobbered)
    fix = "; put it in 'computes', or give the array 'clobbered: true'"
    return _first_writes(listing, actions, set(kept), fix)


def stray_writes(
    listing: Listing, actions: Actions, got: State, wanted: State, contract: BlockContract | None
) -> Iterator[Problem]:
    """Changes outside the outputs and the clobbered arrays, found bit by bit."""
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
    return _first_writes(listing, actions, changed, "")


def _first_writes(
    listing: Listing, actions: Actions, kept: set[Word], fix: str
) -> Iterator[Problem]:
    for action in actions:
        if hit := kept & words_used(action, listing, writes=True):
            kept -= hit
            message = f"{_name(min(hit), listing)} changes, but is neither an output nor clobbered"
            yield action.op.instruction.origin.problem(message + fix)


def words_used(action: Action, listing: Listing, writes: bool) -> set[Word]:
    """The words that an instruction reads, or writes: exactly, where it has a formula."""
    accesses = action.writes if writes else action.reads
    words = {(a.place.file, word) for a in accesses if a.place for word in a.words}
    for role, operand, _ in action.op.uses:
        if (role == "write") == writes and not any(operand is a.operand for a in accesses):
            words |= {(operand.file or "", word) for word in operand_words(listing.target, operand)}
    return words


def _name(word: Word, listing: Listing) -> str:
    file, index = word
    if file not in listing.target.files:
        named = listing.target.named_registers.items()
        return next((n for n, it in named if it == f"{file}[{index}]" and n.startswith(file)), file)
    number = index // words_per_register(listing.target, file)
    owners = [a for a in listing.arrays if a.file.name == file and a.label_at(number)]
    if owners and not listing.target.has_numbered_registers:
        return str(owners[0].label_at(number))
    return f"{file}{number} (in {owners[0].name if owners else 'no array'})"
