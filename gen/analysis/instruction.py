"""Instructions as an assembler resolved them, whatever the vendor."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from gen.errors import Loc, Problem
from gen.expand import Line, Packed, calls_to, loop_values, marked
from gen.expand.listing import way_to
from gen.lang import Value, show
from gen.model import Mark
from gen.record import Record


class Origin(Record):
    """The line that a person wrote, and what a listing made of it."""

    loc: Loc
    line: Line | None = None  # None in hand-written assembly
    source: Loc | None = None  # what a compiler made it from

    @classmethod
    def of(cls, line: Line) -> Self:
        return cls(line.source.loc, line)

    @property
    def pack(self) -> Packed | None:
        return next(iter(marked(self.line.point, "pack")), None) if self.line else None

    @property
    def as_written(self) -> Loc:
        """For a line that the target wrote, the step that asked for it."""
        way = way_to(self.line.point if self.line else None)
        marks = (it for it, _ in way if isinstance(it, Mark) and it.kind in ("launch", "pack"))
        return next((mark.loc for mark in marks), self.loc)

    @property
    def touches(self) -> str | None:
        """The part of memory that its step names."""
        parts = marked(self.line.point, "touches") if self.line else []
        return show(parts[0]) if parts and parts[0] is not None else None

    def problem(self, message: str, *related: tuple[str, Self]) -> Problem:
        point = self.line.point if self.line else None
        notes = [("called here", loc) for loc in calls_to(point)]
        notes += [("compiled from here", self.source)] if self.source else []
        notes += [(note, origin.loc) for note, origin in related]
        return Problem(message, self.loc, loop_values(point), tuple(notes))


Origins = Callable[[int], Origin]  # from a line number of the assembled text
ATTRIBUTES = ["text", "file", "number", "size", "offset", "stride", "type", "constant"]
ATTRIBUTES += ["extends_sign", "negated", "absolute", "width", "displacement"]
ATTRIBUTES += ["is_register", "listed"]


@dataclass
class Operand(Value):
    """A register, a run of them, a constant or a label."""

    attributes = ATTRIBUTES
    label = "an operand"

    text: str
    file: str | None = None  # None for a constant
    number: int = 0
    size: int = 0  # in registers; 0 where only the instruction's row can tell
    offset: int = 0  # in bits, from the start of the first register
    element: int = 0  # further on by this many elements of `type`
    stride: int = 1  # in elements
    type: str = ""
    bits: range | None = None  # of its file, where that is finer than whole registers
    constant: int | float = 0
    as_bits: bool = True  # an integer constant is a bit pattern, not a value
    negated: bool = False
    absolute: bool = False
    is_zero: bool = False  # a register that reads as 0, and drops what is written
    extends_sign: bool = False
    target: str = ""  # the label that it names
    listed: tuple[int, ...] = ()  # the registers of a list, which need not be neighbours
    width: int = 64  # the bits that each of its registers was declared with, but at least 32
    displacement: int = 0  # what an address adds to it

    @property
    def is_register(self) -> bool:
        return self.file is not None and not self.is_zero

    @property
    def cells(self) -> list[tuple[str, int]]:
        """The file and the number of each of its registers."""
        numbers = self.listed or range(self.number, self.number + (self.size or 1))
        return [(self.file or "", number) for number in numbers]

    def overlaps(self, other: Self) -> bool:
        if self.bits and other.bits and self.file == other.file:
            return self.bits.start < other.bits.stop and other.bits.start < self.bits.stop
        if self.listed or other.listed:
            return not set(self.cells).isdisjoint(other.cells)
        reach = self.number < other.number + other.size and other.number < self.number + self.size
        return reach and self.file is not None and self.file == other.file

    def same_registers(self, other: Self) -> bool:
        return (self.file, self.number, self.size) == (other.file, other.number, other.size)


@dataclass
class Instruction:
    """One instruction, in the same form for every instruction set."""

    mnemonic: str
    operands: list[Operand]
    modifiers: dict[str, Any]
    origin: Origin
    with_next: bool = False  # dual issue: both read before either writes
    address: int = 0  # in bytes, not counting any padding
    size: int = 0
    stem: str = ""  # the mnemonic without the parts that have become modifiers
    guard: Operand | None = None  # a lane runs it only where this holds


@dataclass
class Assembly:
    """Code that has been read: from an assembler's listing, or from a spec's own lines."""

    summary: str  # what ran, for the report
    problems: list[Problem] = field(default_factory=list)
    instructions: list[Instruction] | None = None  # None where its output cannot be read back
    is_read_back: bool = True  # otherwise they are as the spec wrote them
    entry: int = 0
    symbols: dict[str, int] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)  # the instruction that each stands before
    definitions: list[tuple[str, int]] = field(default_factory=list)  # the same, with repeats
    kernels: dict[str, dict[str, int]] = field(default_factory=dict)  # their descriptors' settings
    metadata: dict[str, dict[str, Any]] = field(default_factory=dict)  # and what their notes say
    caveats: list[str] = field(default_factory=list)
    remarks: list[Problem] = field(default_factory=list)  # what it says of speed alone
    unassembled: list[Loc] = field(default_factory=list)  # unreleased instructions
    too_old_for: dict[str, str] = field(default_factory=dict)  # mnemonics that it may not know yet
