"""The values of expressions, and every operation that an expression can apply to them.

Each operation that could build something huge, reach into Python, or hide a typo is guarded here.
"""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, ClassVar

from gen import limits, work
from gen.errors import SpecError, closest, plural, require_known, unknown
from gen.source import Spelled, describe, show

LIKE_A_FLAG = re.compile(r"-?\d+|true|false|yes|no|on|off|none", re.IGNORECASE)
AT_RUN_TIME = "; only a 'set' step can work with what a register holds"
FROM_BRACES = "a value that holds {{ }} is text, so leave those out"


class Value:
    """An object of the engine that expressions may handle, such as a register."""

    __slots__ = ()
    attributes: ClassVar[Sequence[str]] = ()
    is_register_array: ClassVar[bool] = False  # or a part of one
    text: str  # as written in assembly
    label: str  # as named in messages

    def member(self, name: str) -> Any:
        """What `.name` reads."""
        return getattr(self, require_known(f"attribute of {self.label}:", name, self.attributes))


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
    """`value`, which must be an integer of at least `least`. `what` is for the message."""
    if not isinstance(value, int) or isinstance(value, bool):
        raise SpecError(f"{what} must be an integer, not {describe(value)}")
    if value < least:
        raise SpecError(f"{what} must be at least {least}, not {value}")
    return int(value)


def condition(value: Any) -> bool:
    """The value of a `when` or a `that`, as a flag."""
    if isinstance(value, str):  # or `no` and `off`, which YAML reads as text, would hold
        raise SpecError(f"a condition must be true or false, not {describe(value)}")
    return bool(value)


def member(value: Any, name: str) -> Any:
    """What `value.name` gives."""
    if isinstance(value, Value):
        return value.member(name)
    if isinstance(value, dict):
        return index(value, name)
    raise SpecError(f"{describe(value)} has no '.{name}'")


def index(value: Any, key: Any) -> Any:
    """What `value[key]` gives."""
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
    if (weight := _weight(items)) > limits.ITEMS + 1:
        raise SpecError(f"a list is limited to {limits.ITEMS:,} items")
    work.spend(weight)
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
        return Rows(_list(total), _columns_of(a, a) | _columns_of(b, b))
    return _bounded(total) if isinstance(total, str) else _list(total)


def _on_integers(symbol: str, operation: Callable[[int, int], int]) -> Callable[[Any, Any], int]:
    def apply(a: Any, b: Any) -> int:
        if isinstance(a, int) and isinstance(b, int):
            result = operation(a, b)
            return result if result.bit_length() < limits.INTEGER_BITS else _narrow(result)
        hint = AT_RUN_TIME * (_is_register(a, 0) or _is_register(b, 0))
        raise SpecError(f"'{symbol}' takes integers, not {describe(a)} and {describe(b)}{hint}")

    return apply


def _invert(value: Any) -> Any:
    if isinstance(value, bool):
        raise SpecError("'~' inverts bits, so it is never false of a flag; write 'not'")
    return ~value


def _equal(a: Any, b: Any) -> bool:
    if type(a) is not type(b) and _are_text_and_number(a, b):
        is_number = LIKE_A_FLAG.fullmatch(a if isinstance(a, str) else b)
        fix = f"quotes make text, and {FROM_BRACES}" if is_number else "one is text, one a number"
        raise SpecError(f"{describe(a)} never equals {describe(b)}: {fix}")
    if type(a) is not type(b) and (_is_register(a, b) or _is_register(b, a)):
        raise SpecError(f"cannot compare {describe(a)} with {describe(b)}{AT_RUN_TIME}")
    if isinstance(a, list | dict):
        work.spend(len(a))
    return bool(a == b)


def _are_text_and_number(a: Any, b: Any) -> bool:
    return (type(a) is str and isinstance(b, int)) or (type(b) is str and isinstance(a, int))


def _is_register(value: Any, beside: Any) -> bool:
    return isinstance(value, Value) and value.is_register_array and isinstance(beside, int)


