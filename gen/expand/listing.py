"""The result of expanding a spec: lines that each know where they came from."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

from gen.errors import Loc
from gen.expand.launch import Launch, choose_launch
from gen.expand.memory import KernelMemory
from gen.expand.registers import Array, Register
from gen.lang import Scope, index, show
from gen.model import Block, Body, Call, Head, Isa, Layout, Mark, Pattern, Spec, Step, Target
from gen.model.load import load_isa
from gen.record import Record
from gen.source import Library

# The way to a line, as a chain (outer, what, value): cheap enough for every line. `what` is the
# name of a loop, or a call or a mark that the line lies in.
Point = tuple["Point", str | Call | Mark, Any] | None


def way_to(point: Point) -> Iterator[tuple[str | Call | Mark, Any]]:
    """The loops, calls and marks round a line, the innermost first."""
    while point:
        point, what, value = point
        yield what, value


def loop_values(point: Point) -> dict[str, str]:
    """The value of each loop's index at a line, for a message."""
    return {name: show(v) for name, v in reversed([*way_to(point)]) if isinstance(name, str)}


def calls_to(point: Point) -> tuple[Loc, ...]:
    """The calls that led to a line, the innermost first."""
    return tuple(call.loc for call, _ in way_to(point) if isinstance(call, Call))


def marked(point: Point, kind: str) -> list[Any]:
    """The values of the marks of one kind round a line, the innermost first."""
    return [value for mark, value in way_to(point) if isinstance(mark, Mark) and mark.kind == kind]


class Selection(Record):
    """One variant of a spec. What is left out takes its default."""

    target: Target | None = None
    pattern: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    bases: Mapping[str, int] = field(default_factory=dict)


class Variant(Record):
    """A selection with its target chosen, and the library that its other files come from."""

    library: Library
    spec: Spec
    selection: Selection
    target: Target
    _: KW_ONLY
    callers: tuple[Spec, ...] = ()  # the outermost first
    find_callee: Callable[["Variant", Any, dict[str, Any], Loc], Any] | None = None
    place: Callable[[list[Array], Scope], None] | None = None  # among a caller's arrays

    @property
    def block(self) -> Block:
        """The spec of a block, with the options that this variant has."""
        assert isinstance(self.spec, Block)
        return self.spec

    def number_formats(self) -> Isa:
        """Just the types, which are quicker to read than all the rows."""
        numbers = [ref for key, ref in self.target.isa.items() if key == "numbers"]
        return load_isa(self.library, numbers, self.spec)


class Packed(Record):
    """What one `pack` was asked to build, for `check`."""

    loc: Loc
    layout: Layout
    into: Register
    given: Mapping[str, Any]
    whole: bool


@dataclass(slots=True, eq=False)
class Line:
    """A line of assembly, and the step and loop values that made it."""

    text: str
    head: Head  # its label and mnemonic
    source: Step  # an `asm`, or a `drain`
    point: Point
    encoded: str = ""  # its machine words, which the file has in its place

    @property
    def unlabelled(self) -> str:
        return self.text.partition(":")[2] if self.head.label else self.text

    @property
    def operands(self) -> str:
        """With any modifiers and comment."""
        return self.text[len(self.head.lead) + len(self.head.mnemonic) :]


class Listing(Variant):
    """A variant with its names bound and its arrays placed; and, once it has run, its lines."""

    pattern: Pattern | None
    body: Body
    scope: Scope
    params: dict[str, Any]
    arrays: list[Array]
    lines: list[Line] = field(default_factory=list)
    packs: list[Packed] = field(default_factory=list)
    callees: list[Block] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)  # the kinds that its lines have
    pinned: dict[str, int] = field(default_factory=dict)  # symbols that are inside machine words
    leaves: list[str] = field(default_factory=list)  # the waits that it leaves to its caller

    @cached_property
    def code(self) -> str:
        return "\n".join([line.encoded or line.text for line in self.lines])

    @cached_property
    def instructions(self) -> int:
        return len([line for line in self.lines if line.head.mnemonic])

    @cached_property
    def registers(self) -> dict[str, int]:
        """How many registers the arrays take, by file."""
        used: dict[str, int] = {}
        for array in self.arrays:
            used[array.file.name] = used.get(array.file.name, 0) + array.runs * array.run_length
        return used

    @property
    def symbols(self) -> dict[str, int]:
        """The register that each of its arrays' symbols stands for."""
        runs = (zip(array.symbols, array.starts, strict=True) for array in self.arrays)
        return {symbol: start for run in runs for symbol, start in run if symbol}

    @property
    def register_summary(self) -> str:
        return " + ".join([f"{count} {file}" for file, count in self.registers.items()])

    @property
    def memory(self) -> KernelMemory | None:
        """A kernel's."""
        return self.scope.get("_memory")

    @cached_property
    def launch(self) -> Launch:
        assert self.memory
        return choose_launch(self.memory, dict(self.selection.params))

    @cached_property
    def isa(self) -> Isa:
        files = self.target.isa.values()
        return load_isa(self.library, files, self.target, *self.callees, self.spec)

    @property
    def flags(self) -> list[str]:
        """The flags that some line sets, by the target's list, or by the rows that it names."""
        used, flags = {line.head.mnemonic for line in self.lines}, []
        for flag, setters in self.target.flags.items():
            if isinstance(setters, str):
                isa = load_isa(self.library, [index(self.target.isa, setters)])
                setters = [m for m in used for row, _ in isa.rows_for(m) if row.sets(flag)]
            flags += [flag] if used.intersection(setters) else []
        return flags
