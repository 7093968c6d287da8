"""What each instruction uses, and which waits are missing. No numpy."""

from gen.sync.binder import Binder
from gen.sync.flow import OUT, Flow, follow
from gen.sync.hazards import Hazards
from gen.sync.instruction import Assembly, Instruction, Operand, Origin, Origins
from gen.sync.ops import Key, Op, Plan
from gen.sync.queues import Need, Queues, unfinished
