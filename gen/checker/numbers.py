"""Number formats: from bits to values and back."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gen.data import Map
from gen.errors import SpecError, unknown

Numbers = NDArray[Any]


@dataclass(frozen=True)
class Format:
    """An integer; or a float that is the bits of `dtype` from `shift` up."""

    name: str
    bits: int
    signed: bool = True
    dtype: str = ""
    shift: int = 0
    ignored: int = 0  # low bits that are stored, but read as zero
    parts: tuple[str, ...] = ("",)  # a complex number fills two slots

    @property
    def mask(self) -> np.uint64:
        return np.uint64((1 << self.bits) - 1)

    @cached_property
    def _float(self) -> Any:
        if hasattr(np, self.dtype):
            return np.dtype(self.dtype)
        import ml_dtypes  # slow to import, and only the small floats need it

        return np.dtype(getattr(ml_dtypes, self.dtype))

    @cached_property
    def precision(self) -> int:
        """Every integer up to 2 ** precision is exact; for a format of exponents, every power."""
        if self.bits <= 8:
            return 3
        return int(np.finfo(self._float).nmant) + 1 - self.shift - self.ignored

    def decode(self, bits: Numbers) -> Numbers:
        if not self.dtype:
            spare = 64 - self.bits if self.signed else 0
            return bits.view(np.int64) << spare >> spare
        wide = bits >> np.uint64(self.ignored) << np.uint64(self.ignored + self.shift)
        values: Numbers = wide.astype(f"u{self._float.itemsize}").view(self._float)
        return values.astype(np.float64)

    def encode(self, values: Any) -> Numbers:
        if not self.dtype:
            return np.asarray(values).astype(np.int64).view(np.uint64) & self.mask
        bits = np.asarray(values).astype(self._float).view(f"u{self._float.itemsize}")
        bits = bits.astype(np.uint64)
        if self.shift:  # round to nearest, ties to even
            shift = np.uint64(self.shift)
            half = np.uint64((1 << self.shift - 1) - 1)
            bits = (bits + half + (bits >> shift & np.uint64(1))) >> shift
        return np.asarray(bits & self.mask)

    def integers(self, width: int, shape: tuple[int, ...], random: np.random.Generator) -> Numbers:
        """Random nonzero integers that this float holds exactly, up to 2 ** width."""
        width = min(width, self.precision)
        if self.bits > 8:
            sizes: Numbers = random.integers(1, 1 << width, shape, endpoint=True)
            return np.where(random.random(shape) < 0.5, sizes, -sizes)
        every = self.decode(np.arange(1 << self.bits, dtype=np.uint64))
        usable = (every == np.round(every)) & (every != 0) & (abs(every) <= 1 << width)
        return np.asarray(random.choice(every[usable], shape))


class Formats:
    """iN and uN, and the `types` of a target's ISA files."""

    def __init__(self, table: Map) -> None:
        self.table = table
        self._known: dict[str, Format] = {}

    def __getitem__(self, name: str) -> Format:
        if name not in self._known:
            self._known[name] = self._read(name)
        return self._known[name]

    def _read(self, name: str) -> Format:
        if name in self.table:
            row = self.table[name]
            parts = ("re", "im") if row.get("complex") else ("",)
            bits, dtype = row.need("bits", f"type '{name}'"), row.get("dtype", "")
            shift, ignored = row.get("shift", 0), row.get("ignored", 0)
            return Format(name, bits, row.get("signed", True), dtype, shift, ignored, parts)
        if (integer := re.fullmatch(r"([iu])([1-9]\d?)", name)) and int(integer[2]) <= 64:
            return Format(name, int(integer[2]), integer[1] == "i")
        raise SpecError(
            unknown("type", name, [*self.table, "i8", "u8", "i16", "u16", "i32", "u32"])
        )
