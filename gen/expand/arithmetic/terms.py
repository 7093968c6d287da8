"""Integers that are known only at run time, as trees. Making one folds what can be known now."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from gen import work
from gen.model import WORD
from gen.record import Record

WORD_MASK = (1 << WORD) - 1
COMPARISONS = ("<", "<=", "==", "!=")
COMMUTATIVE = ("+", "*", "&", "|", "^", "==", "!=", "min", "max", "mul_hi")
SHIFTS = ("<<", ">>")  # the count has one word, and means nothing from the value's width on
FOLDS: dict[str, Callable[..., int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "&": operator.and_,
    "|": operator.or_, "^": operator.xor, ">>": operator.rshift, "min": min, "max": max,
    "<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne,
    "//": operator.floordiv, "%": operator.mod,
}  # fmt: skip


def _method(op: str) -> Callable[[Term, Term | int], Term]:
    return lambda a, b: apply(op, a, b)


class Term(Record):
    """An operation on `args`; or a "constant" or a "register", with its `value`.

    Equal terms are one object. Besides the operators there are "mul_hi", "first_lane", "if", and
    for values of two words, "pair", "low" and "high".
    """

    op: str
    args: tuple[Term, ...]
    bits: int
    most: int  # as an unsigned number, it is never larger
    value: Any
    signed: bool  # of a comparison, a shift to the right, `min` or `max`
    varies: bool  # from lane to lane

    __add__ = __radd__ = _method("+")
    __mul__ = __rmul__ = _method("*")
    __xor__ = __rxor__ = _method("^")
    __sub__, __and__, __rshift__ = _method("-"), _method("&"), _method(">>")

    @property
    def signed_value(self) -> int:
        """Of a constant."""
        return int(self.value - (self.value >> self.bits - 1 << self.bits))

    def at_most(self, most: int) -> Term:
        """The same, where more is known of it than its parts show."""
        if most >= self.most or not self.args:
            return self
        return _term(self.op, self.args, self.bits, most, None, self.signed, self.varies)


_term = lru_cache(maxsize=1 << 16)(Term)


def constant(value: int, bits: int = WORD) -> Term:
    """A number, wrapped to a width."""
    return _term("constant", (), bits, value % (1 << bits), value % (1 << bits), False, False)


def register(value: Any, bits: int, most: int, varies: bool) -> Term:
    """What a register holds. `value` tells it from the others."""
    return _term("register", (), bits, most, value, False, varies)


def resized(term: Term, bits: int, signed: bool = False) -> Term:
    """Its low word; or itself, extended to two."""
    if bits == WORD or term.bits == bits:
        return term if term.bits == bits else apply("low", term)
    return apply("pair", term, apply(">>", term, WORD - 1, signed=True) if signed else 0)


def truth(term: Term) -> Term:
    """One word, which is 1 where a term is not 0."""
    return apply("!=", term, 0)


def ballot(term: Term, lanes: int) -> Term:
    """A bit for each lane where a term is not 0."""
    return _term("ballot", (truth(term),), max(WORD, lanes), (1 << lanes) - 1, None, False, False)


def apply(op: str, *operands: Term | int, signed: bool = False) -> Term:
    """The simplest term that is known for an operation. A number takes the others' width."""
    work.spend(10)
    bits = max((it.bits for it in operands if isinstance(it, Term)), default=WORD)
    widths = [bits, WORD] if op in SHIFTS else [bits] * len(operands)
    args = [constant(x, n) if isinstance(x, int) else x for x, n in zip(operands, widths)]  # noqa: B905
    if op in (">", ">="):
        op, args = op.replace(">", "<"), args[::-1]
    if op in COMMUTATIVE and args[0].op == "constant":
        args.reverse()
    if op == "<<" and args[1].op == "constant":
        op, args[1] = "*", constant(1 << min(args[1].value, bits), bits)
    signed = signed and any(arg.most >> bits - 1 for arg in args[: 1 if op in SHIFTS else 2])
    width = WORD if op in (*COMPARISONS, "low", "high") else 2 * WORD if op == "pair" else bits
    if op in FOLDS and all(arg.op == "constant" for arg in args):
        return constant(FOLDS[op](*(a.signed_value if signed else a.value for a in args)), width)
    most = min(1 if op in COMPARISONS else _most(op, args, signed), (1 << width) - 1)
    if not most:
        return constant(0, width)
    if bits > WORD and _fits_a_word(op, args, most):
        return resized(apply(op, *(resized(arg, WORD) for arg in args)), width)
    simpler = None if signed else _of_halves(op, *args) or _simplified(op, *args)
    varies = op != "first_lane" and any(arg.varies for arg in args)
    return simpler or _term(op, tuple(args), width, most, None, signed, varies)


