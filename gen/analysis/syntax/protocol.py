"""What the engine asks of an instruction set's syntax."""

from typing import Protocol

from gen.analysis.instruction import Assembly, Instruction, Operand, Origin
from gen.expand import Listing
from gen.model import Drain


class Syntax(Protocol):
    """Reads instructions as a person writes them, and writes waits. Only `read` is needed."""

    listing: Listing

    def __init__(self, listing: Listing) -> None:
        self.listing = listing

    def read(self, text: str, origin: Origin) -> list[Instruction]:
        """The instructions of one line, whose label is gone."""

    def link(self, code: Assembly) -> None:
        """Fill in what depends on other lines, once all are read."""

    def operand(self, text: str) -> Operand:
        """A register that a row names and an instruction does not."""
        return Operand(text, text)

    def as_line(self, wait: str) -> str:
        """A wait as an instruction of its own."""
        return wait

    def annotated(self, line: str, annotation: str) -> str | None:
        """The line with a wait or a token written on it; None if it cannot take that."""
        return None

    def combined(self, first: str, second: str) -> str | None:
        """One instruction that does two waits; None if there is none."""
        return None

    def registers_in(self, line: str) -> set[tuple[str, int]]:
        """Those that a line names, by file and number."""
        return set()


def read_listing(listing: Listing, syntax: Syntax) -> Assembly:
    """A listing's instructions, with no assembler. A `drain` is one that has no mnemonic."""
    code = Assembly("", is_read_back=False)
    code.instructions = instructions = list[Instruction]()
    for line in listing.lines:
        if line.head.label:
            code.labels[line.head.label] = len(instructions)
            code.definitions.append((line.head.label, len(instructions)))
        if isinstance(line.source, Drain):
            instructions.append(Instruction("", [], {}, Origin.of(line)))
        else:
            instructions += syntax.read(line.unlabelled, Origin.of(line))
    syntax.link(code)
    return code
