"""Number formats: from bits to values and back."""

import re
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gen.model import Format

Numbers = NDArray[Any]


def mask(form: Format) -> np.uint64:
    """A one for each bit of a format."""
    return np.uint64((1 << form.bits) - 1)


def distinct(values: Numbers) -> Numbers:
    """In order. On millions of integers, np.unique takes many times as long."""
    values = np.sort(values, axis=None)
    return np.asarray(values[np.diff(values, prepend=values[:1] - 1) != 0])


@cache
def dtype_of(name: str) -> Any:
    """A type of numpy's, or of ml_dtypes'."""
    if hasattr(np, name):
        return np.dtype(name)
    import ml_dtypes  # slow to import, and only the small floats need it

    return np.dtype(getattr(ml_dtypes, name))


def mantissa(form: Format) -> int:
    """A float's significant bits, the hidden one included."""
    stored = re.search(r"e\d+m(\d+)", form.dtype)  # numpy does not know the small ones
    bits = int(stored[1]) if stored else int(np.finfo(form.dtype).nmant)
    return bits + 1 - form.shift - form.ignored


def decode(form: Format, bits: Numbers) -> Numbers:
    """The values that some bits stand for: doubles, or 64-bit integers."""
    if not form.dtype:
        spare = 64 - form.bits
        return bits.view(np.int64) << spare >> spare if form.signed else bits.astype(np.int64)
    dtype = dtype_of(form.dtype)
    if form.ignored or form.shift:
        bits = bits >> np.uint64(form.ignored) << np.uint64(form.ignored + form.shift)
    values: Numbers = bits.astype(f"u{dtype.itemsize}").view(dtype)
    return values.astype(np.float64)


def encode(form: Format, values: Any) -> Numbers:
    """The bits of some values. A float rounds to nearest even, and an integer wraps."""
    if not form.dtype:
        return np.asarray(values).astype(np.int64).view(np.uint64) & mask(form)
    dtype = dtype_of(form.dtype)
    bits = np.asarray(values).astype(dtype).view(f"u{dtype.itemsize}").astype(np.uint64)
    if form.shift:  # round to nearest, ties to even
        shift = np.uint64(form.shift)
        half = np.uint64((1 << form.shift - 1) - 1)
        rounded = (bits + half + (bits >> shift & np.uint64(1))) >> shift
        bits = np.where(values != values, bits >> shift, rounded)  # a NaN's digits could carry
    return np.asarray(bits & mask(form))


def stored(form: Format, values: Any) -> Numbers:
    """What is read back after some values have been written as this format."""
    real, imaginary = (decode(form, encode(form, part(values))) for part in (np.real, np.imag))
    return real + 1j * imaginary if form.complex else real


def spelled(value: Any, sign: str = "") -> str:
    """A number as a message gives it. With `sign` as "+", a positive one has that."""
    if value.imag:
        return f"{spelled(value.real)}{spelled(value.imag, '+')}i"
    value = value.real
    text = f"{int(value):{sign}}" if float(value).is_integer() else f"{value:{sign}}"
    return "0" if value == 0 else text.replace("-", "−")


def array_dtype(form: Format) -> Any:
    """What a caller's array of that format has: its own in numpy or ml_dtypes, or else bytes."""
    if form.complex or form.bits not in (8, 16, 32, 64):
        return np.dtype(f"c{form.width // 8}" if form.complex and form.dtype else np.uint8)
    if not form.dtype:
        return np.dtype(f"{'i' if form.signed else 'u'}{form.bits // 8}")
    if form.shift:  # only the high half of a float32 has a type of its own
        return dtype_of("bfloat16" if form.bits == 16 else f"uint{form.bits}")
    return dtype_of(form.dtype)
