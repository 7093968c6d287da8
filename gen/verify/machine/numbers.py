"""Number formats: from bits to values and back."""

import re
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gen.model import Format

Numbers = NDArray[Any]


def mask(form: Format) -> np.uint64:
    return np.uint64((1 << form.bits) - 1)


@cache
def _dtype(name: str) -> Any:
    if hasattr(np, name):
        return np.dtype(name)
    import ml_dtypes  # slow to import, and only the small floats need it

    return np.dtype(getattr(ml_dtypes, name))


def precision(form: Format) -> int:
    """Every integer up to 2 ** precision is exact; for a format of exponents, every power."""
    return 3 if form.bits <= 8 else mantissa(form)


def mantissa(form: Format) -> int:
    """A float's significant bits, the hidden one included."""
    stored = re.search(r"e\d+m(\d+)", form.dtype)  # numpy does not know the small ones
    bits = int(stored[1]) if stored else int(np.finfo(form.dtype).nmant)
    return bits + 1 - form.shift - form.ignored


def decode(form: Format, bits: Numbers) -> Numbers:
    if not form.dtype:
        spare = 64 - form.bits if form.signed else 0
        return bits.view(np.int64) << spare >> spare
    dtype = _dtype(form.dtype)
    wide = bits >> np.uint64(form.ignored) << np.uint64(form.ignored + form.shift)
    values: Numbers = wide.astype(f"u{dtype.itemsize}").view(dtype)
    return values.astype(np.float64)


def encode(form: Format, values: Any) -> Numbers:
    if not form.dtype:
        return np.asarray(values).astype(np.int64).view(np.uint64) & mask(form)
    dtype = _dtype(form.dtype)
    bits = np.asarray(values).astype(dtype).view(f"u{dtype.itemsize}").astype(np.uint64)
    if form.shift:  # round to nearest, ties to even
        shift = np.uint64(form.shift)
        half = np.uint64((1 << form.shift - 1) - 1)
        bits = (bits + half + (bits >> shift & np.uint64(1))) >> shift
    return np.asarray(bits & mask(form))


def integers(
    form: Format, width: int, shape: tuple[int, ...], random: np.random.Generator
) -> Numbers:
    """Random nonzero integers that this float holds exactly, up to 2 ** width."""
    width = min(width, precision(form))
    if form.bits > 8:
        sizes: Numbers = random.integers(1, 1 << width, shape, endpoint=True)
        return np.where(random.random(shape) < 0.5, sizes, -sizes)
    every = decode(form, np.arange(1 << form.bits, dtype=np.uint64))
    usable = (every == np.round(every)) & (every != 0) & (abs(every) <= 1 << width)
    return np.asarray(random.choice(every[usable], shape))


def spelled(value: Any, sign: str = "") -> str:
    """For a message."""
    if value.imag:
        return f"{spelled(value.real)}{spelled(value.imag, '+')}i"
    value = value.real
    text = f"{int(value):{sign}}" if float(value).is_integer() else f"{value:{sign}}"
    return "0" if value == 0 else text.replace("-", "−")
