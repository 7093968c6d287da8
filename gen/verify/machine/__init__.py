"""The emulator."""

from gen.verify.machine.actions import Action, prepare
from gen.verify.machine.emulator import SEED, operand_words
from gen.verify.machine.formula import compiled
from gen.verify.machine.numbers import Numbers, integers, mantissa, precision
from gen.verify.machine.places import Place, as_array, indices, place_of, summed_axes
from gen.verify.machine.state import WORD, State, words_of, words_per_register