def _most(op: str, args: list[Term], signed: bool) -> int:
    a, b, bits = args[0].most, args[-1].most, args[0].bits
    count = args[-1].value if args[-1].op == "constant" else 0
    match "" if signed else op:
        case "+" | "*" | "min" | "max":
            return FOLDS[op](a, b)
        case "&" | "%":
            return min(a, b)
        case "|" | "^":
            return (1 << max(a, b).bit_length()) - 1
        case "<<":
            return a << min(b, bits)
        case ">>" | "high":
            return a >> (WORD if op == "high" else count)
        case "mul_hi":
            return a * b >> bits
        case "pair":
            return (b << WORD) + a
        case "if":
            return max(args[1].most, b)
        case "low" | "first_lane" | "//":
            return a
    return 1 << 2 * WORD


def _fits_a_word(op: str, args: list[Term], most: int) -> bool:
    if op in ("low", "high", "mul_hi") or (op in SHIFTS and args[1].most >= WORD):
        return False
    return most <= WORD_MASK and (op == "&" or all(arg.most <= WORD_MASK for arg in args))


def _of_halves(op: str, x: Term, *others: Term) -> Term | None:
    """Takes apart what was put together, and the other way round."""
    match op, x, *others:
        case "low" | "high", Term(op="constant"):
            return constant(x.value >> WORD * (op == "high"))
        case "low" | "high", Term(op="pair"):
            return x.args[op == "high"]
        case "low", Term(op=">>", args=(y, Term(value=32))):
            return apply("high", y)
        case "pair", Term(op="constant"), Term(op="constant") as high:
            return constant(high.value << WORD | x.value, 2 * WORD)
        case "pair", Term(op="low"), Term(op="high") as high if x.args == high.args:
            return x.args[0]
        case "mul_hi", Term(op="constant"), Term(op="constant") as y:
            return constant(x.value * y.value >> x.bits, x.bits)
        case "first_lane", _ if not x.varies:
            return x
        case "first_lane", _ if x.bits > WORD:
            return apply("pair", *(apply(op, apply(half, x)) for half in ("low", "high")))
    return None


def _simplified(op: str, x: Term, *others: Term) -> Term | None:
    if op == "if":
        return others[not x.value] if x.op == "constant" else None
    if not others:
        return None
    match op, x, others[0]:
        case "<" | "<=", Term(op="constant"), y if x.value >= y.most + (op == "<="):
            return constant(0)
        case _, _, Term(op="constant") as y:
            return _with_constant(op, x, y.value)
        case "+", Term(op="+", args=(y, Term(op="constant") as n)), z:
            return y + z + n  # constants gather at the end, where they meet
        case "+", z, Term(op="+", args=(y, Term(op="constant") as n)):
            return z + y + n
        case "+" | "|" | "^", Term(op="*", args=(y, n)), Term(op="*", args=(z, m)) if n is m:
            is_shift = n.op == "constant" and n.value.bit_count() == 1
            return apply(op, y, z) * n if op == "+" or is_shift else None
    return None


def _with_constant(op: str, x: Term, n: int) -> Term | None:
    """For `x op n`."""
    ones = (1 << x.most.bit_length()) - 1
    match op, n:
        case ("+" | "|" | "^" | ">>" | "max", 0) | ("*", 1):
            return x
        case "-", _:
            return x + -n
        case "&" | "min", _ if n & ones == ones or (op == "min" and n >= x.most):
            return x
        case "&", _ if n < _factor_of_two(x):
            return constant(0, x.bits)
        case "<" | "<=" | "==" | "!=", _ if n >= x.most + (op != "<="):
            return constant(op != "==")
        case "!=", 0 if x.most == 1:
            return x
        case "==", 0 if x.op in COMPARISONS:
            opposite = {"<": ">=", "<=": ">", "==": "!=", "!=": "=="}[x.op]
            return apply(opposite, *x.args, signed=x.signed)
    if len(x.args) == 2 and x.args[1].op == "constant" and not x.signed:
        return _with_two_constants(op, x, n)
    return None


def _with_two_constants(op: str, x: Term, n: int) -> Term | None:
    """For `(inner x.op m) op n`."""
    inner, m = x.args[0], int(x.args[1].value)
    match x.op, op:
        case ("+", "+") | ("*", "*") | ("&", "&") | ("|", "|") | ("^", "^"):
            return apply(op, inner, FOLDS[op](m, n))
        case ">>", ">>":
            return inner >> (m + n)
        case "*", ">>" if inner.most * m == x.most and m % (1 << n) == 0:  # it has not wrapped
            return inner * (m >> n)
        case "&", ">>":
            return (inner >> n) & (m >> n)
        case ">>", "*" if n == 1 << m:
            return inner & -n
        case "&", "*" if inner.op == ">>" and (inner * n).op == "&":
            return (inner * n) & (m * n) if n.bit_count() == 1 else None
    return None


def _factor_of_two(x: Term) -> int:
    """A power of two that it is surely a multiple of."""
    work.spend(1)
    if x.op == "constant":
        return int(x.value & -x.value)
    if x.op == "*" and x.args[1].op == "constant":
        return _factor_of_two(x.args[0]) * _factor_of_two(x.args[1])
    return min(map(_factor_of_two, x.args)) if x.op == "+" else 1
