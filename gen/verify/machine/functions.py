"""What a formula can apply to arrays. Integers have 64 bits; the last axes are lane and wave."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from gen.verify.machine.numbers import Numbers


def _unsigned(x: Any) -> Numbers:
    return np.asarray(x, np.int64).view(np.uint64)


def _lsr(x: Any, count: Any) -> Numbers:
    return np.asarray(_unsigned(x) >> _unsigned(count)).view(np.int64)


def _divide(a: Any, b: Any) -> Any:
    """Two plain integers that divide exactly give one, as in any other expression."""
    is_whole = isinstance(a, int) and isinstance(b, int) and b and a % b == 0
    return a // b if is_whole else np.true_divide(a, b)


def _without_sign(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def apply(a: Any, b: Any) -> Any:
        if any(np.asarray(x).dtype.kind in "fc" for x in (a, b)):
            return function(a, b)
        return np.asarray(function(_unsigned(a), _unsigned(b))).astype(np.int64)

    return apply


def _log2(x: Any) -> Any:
    """Rounded down; −1 for 0. An integer goes by halves, since a double cannot hold it."""
    if np.asarray(x).dtype.kind == "f":
        return np.frexp(x)[1] - np.int64(1)
    high = _lsr(x, 32)
    return np.where(high, np.frexp(high)[1] + 32, np.frexp(x)[1]) - np.int64(1)


def _at_lane(values: Any, lane: Any) -> Any:
    if np.ndim(values) < 2 or values.shape[-2] == 1:
        return values
    rank = max(values.ndim, np.ndim(lane))
    values, lane = (np.array(a, copy=None, ndmin=rank) for a in (values, lane))
    return np.take_along_axis(values, lane % values.shape[-2], axis=-2)


def _subscript(items: Any, index: Any) -> Any:
    if isinstance(items, list | range):
        return np.take(items, index, mode="clip")
    return items[index]


def _as_number(test: Callable[..., Any]) -> Callable[..., Any]:
    """numpy's own flags cannot be added or negated."""
    return lambda *values: np.asarray(test(*values), np.int64)


def fma(a: Any, b: Any, c: Any) -> Numbers:
    """a * b + c, rounded once. The parts that rounding loses are added up, rounded to odd."""
    a, b, c = (np.asarray(x, np.float64) for x in (a, b, c))
    (a_high, a_low), (b_high, b_low), product = _halves(a), _halves(b), a * b
    product_lost = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    total, total_lost = _sum_and_error(product, c)
    rest = _odd_sum(total_lost, product_lost)
    return np.where(np.isfinite(rest) & (rest != 0), total + rest, total)


def _odd_sum(a: Any, b: Any) -> Numbers:
    """If it is not exact, its last bit is 1. So to round it again, to fewer bits, is right."""
    total, lost = _sum_and_error(np.asarray(a, np.float64), np.asarray(b, np.float64))
    needs_a_step = (abs(lost) > 0) & (np.asarray(total).view(np.int64) & 1 == 0)
    return np.where(needs_a_step, np.nextafter(total, lost * np.inf), total)


def _halves(x: Numbers) -> tuple[Numbers, Numbers]:
    """Two parts of 26 bits, whose products are exact."""
    spread = x * (2**27 + 1)
    high = spread - (spread - x)
    return high, x - high


def _sum_and_error(a: Numbers, b: Numbers) -> tuple[Numbers, Numbers]:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


_TESTS: dict[str, Callable[..., Any]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "not": np.logical_not, "ult": lambda a, b: _unsigned(a) < _unsigned(b),
    "and": lambda *xs: reduce(np.logical_and, xs), "or": lambda *xs: reduce(np.logical_or, xs),
}  # fmt: skip
OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": _divide,
    "//": operator.floordiv, "%": operator.mod, "<<": np.left_shift, ">>": operator.rshift,
    "&": operator.and_, "|": operator.or_, "^": operator.xor, "~": operator.invert,
    "negate": operator.neg, "plus": operator.pos,
    "[]": _subscript, "[,]": lambda array, *key: array[key],
    "abs": np.abs, "conj": np.conj, "floor": np.floor, "round": np.rint, "sqrt": np.sqrt,
    "ln": np.log, "log": np.log, "log2": _log2, "exp": np.exp, "tanh": np.tanh,
    "sin": np.sin, "cos": np.cos,
    "rsqrt": lambda x: 1 / np.sqrt(x), "erf": np.vectorize(math.erf, otypes=[float]),
    "count_bits": lambda x: np.bitwise_count(_unsigned(x)).astype(np.int64),
    "min": np.fmin, "max": np.fmax, "lsr": _lsr, "at_lane": _at_lane, "odd_sum": _odd_sum,
    "udiv": _without_sign(operator.floordiv), "ceil_div": lambda a, b: a // b + (a % b != 0),
    **{key: _as_number(test) for key, test in _TESTS.items()},
}  # fmt: skip
UNSIGNED = {
    op: _without_sign(OPERATORS[op])
    for op in (">>", "//", "%", "ceil_div", "<", "<=", ">", ">=", "min", "max")
}
TAKE_TWO = ("min", "max", "lsr", "ult", "udiv", "ceil_div", "at_lane", "odd_sum")
