"""Watches expressions as they run: for typos that still give a value, and for endless work."""

import gc
import re
import time
from collections.abc import Callable, Sized
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from gen import limits
from gen.errors import Loc, Problem, SpecError, closest, unknown
from gen.lang import values
from gen.source import describe

T = TypeVar("T")

LIKE_A_FLAG = re.compile(r"-?\d+|true|false|yes|no|on|off|none", re.IGNORECASE)
FROM_BRACES = "a value that holds {{ }} is text, so leave those out"
TOO_SLOW = (
    f"a block is limited to {limits.EXPAND_SECONDS} s of work, and {limits.LINE_MICROSECONDS} µs "
    "more for each line; work out in a `let` what does not change in a loop"
)


class Monitor:
    """Compiled expressions call its methods. Inside `with`, it also keeps the time."""

    def __init__(self, warn: Callable[[Problem], None] = lambda _: None) -> None:
        self.warn = warn
        self.done: Sized = ()  # the lines so far, each of which earns more time
        self.deadline = self._next_look = float("inf")

    def __enter__(self) -> Self:
        self.deadline, self._next_look = time.thread_time() + limits.EXPAND_SECONDS, 0
        gc.callbacks.append(self._stop_the_clock)
        return self

    def __exit__(self, *_: object) -> None:
        self._next_look = float("inf")
        gc.callbacks.remove(self._stop_the_clock)

    def _stop_the_clock(self, phase: str, _: object) -> None:
        """In a large program, collecting garbage can take seconds that are not the spec's."""
        self.deadline += time.thread_time() * (-1 if phase == "start" else 1)

    def tick(self, value: T) -> T:
        """Refuse to go on, if the time has run out. Only the processor's time counts."""
        if time.monotonic() > self._next_look:  # the quicker clock to read
            if time.thread_time() > self.deadline + len(self.done) * limits.LINE_MICROSECONDS / 1e6:
                raise SpecError(TOO_SLOW)
            self._next_look = time.monotonic() + 0.05
        return value

    def equal(self, a: Any, b: Any, loc: Loc) -> bool:
        if type(a) is not type(b) and _are_text_and_number(a, b):
            self.warn(Problem(f"{describe(a)} never equals {describe(b)}: {_cure(a, b)}", loc))
        return bool(a == b)

    def truth(self, value: Any, loc: Loc, may_be_text: bool) -> Any:
        """`may_be_text` where the text itself is wanted, as in `name or 'x'`."""
        if type(value) is str and value and (not may_be_text or LIKE_A_FLAG.fullmatch(value)):
            cure = FROM_BRACES if LIKE_A_FLAG.fullmatch(value) else "compare it with something"
            message = f"{describe(value)} is used as a flag, and any text is true; {cure}"
            self.warn(Problem(message, loc))
        return value

    def among(self, items: Any, loc: Loc, seeks_literal: bool) -> "_Among":
        return _Among(self, items, loc, seeks_literal)

    def where(self, loc: Loc, table: Any, /, **wanted: Any) -> list[Any]:
        rows = values.rows_of(table)
        columns = values.columns_of(table, rows)
        for column, value in wanted.items() if rows else ():
            cells = [row[column] for row in rows if column in row]
            if column not in columns and (value is not None or closest(column, columns)):
                message = f"no row has this column: {unknown('column', column, columns)}"
                self.warn(Problem(message, loc.find(column)))
            elif cells and all(_are_text_and_number(value, cell) for cell in cells):
                self.equal(value, cells[0], loc.find(column))
        return values.Rows([row for row in rows if values.matches(row, wanted)], columns)


@dataclass(slots=True)
class _Among:
    """The right-hand side of `in`."""

    monitor: Monitor
    items: Any
    loc: Loc
    seeks_literal: bool

    def __contains__(self, item: Any) -> bool:
        items = self.items
        if isinstance(items, str) and isinstance(item, str):
            is_word = len(item) > 1 and not self.seeks_literal
            if is_word or ("," in items and "," not in item):
                message = f"'in' finds '{item}' in any part of {describe(items)}"
                self.monitor.warn(Problem(f"{message}; for a list, write it in [ ]", self.loc))
        elif isinstance(items, range) and items:
            if not isinstance(item, int):  # Python would try each of its items
                return self.monitor.equal(item, items[0], self.loc)
            item = +item
        elif isinstance(items, list | dict) and items:
            is_futile = all(_are_text_and_number(item, other) for other in self.monitor.tick(items))
            return (
                self.monitor.equal(item, next(iter(items)), self.loc)
                if is_futile
                else item in items
            )
        return item in items


def _are_text_and_number(a: Any, b: Any) -> bool:
    return (type(a) is str and isinstance(b, int)) or (type(b) is str and isinstance(a, int))


def _cure(a: Any, b: Any) -> str:
    is_number = LIKE_A_FLAG.fullmatch(a if isinstance(a, str) else b)
    return f"quotes make text, and {FROM_BRACES}" if is_number else "one is text, one a number"
