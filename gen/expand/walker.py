"""Walks a pattern's steps, and adds their lines to a listing."""

from collections.abc import Callable
from typing import Any

from gen import limits
from gen.errors import SpecError, unknown
from gen.expand import pack
from gen.expand.listing import Line, Listing, Packed, Point, loop_values
from gen.expand.registers import Register
from gen.expand.snippets import inline
from gen.lang import Scope, loop_items
from gen.model import Asm, For, Interleave, Let, Pack, Step, Use, When, read_head
from gen.model.load import load_packing

TOO_LONG = (
    f"a block is limited to {limits.ITERATIONS:,} loop passes, as many lines, "
    f"and {limits.CHARACTERS:,} characters"
)


class Walker:
    def __init__(self, listing: Listing) -> None:
        self.listing, self.lines = listing, listing.lines
        listing.monitor.done = self.lines
        self.reached: set[object] = set()  # the `once` steps
        self.passes_left = limits.ITERATIONS
        self.characters_left = limits.CHARACTERS
        self.packing: Packed | None = None
        self.built: pack.Built = {}

    def run(self, steps: tuple[Step, ...], scope: Scope | None = None) -> None:
        listing = self.listing
        self._steps(inline(steps, listing.body, listing.target), scope or listing.scope, None)

    def _steps(self, steps: tuple[Step, ...], scope: Scope, point: Point) -> None:
        for step in steps:
            try:
                _ACTIONS[type(step)](self, step, scope, point)
            except SpecError as error:
                raise error.within(step.loc, loop_values(point)) from None

    def _for(self, step: For, scope: Scope, point: Point) -> None:
        items = step.over.converted(scope, loop_items)
        self.passes_left -= len(items[: limits.ITERATIONS + 1])
        if self.passes_left < 0:
            raise SpecError(TOO_LONG, step.over.loc)
        scope, tick = scope.copy(), self.listing.monitor.tick
        for item in items:
            scope[step.name] = tick(item)
            self._steps(step.body, scope, (point, step.name, item))

    def _let(self, step: Let, scope: Scope, point: Point) -> None:
        scope = scope.copy()
        for name, value in step.names.items():
            scope[name] = value(scope)
        self._steps(step.body, scope, point)

    def _when(self, step: When, scope: Scope, point: Point) -> None:
        if step.once not in self.reached and (not step.condition or step.condition.holds(scope)):
            if step.once:
                self.reached.add(step.once)
            self._steps(step.body, scope, point)

    def _asm(self, step: Asm, scope: Scope, point: Point) -> None:
        text = step.text(scope)
        self.characters_left -= (length := len(text))
        if length > limits.TEXT:
            raise SpecError(f"a line is limited to {limits.TEXT:,} characters")
        if self.characters_left < 0 or len(self.lines) == limits.ITERATIONS:
            raise SpecError(TOO_LONG)
        self.lines.append(Line(text, step.head or read_head(text), step, point, self.packing))

    def _use(self, step: Use, scope: Scope, point: Point) -> None:
        """Every known snippet has been written out."""
        known = self.listing.body.snippets | self.listing.target.snippets
        raise SpecError(unknown("snippet", step.name, known))

    def _interleave(self, step: Interleave, scope: Scope, point: Point) -> None:
        """Merge the strands evenly. One `asm` stays whole."""
        first = len(self.lines)
        placed: list[tuple[float, list[Line]]] = []
        for strand in step.body:
            start = len(self.lines)
            self._steps(strand.body, scope, point)
            chunks: list[list[Line]] = []
            for line in self.lines[start:]:
                if line.source.first:
                    chunks.append([])
                chunks[-1].append(line)
            placed += [(n / len(chunks), chunk) for n, chunk in enumerate(chunks)]
        placed.sort(key=lambda item: item[0])
        self.lines[first:] = [line for _, chunk in placed for line in chunk]

    def _pack(self, step: Pack, scope: Scope, point: Point) -> None:
        self.pack(*pack.evaluate(self.listing, step, scope, self.built))

    def pack(self, packed: Packed, scratch: Register | None) -> bool:
        """Run the target's packing for each word. Returns whether it used the scratch."""
        spare = pack.Scratch(scratch, packed.loc)
        packing = load_packing(self.listing.library, self.listing.target)
        words = pack.word_scopes(self.listing, packed, packing, spare, self.built)
        self.packing = packed
        for scope in words:
            self.run(packing.steps, scope)
        self.packing = None
        self.listing.packs.append(packed)
        return spare.used


_ACTIONS: dict[type[Step], Callable[[Walker, Any, Scope, Point], None]] = {
    For: Walker._for,
    Let: Walker._let,
    When: Walker._when,
    Asm: Walker._asm,
    Use: Walker._use,
    Interleave: Walker._interleave,
    Pack: Walker._pack,
}
