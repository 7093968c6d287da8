"""The emulator. `runner` follows the branches, and `emulator` does each instruction."""

from gen.verify.machine.actions import Action, Program, operand_words
from gen.verify.machine.emulator import SEED, random_state
from gen.verify.machine.faults import Fault, Unmodelled
from gen.verify.machine.formula import ArrayFormula, compiled
from gen.verify.machine.numbers import Numbers, distinct, mantissa
from gen.verify.machine.outside import Request
from gen.verify.machine.places import Place, as_array, indices, place_of, summed_axes
from gen.verify.machine.runner import Runner
from gen.verify.machine.state import WORD, State, words_of, words_per_register
from gen.verify.machine.values import Values
