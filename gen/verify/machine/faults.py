"""Why a run stops."""

from gen.analysis import Op
from gen.errors import Problem


class Fault(Exception):
    """The run cannot go on. `accesses` are the positions of others that have a part in that."""

    def __init__(self, problem: Problem, *accesses: int) -> None:
        self.problem, self.accesses = problem, accesses


class Unmodelled(Fault):
    """The code may be right, but the run cannot go on: a row says too little, or a limit."""


def fault_at(op: Op, message: str, other: Op | None = None) -> Fault:
    """Of one instruction, with a note at the other one that the message names."""
    return Fault(op.instruction.origin.problem(message, *([other.note] if other else [])))
