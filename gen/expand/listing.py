"""The result of expanding a spec: lines that each know where they came from."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

from gen.errors import Loc
from gen.expand.launch import Launch, choose_launch
from gen.expand.memory import KernelMemory
from gen.expand.registers import Array, Register
from gen.lang import Monitor, Scope, index, show
from gen.model import Block, Body, Call, Head, Isa, Layout, Mark, Pattern, Spec, Step, Target
from gen.model.load import load_isa
from gen.source import Library

# The way to a line, as a chain (outer, what, value): cheap enough for every line. `what` is the
# name of a loop, or a call or a mark that the line lies in.
Point = tuple["Point", str | Call | Mark, Any] | None


def way_to(point: Point) -> Iterator[tuple[str | Call | Mark, Any]]:
    """The innermost first."""
    while point:
        point, what, value = point
        yield what, value


def loop_values(point: Point) -> dict[str, str]:
    return {name: show(v) for name, v in reversed([*way_to(point)]) if isinstance(name, str)}


def calls_to(point: Point) -> tuple[Loc, ...]:
    return tuple(call.loc for call, _ in way_to(point) if isinstance(call, Call))


def marked(point: Point, kind: str) -> list[Any]:
    return [value for mark, value in way_to(point) if isinstance(mark, Mark) and mark.kind == kind]


@dataclass(frozen=True)
class Selection:
    """One variant of a spec. What is left out takes its default."""

    target: Target | None = None
    pattern: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    bases: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Variant:
    """A selection with its target settled, and the library that its other files come from."""

    library: Library
    spec: Spec
    selection: Selection
    target: Target
    monitor: Monitor
    _: KW_ONLY
    callers: tuple[Spec, ...] = ()  # the outermost first
    find_callee: Callable[["Variant", Any, Loc, dict[str, Any]], Any] | None = None
    place: Callable[[list[Array], Scope], None] | None = None  # among a caller's arrays


@dataclass(frozen=True, eq=False)
class Packed:
    """What one `pack` promised, for `check`."""

    loc: Loc
    layout: Layout
    into: Register
    given: Mapping[str, Any]
    whole: bool


@dataclass(slots=True)
class Line:
    text: str
    head: Head  # its label and mnemonic
    source: Step  # an `asm`, or a `drain`
    point: Point
    pack: Packed | None

    @property
    def operands(self) -> str:
        """With any modifiers and comment."""
        return self.text[len(self.head.lead) + len(self.head.mnemonic) :]


@dataclass(frozen=True, eq=False)
class Listing(Variant):
    pattern: Pattern | None
    body: Body
    scope: Scope
    params: dict[str, Any]
    arrays: list[Array]
    lines: list[Line] = field(default_factory=list)
    packs: list[Packed] = field(default_factory=list)
    callees: list[Block] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)  # the kinds that its lines have
    leaves: list[str] = field(default_factory=list)  # the waits that it leaves to its caller

    @cached_property
    def code(self) -> str:
        return "\n".join([line.text for line in self.lines])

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
        return load_isa(
            self.library, self.target.isa.values(), self.target, *self.callees, self.spec
        )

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
