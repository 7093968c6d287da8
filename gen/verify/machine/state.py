"""The registers of many waves, read and written by the bit. In a block, each is a trial."""

import numpy as np

from gen.model import WORD, Target
from gen.verify.machine import numbers
from gen.verify.machine.numbers import Numbers
from gen.verify.machine.places import Place

_WORD_MASK = np.uint64(0xFFFF_FFFF)


class State:
    """`words[file]` has the axes word, lane, wave. Values come as point…, lane, wave.

    A file that a wave shares has one lane, which stands for all.
    """

    def __init__(self, words: dict[str, Numbers]) -> None:
        self.words = words

    @classmethod
    def of_bytes(cls, arrays: dict[str, Numbers], start: int = 0) -> "State":
        """A view of arrays in memory, each as a file with one lane."""
        return cls({name: data[start:].view("<u4")[:, None, None] for name, data in arrays.items()})

    @property
    def waves(self) -> int:
        return max((words.shape[2] for words in self.words.values()), default=1)

    def copy(self) -> "State":
        return State({file: words.copy() for file, words in self.words.items()})

    def trial(self, index: int) -> "State":
        """A view: writing to it changes this state."""
        return State({file: words[..., index : index + 1] for file, words in self.words.items()})

    def read(self, place: Place) -> Numbers:
        if not place.format.complex:
            return numbers.decode(place.format, self.read_bits(place))
        return self.read(place.parts[0]) + 1j * self.read(place.parts[1])

    def read_bits(self, place: Place) -> Numbers:
        """Of a complex value, those of its real part."""
        words = self.words[place.file]

        def take(word: Numbers) -> Numbers:
            where = word if place.lane is None else (word, place.lane % words.shape[1], None)
            return words[where].astype(np.uint64)

        bits = take(place.word)
        if place.format.bits == place.reach == WORD:  # most reads
            return bits
        bits >>= place.shift
        if place.reach > WORD:
            following = take(np.minimum(place.word + 1, len(words) - 1))
            bits |= following << np.uint64(WORD) - place.shift
        bits &= numbers.mask(place.format)
        return bits

    def write(self, place: Place, values: Numbers, where: Numbers | None = None) -> None:
        reals = [values.real, values.imag] if place.format.complex else [values.real]
        for n, part in enumerate(place.parts):
            self.write_bits(part, numbers.encode(part.format, reals[n % len(reals)]), where)

    def write_bits(self, place: Place, bits: Numbers, where: Numbers | None = None) -> None:
        """`where` says which lanes and waves; or else, all."""
        words, mask = self.words[place.file], numbers.mask(place.format)
        lanes = words.shape[1] if place.lane is None else 1
        if bits.ndim > 1 and bits.shape[-2] > lanes:
            bits = bits[..., :1, :]
        if place.format.bits == place.reach == WORD and place.lane is None and place.bit.size == 1:
            everywhere = where is None  # most writes
            np.copyto(words[place.word.item()], bits, "unsafe", where=everywhere or where)
            return
        bits = np.broadcast_to(bits, (*place.shape, lanes, words.shape[2]))
        for shift, chosen, word, lane in place.passes:
            new, allowed = bits[chosen], where
            if lane is not None:
                new, lane = new[:, 0], lane % words.shape[1]
                allowed = None if where is None else where[lane % len(where)]
            if place.format.bits == WORD and not shift:  # a matrix instruction's sums
                index = word, slice(None) if lane is None else lane
                words[index] = new if allowed is None else np.where(allowed, new, words[index])
                continue
            pieces = [(new << shift, mask << shift)]
            if shift + place.format.bits > WORD:
                pieces.append((new >> (WORD - shift), mask >> (WORD - shift)))
            for step, (piece, covered) in enumerate(pieces):
                index = word + step, slice(None) if lane is None else lane
                changed = covered if allowed is None else covered * allowed
                words[index] = (words[index] & ~changed | piece & changed) & _WORD_MASK


def words_of(place: Place) -> list[int]:
    """The words of its file that a value touches."""
    starts, width = set(place.bit.ravel().tolist()), place.format.width
    return sorted({w for b in starts for w in range(b // WORD, (b + width - 1) // WORD + 1)})


def words_per_register(target: Target, file: str) -> int:
    """How many 32-bit words one register of a file has."""
    return target.register_bits(file) // WORD
