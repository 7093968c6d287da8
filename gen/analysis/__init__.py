"""What each instruction uses, where control can go, and which waits are missing. No numpy."""

from gen.analysis.binder import Binder
from gen.analysis.cfg import OUT, ControlFlowGraph, build_cfg
from gen.analysis.hazards import Hazards
from gen.analysis.instruction import Assembly, Instruction, Operand, Origin, Origins
from gen.analysis.ops import Key, Op, Plan
from gen.analysis.scoreboard import MissingWait, Scoreboard