def _truth(value: Any) -> Any:
    if type(value) is str and LIKE_A_FLAG.fullmatch(value):
        raise SpecError(f"{describe(value)} is used as a flag, and any text is true; {FROM_BRACES}")
    return value


def _among(item: Any, items: Any, is_literal: bool) -> bool:
    if isinstance(items, str) and isinstance(item, str):
        if not is_literal and (len(item) > 1 or "," in items):
            message = f"'in' finds '{item}' in any part of {describe(items)}"
            raise SpecError(f"{message}; for a list, write it in [ ]")
    elif isinstance(items, range) and items:  # Python would try each item, but for a plain int
        return +item in items if isinstance(item, int) else _equal(item, items[0])
    elif isinstance(items, list | dict) and items:
        work.spend(len(items))
        if all(_are_text_and_number(item, other) for other in items):
            return _equal(item, next(iter(items)))
    return item in items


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
    """What `for` runs over: a list, a table's keys, or the numbers below a count."""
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


def _rows_of(table: Any) -> list[Mapping[str, Any]]:
    rows = list(table.values()) if isinstance(table, dict) else _items(table)
    if not all(isinstance(row, dict) for row in rows):
        raise SpecError("expected a table whose rows are mappings")
    work.spend(sum(map(len, rows)))
    if isinstance(table, dict):
        return [{"name": name, **row} for name, row in table.items()]
    return rows


def _columns_of(table: Any, rows: list[Any]) -> dict[str, None]:
    if isinstance(table, Rows):
        return table.columns
    return {column: None for row in rows if isinstance(row, dict) for column in row}


def _where(table: Any, wanted: Mapping[str, Any]) -> Rows:
    def matches(cell: Any, value: Any) -> bool:
        return bool(value in cell if isinstance(cell, list) else value == cell)

    rows = _rows_of(table)
    columns = _columns_of(table, rows)
    for column, value in wanted.items() if rows else ():
        cells = [row[column] for row in rows if column in row]
        if column not in columns and (value is not None or closest(column, columns)):
            raise SpecError(f"no row has this column: {unknown('column', column, columns)}")
        if cells and all(_are_text_and_number(value, cell) for cell in cells):
            _equal(value, cells[0])
    kept = [row for row in rows if all(matches(row.get(c), v) for c, v in wanted.items())]
    return Rows(kept, columns)


def _merged(base: Any, over: Any, without: Sequence[Any] = ()) -> Any:
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    work.spend(len(base) + len(over))
    merged = base | {key: _merged(base.get(key), value) for key, value in over.items()}
    return {key: value for key, value in merged.items() if key not in without}


def _distinct(table: Any, *columns: str) -> list[Any]:
    cells = [[index(row, column) for column in columns] for row in _rows_of(table)]
    return [row if len(columns) > 1 else row[0] for row in {show(c): c for c in cells}.values()]


def _join(value: Any, separator: str = ", ", *inner: str) -> str:
    if not isinstance(value, list | range | dict):
        return text(value)
    return _bounded(text(separator).join(_join(item, *inner) for item in _items(value)))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (abs, bin, hex, len, range)},
    **{f.__name__[1:]: f for f in (_distinct, _join, _log2, _merged, _where)},
    "ceil_div": _on_integers("ceil_div", lambda a, b: -(-a // b)),
    "max": _extreme(max),
    "min": _extreme(min),
    "reversed": lambda value: loop_items(value)[::-1],
    "sorted": lambda value: sorted(_items(value)),
}

# What compiled expressions call in the place of syntax.
OPERATIONS: dict[str, Callable[..., Any]] = {
    **{f.__name__.lstrip("_"): f for f in (_add, _among, _equal, _invert, _list, _truth)},
    **{f.__name__: f for f in (index, member, text)},
    "divide": _on_integers("/", _divide),
    "modulo": _on_integers("%", operator.mod),
    "multiply": _on_integers("*", operator.mul),
    "shift": _on_integers("<<", lambda a, b: a << min(b, limits.INTEGER_BITS + 1)),
}
