"""Walks a pattern's steps, and adds their lines to a listing."""

from functools import partial
from typing import TYPE_CHECKING

from gen import limits, work
from gen.errors import SpecError, located, unknown
from gen.expand import pack
from gen.expand.calls import Calls
from gen.expand.listing import Line, Listing, Packed, Point, loop_values
from gen.expand.registers import Array, Register
from gen.expand.rooms import Rooms
from gen.expand.snippets import inline
from gen.lang import Expr, Node, Scope, loop_items
from gen.model import Asm, Call, Drain, Mark, Pack, Set, Step, Use, read_head
from gen.model.load import load_packing
from gen.model.step import For, Interleave, Let, Local, When

if TYPE_CHECKING:
    from gen.expand.arithmetic import Selector

WORK_AT_ONCE = 10_000  # to spend each step's own would slow a sweep
TOO_LONG = f"a block is limited to {limits.ITERATIONS:,} loop passes, as many lines, "
TOO_LONG += f"and {limits.CHARACTERS:,} characters"


class Walker:
    """Runs steps, each of which is one method here."""

    def __init__(self, listing: Listing, rooms: Rooms | None = None) -> None:
        self.outermost, self.lines, self.rooms = listing, listing.lines, rooms or Rooms(listing, {})
        self.calls = Calls(self.rooms)
        self.selector: Selector | None = None
        self.listing = listing  # or a callee, while its steps run
        self.reached: set[object] = set()  # the `once` steps
        self.passes_left, self.work = limits.ITERATIONS, 0
        self.characters_left = limits.CHARACTERS
        self.built: pack.Built = {}

    def run(self, steps: tuple[Step, ...], scope: Scope | None = None, point: Point = None) -> None:
        listing = self.listing
        self._steps(inline(steps, listing.body, listing.target), scope or listing.scope, point)

    def _steps(self, steps: tuple[Step, ...], scope: Scope, point: Point) -> None:
        for step in steps:
            try:
                self.work += step.work
                if self.work > WORK_AT_ONCE:
                    work.spend(self.work)
                    self.work = 0
                getattr(self, step.method)(step, scope, point)
            except SpecError as error:
                error.within(step.loc, loop_values(point))
                for loc in step.used_at:
                    error.noting("used here", loc)
                raise error from None

    def _for(self, step: For, scope: Scope, point: Point) -> None:
        items = step.over.converted(scope, loop_items)
        self.passes_left -= len(items[: limits.ITERATIONS + 1])
        if self.passes_left < 0:
            raise SpecError(TOO_LONG, step.over.loc)
        scope = scope.copy()
        for item in items:
            scope[step.name] = item
            self._steps(step.body, scope, (point, step.name, item))

    def _let(self, step: Let, scope: Scope, point: Point) -> None:
        inner = scope.copy()
        for name, value in step.names.items():
            inner[name] = value(scope if step.at_once else inner)
        self._steps(step.body, inner, point)

    def _when(self, step: When, scope: Scope, point: Point) -> None:
        if step.once not in self.reached and (not step.condition or step.condition.holds(scope)):
            if step.once:
                self.reached.add(step.once)
            self._steps(step.body, scope, point)

    def _local(self, step: Local, scope: Scope, point: Point) -> None:
        inner = scope.copy()
        with self.rooms.lending():
            for name, decl in step.arrays.items():
                inner[name] = Array(decl, self.listing.target, scope)
                self.rooms.lend(inner[name])
            own = [inner[name] for name in step.arrays]
            self._steps(step.body, inner, (point, Mark(step.loc, (), "local"), own))

    def _asm(self, step: Asm, scope: Scope, point: Point) -> None:
        text = step.text(scope)
        self.characters_left -= (length := len(text))
        if length > limits.TEXT:
            raise SpecError(f"a line is limited to {limits.TEXT:,} characters")
        if self.characters_left < 0 or len(self.lines) == limits.ITERATIONS:
            raise SpecError(TOO_LONG)
        self.lines.append(Line(text, step.head or read_head(text), step, point))

    def _set(self, step: Set, scope: Scope, point: Point) -> None:
        """Its lines stay together, as those of one `asm` do."""
        from gen.expand.arithmetic import Assignment, Selector  # most blocks start faster without

        self.selector = self.selector or Selector(self.outermost)
        self.outermost.marks.add("set")
        point = point, Mark(step.loc, (), "set"), step
        for n, (expr, text) in enumerate(Assignment(self.selector, self.rooms).lines(step, scope)):
            line = Expr(expr.source, expr.loc, Node("constant", (), text))
            self._asm(Asm(expr.loc, (), line, None, first=n == 0), scope, point)

    def _use(self, step: Use, scope: Scope, point: Point) -> None:
        """Every known snippet has been written out."""
        known = self.listing.body.snippets | self.listing.target.snippets
        raise SpecError(unknown("snippet", step.name, known))

    def _interleave(self, step: Interleave, scope: Scope, point: Point) -> None:
        """Merge the strands evenly. One `asm` stays whole, and no two share a temporary."""
        first = len(self.lines)
        placed: list[tuple[float, list[Line]]] = []
        for strand in self.rooms.strands(step.body):
            start = len(self.lines)
            self._steps(strand.body, scope, point)
            chunks: list[list[Line]] = []
            for line in self.lines[start:]:
                if not isinstance(line.source, Asm) or line.source.first:
                    chunks.append([])
                chunks[-1].append(line)
            placed += [(n / len(chunks), chunk) for n, chunk in enumerate(chunks)]
        placed.sort(key=lambda item: item[0])
        self.lines[first:] = [line for _, chunk in placed for line in chunk]

    def _pack(self, step: Pack, scope: Scope, point: Point) -> None:
        self.pack(*pack.evaluate(self.listing, step, scope, self.built), point)

    def _mark(self, step: Mark, scope: Scope, point: Point) -> None:
        self.outermost.marks.add(step.kind)
        self._steps(step.body, scope, (point, step, step.value(scope) if step.value else object()))

    def _drain(self, step: Drain, scope: Scope, point: Point) -> None:
        """An empty line, which the pass that writes waits replaces."""
        what = step.what(scope)
        if what if isinstance(what, list) else step.what.holds(scope):
            self.outermost.marks.add("waits")
            point = point, Mark(step.loc, (), "drain"), what
            self.lines.append(Line("", read_head(""), step, point))

    def _call(self, step: Call, scope: Scope, point: Point) -> None:
        """The callee has its own names, `once` and labels."""
        caller, reached = self.listing, self.reached
        with located(step.loc, "called here"):
            self.listing, self.reached = self.calls.open(caller, step, scope), set()
            assert self.listing.pattern
            self.outermost.marks.add("labels")
            own = (point, step, None), Mark(step.loc, (), "labels"), object()
            self.run(self.listing.pattern.steps, None, own)
        self.listing, self.reached = caller, reached

    def pack(self, packed: Packed, scratch: Register | None, point: Point = None) -> bool:
        """Run the target's packing for each word. Returns whether it used the scratch."""
        spare = pack.Scratch(scratch, partial(self.rooms.temporary, packed.into.array.file, 1))
        packing = load_packing(self.listing.library, self.listing.target)
        words = pack.word_scopes(self.listing, packed, packing, spare, self.built)
        with self.rooms.lending():
            for scope in words:
                self.run(packing.steps, scope, (point, Mark(packed.loc, (), "pack"), packed))
        self.outermost.packs.append(packed)
        return spare.used
