"""Gives each array its registers, inside the target's budget."""

import re
from collections.abc import Mapping, Sequence

from gen import limits
from gen.errors import Refused, SpecError
from gen.expand.registers import Array
from gen.lang import Scope
from gen.model import RegisterFile

SYMBOL = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def budget(file: RegisterFile, scope: Scope) -> int:
    """How many registers a file has."""
    count = file.count
    return min(count.integer(scope, "'count'"), limits.REGISTERS) if count else limits.REGISTERS


def place(arrays: Sequence[Array], bases: Mapping[str, int], scope: Scope) -> None:
    """Place a block's arrays. Those with a base go there; the rest follow in order, round those."""
    arrays = [array for array in arrays if array.span]
    for file in dict.fromkeys(array.file for array in arrays):
        _place_in_file([array for array in arrays if array.file is file], bases, scope)
    _name_symbols(arrays, scope)


def place_among(array: Array, others: list[Array], scope: Scope, floor: int | None = None) -> None:
    """Place one more array in the first gap; or above a `floor`, and last if it can be."""
    others = [other for other in others if other.file is array.file]
    taken = {other: range(other.starts[0], other.starts[0] + other.span) for other in others}
    base, available = array.decl.base, budget(array.file, scope)
    start = _first_gap(array, max([floor or 0, *(it.stop for it in taken.values())]), taken)
    if floor is None or start + array.span > available:
        start = base.integer(scope, "'base'") if base else _first_gap(array, floor or 0, taken)
    if start + array.span > available:
        raise _over_budget([*others, array], scope, available, array)
    _pin(array, start, taken, scope)
    array.starts = [start]
    array.name_runs(scope)


def _place_in_file(arrays: list[Array], bases: Mapping[str, int], scope: Scope) -> None:
    available = budget(arrays[0].file, scope)
    if sum(array.span for array in arrays) > available:
        raise _over_budget(arrays, scope, available)
    taken: dict[Array, range] = {}
    for array in arrays:
        if array.name in bases:
            _pin(array, bases[array.name], taken, scope)
        elif array.decl.base:
            _pin(array, array.decl.base.integer(scope, "'base'"), taken, scope)
    cursor = 0
    for array in arrays:
        if array not in taken:
            start = _first_gap(array, cursor, taken)
            if start + array.span > available:
                start = _first_gap(array, 0, taken)
            if start + array.span > available:
                raise _over_budget(arrays, scope, available, array)
            taken[array] = range(start, start + array.span)
        array.starts = list(taken[array][:: array.stride])
        cursor = taken[array].stop


def _first_gap(array: Array, start: int, taken: dict[Array, range]) -> int:
    start += -start % array.align
    for span in sorted(taken.values(), key=lambda span: span.start):
        if start < span.stop and span.start < start + array.span:
            start = span.stop + -span.stop % array.align
    return start


def _pin(array: Array, start: int, taken: dict[Array, range], scope: Scope) -> None:
    available = budget(array.file, scope)
    file, loc = array.file.name, array.decl.loc
    here = f"{array.name} at {file}{start} to {file}{start + array.span - 1}"
    if start % array.align:
        message = f"on {array.target.name} it must start at a multiple of {array.align}"
        raise Refused(f"{here} is misaligned: {message}", loc)
    if start < 0 or start + array.span > available:
        message = f"{array.target.name} has {file}0 to {file}{available - 1}"
        hint = f"; {hint}" if start >= 0 and (hint := array.file.hint(scope)) else ""
        raise Refused(f"{here} does not fit: {message}{hint}", loc)
    for other, span in taken.items():
        if start < span.stop and span.start < start + array.span:
            message = f"{here} overlaps {other.name} at {file}{span[0]} to {file}{span[-1]}"
            raise Refused(message, loc).noting(f"{other.name} is declared here", other.decl.loc)
    taken[array] = range(start, start + array.span)


def _over_budget(
    arrays: list[Array], scope: Scope, available: int, left_out: Array | None = None
) -> Refused:
    largest = max(arrays, key=lambda array: array.span)
    shares = ", ".join(f"{array.name} {array.span}" for array in arrays)
    total = sum(array.span for array in arrays)
    message = f"the block needs {total} '{largest.file.name}' registers ({shares})"
    message += f", and {largest.target.name} has {available}"
    if left_out and total <= available:
        message += f", but bases and alignment leave no gap of {left_out.span} for {left_out.name}"
    if hint := largest.file.hint(scope):
        message += f"; {hint}"
    return Refused(message, (left_out or largest).decl.loc)


def _name_symbols(arrays: Sequence[Array], scope: Scope) -> None:
    owners: dict[str, Array] = {}
    for array in arrays:
        array.name_runs(scope)
        if not array.decl.symbol:
            continue
        loc = array.decl.symbol.loc
        for symbol in array.symbols:
            if not SYMBOL.fullmatch(symbol):
                raise SpecError(f"'{symbol}' cannot be a symbol: use letters, digits and _", loc)
            if other := owners.get(symbol):
                message = f"{other.name} and {array.name} share the symbol {symbol}"
                raise SpecError(message, loc).noting(
                    f"{other.name} is declared here", other.decl.loc
                )
            owners[symbol] = array
