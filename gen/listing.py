"""The result of expanding a spec: lines that each know where they came from."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gen.block import Body, Pattern, Selection, Spec
from gen.errors import Loc
from gen.expr import Scope
from gen.registers import Array
from gen.steps import AsmLine
from gen.target import Target
from gen.values import show

if TYPE_CHECKING:
    from gen.layout.pack import Pack

# Blank, a comment, a directive or an assignment, perhaps after a label.
NO_INSTRUCTION = re.compile(r"\s*+([\w.$]++:\s*+)?+([/;#.]|[\w$]+\s*=|$)")

# The loop values at one moment, as a chain (outer, name, value): cheap enough for every line.
Point = tuple["Point", str, Any] | None
Line = tuple[str, AsmLine, Point]


def loop_values(point: Point) -> dict[str, str]:
    if point is None:
        return {}
    outer, name, value = point
    return {**loop_values(outer), name: show(value)}


@dataclass
class Listing:
    spec: Spec
    target: Target
    pattern: Pattern | None
    body: Body
    scope: Scope
    params: dict[str, Any]
    arrays: list[Array]
    selection: Selection
    lines: list[Line] = field(default_factory=list)
    packs: list[Pack] = field(default_factory=list)

    @cached_property
    def code(self) -> str:
        return "\n".join([line[0] for line in self.lines])

    @cached_property
    def instructions(self) -> int:
        doubtful = [text for text, source, _ in self.lines if not source.always_instruction]
        return len(self.lines) - sum(bool(NO_INSTRUCTION.match(text)) for text in doubtful)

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
    def flags(self) -> list[str]:
        """The target's flags that some line sets."""
        used = set(re.findall(r"(?m)^\s*(\w+)", self.code))
        setters = self.target.data.section("flags")
        return [flag for flag, mnemonics in setters.items() if used.intersection(mnemonics)]

    def origin(self, index: int) -> tuple[Loc, dict[str, str]]:
        _, source, point = self.lines[index]
        return source.loc, loop_values(point)
