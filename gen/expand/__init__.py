"""One variant of a spec becomes a listing. Start at `walker`."""

from gen.expand.choice import choose_pattern, choose_target, every_target
from gen.expand.descriptor import has_registers, makes_code
from gen.expand.grid import Grid, Spread, Table, spread
from gen.expand.listing import Line, Listing, Packed, Selection, calls_to, loop_values, marked
from gen.expand.memory import Argument, KernelMemory, MemoryArray, Slot
from gen.expand.names import bind
from gen.expand.pack import size_in_bits
from gen.expand.placement import budget
from gen.expand.registers import Array, Register, as_register
