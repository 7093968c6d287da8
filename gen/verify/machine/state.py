"""The registers of a wave, for many trials at once, read and written by the bit."""

import numpy as np

from gen.model import Target
from gen.verify.machine import numbers
from gen.verify.machine.numbers import Numbers
from gen.verify.machine.places import Place

WORD = 32
_WORD_MASK = np.uint64(0xFFFF_FFFF)


class State:
    """`words[file]` has the axes word, lane, trial. Values come as point…, lane, trial."""

    def __init__(self, words: dict[str, Numbers]) -> None:
        self.words = words

    def copy(self) -> "State":
        return State({file: words.copy() for file, words in self.words.items()})

    def trial(self, index: int) -> "State":
        """A view: writing to it changes this state."""
        return State({file: words[..., index : index + 1] for file, words in self.words.items()})

    def read(self, place: Place) -> Numbers:
        form = place.format
        parts = [numbers.decode(form, self.read_bits(place, n)) for n in range(len(form.parts))]
        return parts[0] + 1j * parts[1] if len(parts) == 2 else parts[0]

    def read_bits(self, place: Place, part: int = 0, lanes_on: int = 0) -> Numbers:
        word, shift = _split(place.bit + part * place.format.bits)
        words = self.words[place.file]

        def take(index: Numbers) -> Numbers:
            where = index if place.lane is None else (index, place.lane + lanes_on, None)
            return words[where].astype(np.uint64)

        bits = take(word) >> shift
        if (shift + place.format.bits > WORD).any():
            bits |= take(word + 1) << (np.uint64(WORD) - shift)
        masked: Numbers = bits & numbers.mask(place.format)
        return masked

    def write(self, place: Place, values: Numbers) -> None:
        parts = [values.real, values.imag] if len(place.format.parts) == 2 else [values.real]
        for part, reals in enumerate(parts):
            for lanes_on in {0, place.copy}:
                self.write_bits(place, numbers.encode(place.format, reals), part, lanes_on)

    def write_bits(self, place: Place, bits: Numbers, part: int = 0, lanes_on: int = 0) -> None:
        words, mask = self.words[place.file], numbers.mask(place.format)
        bit = place.bit + part * place.format.bits
        is_one_word = bit.size == 1 and place.format.bits == WORD and not bit.item() % WORD
        if is_one_word and place.lane is None:
            words[bit.item() // WORD] = bits.reshape(bits.shape[-2:])  # most writes
            return
        word, shift = _split(np.broadcast_to(bit, place.shape))
        lanes = words.shape[1] if place.lane is None else 1
        bits = np.broadcast_to(bits, (*place.shape, lanes, words.shape[2]))
        # Points that share a word differ in their shift, so each pass writes a word once.
        for amount in np.unique(shift):
            chosen = shift[..., 0, 0] == amount
            lane, new = slice(None), bits[chosen]
            if place.lane is not None:
                lane, new = np.broadcast_to(place.lane, place.shape)[chosen] + lanes_on, new[:, 0]
            pieces = [(new << amount, mask << amount)]
            if amount + place.format.bits > WORD:
                pieces.append((new >> (WORD - amount), mask >> (WORD - amount)))
            for step, (piece, covered) in enumerate(pieces):
                index = word[chosen] + step, lane
                words[index] = (words[index] & ~covered | piece) & _WORD_MASK


def _split(bit: Numbers) -> tuple[Numbers, Numbers]:
    return bit // WORD, np.asarray(bit % WORD, np.uint64)[..., None, None]


def words_of(place: Place) -> list[int]:
    """The words of its file that a value touches."""
    starts, width = set(place.bit.ravel().tolist()), place.format.width
    return sorted({w for b in starts for w in range(b // WORD, (b + width - 1) // WORD + 1)})


def words_per_register(target: Target, file: str) -> int:
    return target.register_bits(file) // WORD
