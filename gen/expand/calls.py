"""The `call` step: a callee's arrays are the caller's, or get room among them."""

from dataclasses import replace
from functools import partial
from typing import Any

from gen.errors import Refused, SpecError, require_known
from gen.expand.callee import Callee
from gen.expand.choice import find_callee
from gen.expand.listing import Listing
from gen.expand.registers import Array, Register
from gen.expand.rooms import Rooms
from gen.lang import Expr, Scope, describe
from gen.model import Block, Call


class Calls:
    """The calls of one listing."""

    def __init__(self, rooms: Rooms) -> None:
        self.rooms, self.outermost = rooms, rooms.outermost

    def open(self, caller: Listing, step: Call, scope: Scope) -> Listing:
        """The callee, with its names bound."""
        given = {name: value(scope) for name, value in step.params.items()}
        given |= {"pattern": step.pattern(scope)} if step.pattern else {}
        name = step.block(scope)
        block = scope[name] if isinstance(scope.get(name), Callee) else name
        callee = find_callee(caller, block, given, step.loc)
        bound = {array: (value(scope), value) for array, value in step.bind.items()}
        listing = callee.bind(replace(callee.variant, place=partial(self._place, callee, bound)))
        assert isinstance(listing.spec, Block)
        if listing.spec not in self.outermost.callees:
            self.outermost.callees.append(listing.spec)
        for array, value in step.bind.items():
            require_known(f"array of {callee.label}:", array, listing.body.arrays, value.loc)
        return listing

    def _place(
        self, callee: Callee, bound: dict[str, tuple[Any, Expr]], arrays: list[Array], scope: Scope
    ) -> None:
        for array in arrays:
            if array.name in bound:
                _bind(array, callee.label, *bound[array.name])
            elif array.length:
                array.stand_for(self.rooms.of_callee(callee.variant.spec, array, scope))


def _bind(array: Array, callee: str, part: Any, written: Expr) -> None:
    if not isinstance(part, Array | Register):
        message = f"'bind' takes an array, or a part of one, not {describe(part)}"
        raise SpecError(message, written.loc)
    whole = part if isinstance(part, Array) else part.array
    origin = whole.origin if isinstance(part, Array) else part.run * whole.run_length + part.offset
    array.stand_for(whole, origin)
    if fault := _mismatch(array, part, whole):
        error = Refused(f"{callee}'s {array.name} {fault}", written.loc)
        error.noting(f"{callee}'s {array.name} is declared here", array.decl.loc)
        raise error.noting(f"{whole.name} is declared here", whole.decl.loc)


def _mismatch(array: Array, part: Array | Register, whole: Array) -> str | None:
    if array.file is not whole.file:
        return f"lies in file '{array.file.name}', and {part.label} in '{whole.file.name}'"
    shape, size = whole.shape, whole.size
    if isinstance(part, Register):
        shape = [len(item) if isinstance(item, range) else 1 for item in part.key]
        if part.suffix or not whole.shape:  # some registers of one element, which have no shape
            fits = part.size == array.length
            shape, size = (array.shape, array.size) if fits else ([], part.size)
    if ([n for n in shape if n != 1], size) != ([n for n in array.shape if n != 1], array.size):
        wanted, given = _described(array.shape, array.size), _described(shape, size)
        return f"is {wanted}, and {part.label} is {given}"
    if array.base % array.align:
        start = f"{array.file.name}{array.base}"
        return f"must start at a multiple of {array.align}, and {part.label} starts at {start}"
    return None


def _described(shape: list[int], size: int) -> str:
    return f"{' x '.join(map(str, shape)) or 1} of size {size}"
