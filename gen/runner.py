"""Runs a compiled pattern, collecting its lines within the limits."""

from __future__ import annotations

import re
import traceback
from collections.abc import Sequence
from itertools import pairwise
from types import FunctionType
from typing import Any

from gen import library, limits
from gen.data import Map
from gen.errors import SpecError
from gen.expr import FAILURES, Expr, Scope
from gen.listing import Line, Listing, Point, loop_values
from gen.program import FILE_NAME, Program, compile_steps
from gen.steps import AsmLine, Step
from gen.values import loop_items

MNEMONIC = re.compile(r"[A-Za-z_][\w.]*")
TOO_LONG = f"a block is limited to {limits.ITERATIONS:,} loop passes, and as many lines"


class Runner:
    """The code from `gen.program` calls the methods after `run`, as `_run.passes` and so on."""

    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.lines = listing.lines
        self.renames = listing.target.renames
        self.reached: set[int] = set()  # the `once` steps
        self.passes_left = limits.ITERATIONS

    def run(self, steps: tuple[Step, ...], scope: Scope) -> None:
        program = compile_steps(steps, self.listing.body, self.listing.target)
        try:
            FunctionType(program.code, scope)(self, self.emit, program.constants)
        except FAILURES as error:
            raise _located(error, program, scope) from None

    def passes(self, over: Any) -> Sequence[Any]:
        if type(over) is int and 0 <= over <= self.passes_left:  # most loops
            self.passes_left -= over
            return range(over)
        items = loop_items(over)
        self.passes_left -= len(items[: limits.ITERATIONS + 1])
        if self.passes_left < 0:
            raise SpecError(TOO_LONG)
        return items

    def emit(self, text: str, source: AsmLine, point: Point) -> None:
        if len(text) > limits.TEXT:
            raise SpecError(f"a line is limited to {limits.TEXT:,} characters")
        if len(self.lines) == limits.ITERATIONS:
            raise SpecError(TOO_LONG)
        if self.renames:
            text = MNEMONIC.sub(lambda word: self.renames.get(word[0], word[0]), text, 1)
        self.lines.append((text, source, point))

    def interleave(self, starts: list[int]) -> None:
        """Merge evenly the runs of lines that begin at `starts`. One `asm` stays whole."""
        placed: list[tuple[float, list[Line]]] = []
        for start, end in pairwise([*starts, len(self.lines)]):
            chunks: list[list[Line]] = []
            for line in self.lines[start:end]:
                if line[1].first:
                    chunks.append([])
                chunks[-1].append(line)
            placed += [(n / len(chunks), chunk) for n, chunk in enumerate(chunks)]
        placed.sort(key=lambda item: item[0])
        self.lines[starts[0] :] = [line for _, chunk in placed for line in chunk]

    def pack(self, data: Map, into: Any, scratch: Any, fields: dict[str, Any]) -> None:
        from gen.layout.pack import layout_on, pack

        # A copy of the layout beside the user's spec counts even where a shipped parent packs it.
        name, loc = data["layout"], data.locs["layout"]
        beside = self.listing.spec.path.with_name(f"{name}.yaml") if name.isidentifier() else None
        document = library.open_named(
            beside if beside and beside.is_file() else name, "layout", loc
        )
        layout = layout_on(self.listing.target, document)
        pack(self, layout, data.loc, into, scratch, fields, whole="set" in data)

    def fail(self, message: str) -> None:
        raise SpecError(message)


def _located(error: Exception, program: Program, scope: Scope) -> SpecError:
    frames = traceback.walk_tb(error.__traceback__)
    frame, line = next(item for item in frames if item[0].f_code.co_filename == FILE_NAME)
    origin, place = program.origins[line - 2]  # line 1 is the `def`
    loop = loop_values(frame.f_locals.get(place.point))
    if isinstance(origin, Expr):
        return origin.explain(error, {**scope, **place.names}).within(None, loop)
    if isinstance(error, SpecError):
        return error.within(origin, loop)
    raise error
