"""Division as Python has it, rounded down. By a constant it is a product, exact for every input."""

from itertools import count

from gen.expand.arithmetic.terms import WORD_MASK, Term, apply, resized, truth
from gen.model import WORD


def divide(op: str, x: Term, y: Term, signed: bool) -> Term:
    """The term for `//`, `%` or `ceil_div`."""
    signed = signed and bool(max(x.most, y.most) >> x.bits - 1)
    if x.bits > WORD and max(x.most, y.most) <= WORD_MASK:
        return resized(divide(op, resized(x, WORD), resized(y, WORD), False), x.bits)
    if y.op == "constant":
        return _by_constant(op, x, y.signed_value if signed else y.value, signed)
    if op == "ceil_div":
        return divide("//", x, y, signed) + _one_if(divide("%", x, y, signed))
    if not signed:
        return apply(op, x, y)
    if op == "%":
        return x - divide("//", x, y, signed) * y
    sizes, is_negative = (absolute(x), absolute(y)), apply("<", x ^ y, 0, signed=True)
    return apply("if", is_negative, divide("ceil_div", *sizes, False) * -1, apply("//", *sizes))


def absolute(x: Term) -> Term:
    """Of a signed value."""
    return apply("max", x, apply("-", 0, x), signed=True)


def _one_if(x: Term) -> Term:
    return resized(truth(x), x.bits)


def _by_constant(op: str, x: Term, n: int, signed: bool) -> Term:
    if op == "ceil_div":
        if n > 0 and x.most + n - 1 < 1 << x.bits - signed:
            return _quotient(x + (n - 1), n)
        if not signed:  # one less, divided, and one more; but for 0
            one = apply("min", x, 1)
            return _quotient(x - one, n) + one
        return _by_constant("//", x, n, signed) + _one_if(_by_constant("%", x, n, signed))
    if op == "%":
        if n > 0 and n.bit_count() == 1:
            return x & n - 1
        rest = x - _by_constant("//", x, n, signed) * n
        return rest.at_most(n - 1) if n > 0 else rest
    if n < 0:
        return _by_constant("ceil_div", x, -n, signed) * -1
    if n.bit_count() == 1:
        return apply(">>", x, n.bit_length() - 1, signed=signed)
    if signed:  # for a negative x, x // n is ~(~x // n)
        sign = apply(">>", x, x.bits - 1, signed=True)
        return _quotient((x ^ sign).at_most((1 << x.bits - 1) - 1), n) ^ sign
    return _quotient(x, n)


def _quotient(x: Term, n: int) -> Term:
    """After Granlund and Montgomery: x times 2**shift / n, rounded up, and shifted back."""
    if x.most < 2 * n and n.bit_count() > 1:
        return resized(apply(">=", x, n), x.bits)
    shift = next(s for s in count() if -(1 << s) % n * x.most < 1 << s)
    if x.most * (factor := -(-(1 << shift) // n)) < 1 << x.bits:
        return (x * factor >> shift).at_most(x.most // n)
    factor, shift = -(-(1 << max(shift, x.bits)) // n), max(shift - x.bits, 0)
    if factor < 1 << x.bits:
        return (apply("mul_hi", x, factor) >> shift).at_most(x.most // n)
    if n % 2 == 0:
        return _quotient(x >> (n & -n).bit_length() - 1, n // (n & -n))
    part = apply("mul_hi", x, factor)  # the factor has one bit too many, which is added here
    return ((x - part >> 1) + part >> shift - 1).at_most(x.most // n)
