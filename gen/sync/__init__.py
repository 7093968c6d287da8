"""What each instruction uses, and which waits are missing. No numpy."""

from gen.sync.instruction import Assembly, Instruction, Operand, Origin, Origins, once_a_line
from gen.sync.ops import Binder, Op, Plan
