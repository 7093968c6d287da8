"""The registers that the engine places: for a callee's arrays, a step's own, and temporaries."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

from gen.errors import SpecError
from gen.expand.listing import Listing
from gen.expand.placement import place_among
from gen.expand.registers import Array, Register
from gen.lang import Scope, Text, expression
from gen.model import ArrayDecl, RegisterFile, Spec, Step
from gen.model.reading import TRUE

TEMPORARIES = "Temp"


class Outgrown(Exception):
    """A room must move to grow. Start again, with what is known."""


class Rooms:
    """Arrays that are added to a listing. Each file has one that is lent out like a stack."""

    def __init__(self, outermost: Listing, sizes: dict[object, tuple[int, int]]) -> None:
        """`sizes` has each room's registers and alignment, and outlives a fresh start."""
        self.outermost, self.sizes = outermost, sizes
        self.rooms: dict[object, Array] = {}
        self.lent, self.peak = Counter[RegisterFile](), Counter[RegisterFile]()
        self.asked, self.held = set[object](), set[object]()  # by this strand, and by earlier ones

    def room(self, key: object, decl: ArrayDecl, size: int, align: int, scope: Scope) -> Array:
        """One run of registers, which grows to the most that is asked of it."""
        known, old = self.sizes.get(key, (0, 1)), self.rooms.get(key)
        self.sizes[key] = needed = max(size, known[0]), max(align, known[1])
        if old and needed == known:
            return old
        length, multiple = (expression(number, decl.loc) for number in needed)
        decl = replace(decl, shape={}, parts={}, size=length, align=multiple)
        room, arrays = Array(decl, self.outermost.target, scope), self.outermost.arrays
        preset = room.file.preset.integer(scope, "'preset'") if self.outermost.memory else 0
        floor = preset if key is room.file else None
        place_among(room, [it for it in arrays if it is not old], scope, floor)
        if old and old.base != room.base:
            raise Outgrown
        at = arrays.index(old) if old else len(arrays)
        arrays[at : at + 1], self.rooms[key] = [room], room
        return room

    @contextmanager
    def lending(self) -> Iterator[None]:
        """What is lent inside comes back at the end."""
        before = self.lent.copy()
        yield
        self.lent = before

    def strands(self, strands: Iterable[Step]) -> Iterator[Step]:
        """For steps whose lines will be mixed: none gets a temporary that an earlier one had."""
        lent, peak, self.peak = self.lent, self.peak, self.lent.copy()
        held, asked, self.asked = self.held, self.asked, set()
        for strand in strands:
            self.lent, self.held = self.peak.copy(), held | self.asked
            yield strand
        self.lent, self.peak = lent, peak | self.peak
        self.held, self.asked = held, asked | self.asked

    def of_callee(self, callee: Spec, array: Array, scope: Scope) -> Array:
        """All the calls of a block share it; but for strands, if it is a temporary."""
        is_temporary = array.clobbered and not array.decl.is_input
        keys = ((callee.path, array.name, array.file.name, n) for n in count(1))
        self.asked.add(key := next(k for k in keys if not (is_temporary and k in self.held)))
        name = f"{callee.name}.{array.name}" + f"_{key[-1]}" * (key[-1] > 1)
        decl = replace(array.decl, name=name, symbol=None)
        return self.room(key, decl, array.length, array.align, scope)

    def lend(self, array: Array) -> None:
        """Give registers to an array that lives only as long as a step."""
        if fixed := array.decl.base or (array.target.has_numbered_registers and array.decl.symbol):
            raise SpecError("the array of a step has no 'base' or 'symbol'", fixed.loc)
        if not array.length:
            return
        listing, file, loc = self.outermost, array.file, array.decl.loc
        start = self.lent[file] + -self.lent[file] % array.align
        self.lent[file] = start + array.length
        self.peak |= self.lent
        # Where an including kernel can place the other arrays, it can place this one.
        has_symbol = any(it.decl.symbol for it in listing.arrays if it.file is file)
        symbol = Text(f"{TEMPORARIES}_{file.name}", loc) if has_symbol else None
        while symbol and file not in self.rooms and symbol.source in listing.symbols:
            symbol = Text(f"{symbol.source}_", loc)
        own = {"clobbered": TRUE, "doc": "For single steps", "symbol": symbol}
        decl = ArrayDecl(f"{TEMPORARIES}.{file.name}", loc, Text(file.name, loc), {}, {}, **own)  # type: ignore[arg-type]
        decl = self.rooms[file].decl if file in self.rooms else decl
        array.stand_for(self.room(file, decl, self.lent[file], array.align, listing.scope), start)

    def temporary(self, file: RegisterFile, size: int) -> Register:
        listing, loc = self.outermost, self.outermost.spec.loc
        decl = ArrayDecl(TEMPORARIES, loc, Text(file.name, loc), {}, {}, expression(size, loc))
        self.lend(array := Array(decl, listing.target, listing.scope))
        return array.whole()
