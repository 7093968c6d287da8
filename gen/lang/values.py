"""The values of expressions, and every operation that an expression can apply to them.

Each operation that could build something huge, or reach into Python, is guarded here.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from gen import limits
from gen.errors import SpecError, plural, unknown
from gen.source import Spelled, describe, show


class Value:
    """An object of the engine that expressions may handle, such as a register."""

    __slots__ = ()
    text: str  # as written in assembly
    label: str  # as named in messages
    member: Callable[..., Any]  # what `.name` reads


def text(value: Any) -> str:
    """A value as it stands in assembly."""
    if type(value) is int:
        return str(value)
    if isinstance(value, Value):
        return value.text
    if isinstance(value, int):
        return value.spelling if isinstance(value, Spelled) else str(+value)
    if isinstance(value, str):
        if not value.isprintable():
            raise SpecError(f"{value!r} would not stay on one line")
        return _bounded(value)
    if isinstance(value, Fraction):
        return show(value)
    if isinstance(value, list | range):
        return _bounded(f"[{','.join(map(text, _items(value)))}]")
    raise SpecError(f"cannot write {describe(value)} as text")


def as_integer(value: Any, what: str, least: int = 0) -> int:
    if not isinstance(value, int) or isinstance(value, bool):
        raise SpecError(f"{what} must be an integer, not {describe(value)}")
    if value < least:
        raise SpecError(f"{what} must be at least {least}, not {value}")
    return int(value)


def condition(value: Any) -> bool:
    if isinstance(value, str):  # or `no` and `off`, which YAML reads as text, would hold
        raise SpecError(f"a condition must be true or false, not {describe(value)}")
    return bool(value)


def member(value: Any, name: str) -> Any:
    if isinstance(value, Value):
        return value.member(name)
    if isinstance(value, dict):
        return index(value, name)
    raise SpecError(f"{describe(value)} has no '.{name}'")


def index(value: Any, key: Any) -> Any:
    if isinstance(value, dict):
        if key not in value:
            raise SpecError(unknown("key", show(key), value))
    elif isinstance(value, list | range | str):
        bounds = (key.start, key.stop - 1) if isinstance(key, range) else (key, key)
        if not 0 <= bounds[0] <= bounds[1] < len(value):
            wrong = bounds[0] if bounds[0] < 0 else bounds[1]
            raise SpecError(f"index {wrong} is out of range for {plural(len(value), 'item')}")
        key = slice(key.start, key.stop) if isinstance(key, range) else key
    return value[key]


def _bounded(value: str) -> str:
    if len(value) > limits.TEXT:
        raise SpecError(f"text is limited to {limits.TEXT:,} characters")
    return value


def _weight(value: Any) -> int:
    return 1 + sum(map(_weight, value)) if isinstance(value, list) else 1


def _list(items: list[Any]) -> list[Any]:
    if _weight(items) > limits.ITEMS + 1:
        raise SpecError(f"a list is limited to {limits.ITEMS:,} items")
    return items


def _items(value: Any) -> list[Any]:
    if not isinstance(value, list | range | dict):
        raise SpecError(f"expected a list, not {describe(value)}")
    return _list(list(value[: limits.ITEMS + 1] if isinstance(value, range) else value))


def _narrow(value: int) -> int:
    if value.bit_length() > limits.INTEGER_BITS:
        raise SpecError(f"integers are limited to {limits.INTEGER_BITS} bits")
    return value


def _add(a: Any, b: Any) -> Any:
    total = a + b
    if isinstance(total, int):
        return _narrow(total)
    if isinstance(a, Rows) or isinstance(b, Rows):
        return Rows(_list(total), columns_of(a, a) | columns_of(b, b))
    return _bounded(total) if isinstance(total, str) else _list(total)


def _on_integers(symbol: str, operation: Callable[[int, int], int]) -> Callable[[Any, Any], int]:
    def apply(a: Any, b: Any) -> int:
        if isinstance(a, int) and isinstance(b, int):
            result = operation(a, b)
            return result if result.bit_length() < limits.INTEGER_BITS else _narrow(result)
        raise SpecError(f"'{symbol}' takes integers, not {describe(a)} and {describe(b)}")

    return apply


def _invert(value: Any) -> Any:
    if isinstance(value, bool):
        raise SpecError("'~' inverts bits, so it is never false of a flag; write 'not'")
    return ~value


def _beside_text(value: Any) -> Any:
    if isinstance(value, int):
        raise SpecError(f"{show(value)} never equals any text; drop the quotes")
    return value


def _divide(a: int, b: int) -> int:
    if a % b:
        raise SpecError(f"{a} / {b} is not a whole number; to round, use // or ceil_div()")
    return a // b


def _log2(value: Any) -> int:
    if as_integer(value, "the argument of log2", 1) & (value - 1):
        raise SpecError(f"log2 takes a power of two, not {value}")
    return int(value).bit_length() - 1


def _extreme(pick: Callable[[Sequence[Any]], Any]) -> Callable[..., Any]:
    return lambda *args: pick(_items(args[0]) if len(args) == 1 else args)


def loop_items(value: Any) -> Sequence[Any]:
    """What `for` runs over."""
    if type(value) is int and value >= 0:  # most loops
        return range(value)
    if isinstance(value, list | range):
        return value
    if isinstance(value, dict):
        return list(value)
    return range(as_integer(value, "a loop's count (or list)"))


class Rows(list[Mapping[str, Any]]):
    """Some rows of a table, which remember the columns that only the others have."""

    def __init__(self, rows: list[Mapping[str, Any]], columns: dict[str, None]) -> None:
        super().__init__(rows)
        self.columns = columns


def rows_of(table: Any) -> list[Mapping[str, Any]]:
    rows = list(table.values()) if isinstance(table, dict) else _items(table)
    if not all(isinstance(row, dict) for row in rows):
        raise SpecError("expected a table whose rows are mappings")
    if isinstance(table, dict):
        return [{"name": name, **row} for name, row in table.items()]
    return rows


def columns_of(table: Any, rows: list[Any]) -> dict[str, None]:
    if isinstance(table, Rows):
        return table.columns
    return {column: None for row in rows if isinstance(row, dict) for column in row}


def matches(row: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    cells = ((row.get(column), value) for column, value in wanted.items())
    return all(value in cell if isinstance(cell, list) else value == cell for cell, value in cells)


def _distinct(table: Any, *columns: str) -> list[Any]:
    cells = [[index(row, column) for column in columns] for row in rows_of(table)]
    return [row if len(columns) > 1 else row[0] for row in {show(c): c for c in cells}.values()]


def _join(value: Any, separator: str = ", ", *inner: str) -> str:
    if not isinstance(value, list | range | dict):
        return text(value)
    return _bounded(text(separator).join(_join(item, *inner) for item in _items(value)))


FUNCTIONS: dict[str, Callable[..., Any]] = {f.__name__: f for f in (abs, bin, hex, len, range)}
FUNCTIONS |= {
    "ceil_div": _on_integers("ceil_div", lambda a, b: -(-a // b)),
    "distinct": _distinct,
    "join": _join,
    "log2": _log2,
    "max": _extreme(max),
    "min": _extreme(min),
    "reversed": lambda value: loop_items(value)[::-1],
    "sorted": lambda value: sorted(_items(value)),
}

# By the name of the syntax that each one stands in for.
OPERATIONS: dict[str, Callable[..., Any]] = {
    "Add": _add,
    "Attribute": member,
    "Div": _on_integers("/", _divide),
    "Invert": _invert,
    "List": _list,
    "LShift": _on_integers("<<", lambda a, b: a << min(b, limits.INTEGER_BITS + 1)),
    "Mod": _on_integers("%", operator.mod),
    "Mult": _on_integers("*", operator.mul),
    "Slice": range,
    "Subscript": index,
    "beside_text": _beside_text,
    "text": text,
}
