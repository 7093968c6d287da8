"""What a formula can apply to arrays. Integers have 64 bits; the last axes are lane and wave."""

import ast
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from gen.verify.machine.numbers import Numbers


def _unsigned(x: Any) -> Numbers:
    return np.asarray(x, np.int64).view(np.uint64)


def _lsr(x: Any, count: Any) -> Numbers:
    return np.asarray(_unsigned(x) >> _unsigned(count)).view(np.int64)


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


def subscript(items: Any, index: Any) -> Any:
    if isinstance(items, list | range):
        return np.take(items, index, mode="clip")
    return items[index]


def _as_number(test: Callable[..., Any]) -> Callable[..., Any]:
    """numpy's own flags cannot be added or negated."""
    return lambda *values: np.asarray(test(*values), np.int64)


_TESTS: dict[type | str, Callable[..., Any]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.And: np.logical_and, ast.Or: np.logical_or, ast.Not: np.logical_not,
    "ult": lambda a, b: _unsigned(a) < _unsigned(b),
}  # fmt: skip
OPERATORS: dict[type | str, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: np.true_divide, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
    ast.LShift: np.left_shift, ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
    "abs": np.abs, "conj": np.conj, "floor": np.floor, "round": np.rint, "sqrt": np.sqrt,
    "exp2": np.exp2, "ln": np.log, "log2": _log2,
    "count_bits": lambda x: np.bitwise_count(_unsigned(x)).astype(np.int64),
    "min": np.fmin, "max": np.fmax, "lsr": _lsr, "at_lane": _at_lane,
    **{key: _as_number(test) for key, test in _TESTS.items()},
}  # fmt: skip
TAKE_TWO = ("min", "max", "lsr", "ult", "at_lane")
