"""`check --trace`: what some registers of one lane hold, after each line that writes them."""

from collections.abc import Sequence

import numpy as np

from gen import limits
from gen.analysis import Operand
from gen.analysis.syntax import syntax_of
from gen.errors import SpecError, short_path
from gen.expand import Array, Listing, Register
from gen.lang import Expr
from gen.model.reading import BUILT_IN
from gen.record import Record
from gen.verify.kernel import Dispatch
from gen.verify.machine import WORD, Action, Numbers, Runner, operand_words
from gen.verify.machine.values import Waves


class Trace(Record):
    """Registers as a spec or an assembler writes them, and a thread of a workgroup."""

    registers: list[str]
    thread: int = 0
    group: int = 0


class Tracer:
    """It keeps a line for each write. In a block, the workgroup is a trial."""

    def __init__(self, trace: Trace, listing: Listing, lines: list[str]) -> None:
        self.trace, self.target, self.lines = trace, listing.target, lines
        self.operands = {text: _operand(text, listing) for text in trace.registers}

    def in_kernel(self, dispatch: Dispatch, runner: Runner, groups: range) -> None:
        """For a runner of some of the workgroups that were chosen."""
        if self.trace.group not in dispatch.chosen:
            raise SpecError(f"--lane: workgroup {self.trace.group} is not among those that run")
        self.watch(runner, list(dispatch.chosen[groups.start : groups.stop]), dispatch.slots)

    def watch(self, runner: Runner, groups: Sequence[int], slots: int) -> None:
        slot, lane = divmod(self.trace.thread, self.target.lanes)
        if slot >= slots:
            raise SpecError(f"--lane: there are only {slots * self.target.lanes} threads")
        if self.trace.group in groups:
            self.lines.clear()
            wave = groups.index(self.trace.group) * slots + slot
            runner.watchers.append(lambda action, waves: self._note(action, waves, wave, lane))

    def _note(self, action: Action, waves: Waves, wave: int, lane: int) -> None:
        written = [use.operand for use in action.op.uses if use.role == "write"]
        for name, operand in self.operands.items() if waves.active[wave] else ():
            if any(map(operand.overlaps, written)) and len(self.lines) <= limits.TRACED:
                file = waves.state.words[operand.file or ""]
                own = file[:, lane % file.shape[1], wave]
                words = np.take(own, operand_words(self.target, operand), mode="clip")
                origin = action.op.instruction.origin
                where = f"{short_path(origin.as_written.source.path)}:{origin.as_written.line}"
                line = f"{where}: {action.op.label}: {name} = {_spelled(words)}"
                self.lines.append(line if len(self.lines) < limits.TRACED else "and more")


def _spelled(words: Numbers) -> str:
    text = " ".join(f"0x{word:08x}" for word in words.tolist())
    if len(words) > 1:
        return text
    is_float = 1e-20 < abs(number := float(words.view(np.float32)[0])) < 1e20
    return f"{text} ({number:.7g} as f32)" if is_float else f"{text} ({words.view(np.int32)[0]})"


def _operand(text: str, listing: Listing) -> Operand:
    named = syntax_of(listing).operand(text)
    files = *listing.target.files, *listing.isa.flags, listing.isa.enables
    if text not in listing.scope and named.file in files:
        named.size = named.size or 1
        return named
    try:
        value = Expr(text, BUILT_IN)(listing.scope)
        value = value.whole() if isinstance(value, Array) else value
    except SpecError as error:
        raise SpecError(f"--trace {text}: {error.reason}") from None
    if not isinstance(value, Register) or value.array.file.bits % WORD:
        raise SpecError(f"--trace takes registers, such as Row[0] or v3, and not {text}")
    return Operand(text, value.array.file.name, value.number, value.size)
