"""One field of a layout: its bits, and the way from a natural value to them and back."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Any

from gen import limits
from gen.data import Map
from gen.errors import SpecError, unknown
from gen.expr import Expr, expr_at, new_scope
from gen.values import as_integer, describe, show

LISTED = 16  # a field with no more legal values than this has them listed in messages


class Field:
    def __init__(self, name: str, section: Map) -> None:
        data: Map = section[name]
        self.name, self.data, self.loc = name, data, section.key_locs[name]
        self.low, self.width = _read_bits(data, name)
        self.doc: str = data.get("doc", "").strip()
        self.unit: str = data.get("unit", "")
        self.reserved: bool = data.get("reserved", False)
        self.min_words: int = data.get("min_words", 0)

        def optional(key: str) -> Expr | None:
            return expr_at(data, key) if key in data else None

        self.value = expr_at(data, "value", 0) if self.reserved else optional("value")
        self.when, self.only_if = optional("when"), optional("only_if")
        self.encoder, self.decoder = optional("encode"), optional("decode")
        self.item_bits, self.length = optional("item_bits"), optional("length")
        choices = data.get("choices")
        self.codes: dict[Any, int] | None = choices if isinstance(choices, dict) else None
        self.choices: list[Any] | None = None if choices is None else list(choices)
        self._check_encoding()
        self.default = data.get("default")
        if self.default is not None:
            self._located(self.default, "default")
        elif not self.item_bits and self._encode(0) is not None:
            self.default = 0

    @property
    def high(self) -> int:
        return self.low + self.width - 1

    @property
    def bits(self) -> str:
        return f"{self.high}:{self.low}" if self.width > 1 else str(self.low)

    @property
    def always_derived(self) -> bool:
        return self.value is not None and not re.search(r"\bnone\b", self.value.source)

    @cached_property
    def depends_on(self) -> set[str]:
        """The fields that a derived value follows from."""
        return mentions(self.value) if self.value else set()

    def encode(self, value: Any) -> int:
        raw = self._encode(value)
        if raw is None:
            if isinstance(value, str) and self.choices and isinstance(self.choices[0], str):
                raise SpecError(unknown(self.name, value, self.choices))
            raise SpecError(f"{self.name} must be {self.legal}, not {describe(value)}")
        return raw

    def _encode(self, value: Any) -> int | None:
        if isinstance(value, bool) and self.width > 1:
            return None
        if self.choices is not None and value not in self.choices:
            return None
        if self.codes is not None:
            return self.codes[value]
        if not isinstance(value, int):
            return None
        if not self.data.get("min", value) <= value <= self.data.get("max", value):
            return None
        try:
            raw = self._apply(self.encoder, +value)
            fits = 0 <= raw < 1 << self.width and self._apply(self.decoder, raw) == value
        except SpecError:  # outside what the encoding is defined for, as log2(48) is
            return None
        return raw if fits else None

    def decode(self, raw: int) -> tuple[Any, bool]:
        """The natural value, and whether it is legal."""
        if self.codes is not None:
            names = [name for name, code in self.codes.items() if code == raw]
            return (names[0], True) if names else (raw, False)
        value = self._apply(self.decoder, raw)
        legal = self._encode(value) == raw
        return bool(value) if isinstance(self.default, bool) and legal else value, legal

    def _apply(self, coder: Expr | None, x: int) -> int:
        return (
            coder.integer(new_scope({"x": x}), "its value", -1 << limits.INTEGER_BITS)
            if coder
            else x
        )

    @cached_property
    def samples(self) -> list[int]:
        """Every raw value of a narrow field; of a wide one, the ends and each bit."""
        top = (1 << self.width) - 1
        edges = {(1 << bit) + step for bit in range(self.width) for step in (-1, 0, 1)}
        return sorted(raw for raw in {*range(256), *edges, top - 1, top} if 0 <= raw <= top)

    @cached_property
    def legal(self) -> str:
        unit = f" {self.unit}" if self.unit else ""
        if self.item_bits:
            return f"a list of {self.item_bits.source}-bit numbers, {self.width} bits in all"
        if isinstance(self.default, bool):
            return "true or false"
        values = self.choices or [v for v, legal in map(self.decode, self.samples) if legal]
        if self.choices or (1 << self.width <= LISTED and self.decoder) or len(values) <= 2:
            return (
                f"{', '.join(map(show, values[:-1]))} or {show(values[-1])}".removeprefix(" or ")
                + unit
            )
        step = abs(values[1] - values[0])
        span = f"{self.data.get('min', min(values))} to {_round(self.data.get('max', max(values)))}"
        return f"{span}{unit}" + (f", in steps of {step}" if step > 1 else "")

    def _located(self, value: Any, key: str) -> None:
        try:
            if not self.item_bits:
                self.encode(value)
        except SpecError as error:
            raise error.within(self.data.locs[key]) from None

    def _check_encoding(self) -> None:
        data = self.data
        if bool(self.encoder) != bool(self.decoder):
            raise SpecError(f"{self.name} needs both 'encode' and 'decode'", self.loc)
        if self.codes is not None:
            if self.encoder:
                raise SpecError("'choices' with codes is the encoding already", data.locs["encode"])
            for name, code in self.codes.items():
                if code >> self.width or self.decode(code)[0] != name:
                    fault = f"does not fit {self.width} bits" if code >> self.width else "is taken"
                    raise SpecError(f"the code {code} {fault}", data["choices"].locs[name])
            return
        stated = self.choices or [data[key] for key in ("min", "max") if key in data]
        for value in stated:
            try:
                raw = self._apply(
                    self.encoder, as_integer(value, "a choice without a code", -1 << 64)
                )
            except SpecError as error:
                raise error.within(self.loc) from None
            self._check_round_trip(value, raw)
        if self.decoder and not self.choices:
            for raw in self.samples:
                value = self._apply(self.decoder, raw)
                if data.get("min", value) <= value <= data.get("max", value):
                    self._check_round_trip(value, self._apply(self.encoder, value), raw)

    def _check_round_trip(self, value: int, raw: int, decoded_from: int | None = None) -> None:
        loc = self.encoder.loc if self.encoder else self.loc
        if decoded_from not in (None, raw):
            fault = f"{decoded_from} decodes to {value}, which encodes as {raw}"
        elif not 0 <= raw < 1 << self.width:
            raise SpecError(
                f"{self.name}: {value} is stored as {raw}, which {self.width} bits cannot hold", loc
            )
        elif (back := self._apply(self.decoder, raw)) != value:
            fault = f"{value} encodes as {raw}, which decodes to {back}"
        else:
            return
        raise SpecError(f"{self.name}: 'decode' does not undo 'encode': {fault}", loc)


def mentions(expr: Expr) -> set[str]:
    """The fields that an expression reads, or asks `given` about."""
    return expr.names | set(re.findall(r"given\(\s*['\"](\w+)", expr.source))


def _round(top: int) -> str:
    return f"2^{top.bit_length()} - 1" if top > 0xFFFF and not top & top + 1 else str(top)


def _read_bits(data: Map, name: str) -> tuple[int, int]:
    text = str(data.need("bits", f"field '{name}'"))
    span = re.fullmatch(r"(\d{1,6})(?:\s*:\s*(\d{1,6}))?", text)
    if not span:
        raise SpecError("'bits' is one bit, or high:low as in 31:16", data.locs["bits"])
    high, low = int(span[1]), int(span[2] or span[1])
    if high < low:
        raise SpecError(f"'bits' has the high bit first: {low}:{high}", data.locs["bits"])
    if high >= limits.LAYOUT_BITS or high - low >= limits.INTEGER_BITS:
        bounds = f"{limits.LAYOUT_BITS:,} bits, and a field to {limits.INTEGER_BITS:,}"
        raise SpecError(f"a layout is limited to {bounds}", data.locs["bits"])
    return low, high - low + 1
