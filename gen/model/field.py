"""One field of a layout: its bits, and the way from a natural value to them and back."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from gen import limits
from gen.errors import Loc, SpecError, unknown
from gen.lang import Expr, as_integer, describe, new_scope, show
from gen.model.params import type_of, within
from gen.model.record import ZERO, key, read
from gen.source import Map, plain

LISTED = 16  # a field with no more legal values than this has them listed in messages


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    loc: Loc
    bits_loc: Loc
    low: int
    width: int
    codes: dict[Any, int] | None
    choices: list[Any] | None
    doc: str = ""
    unit: str = ""
    reserved: bool = False
    min_words: int = 0
    value: Expr | None = None
    when: Expr | None = None
    only_if: Expr | None = None
    item_bits: Expr | None = None
    length: Expr | None = None
    encoder: Expr | None = key("encode", None)
    decoder: Expr | None = key("decode", None)
    min: int | None = None
    max: int | None = None
    default: Any = None

    @property
    def type(self) -> str:
        """As a parameter."""
        usual = self.choices[0] if self.choices else self.default or 0
        return "list" if self.item_bits else "flag" if self.default is False else type_of(usual)

    @property
    def high(self) -> int:
        return self.low + self.width - 1

    @property
    def bits(self) -> str:
        return f"{self.high}:{self.low}" if self.width > 1 else str(self.low)

    @property
    def always_derived(self) -> bool:
        return self.value is not None and not self.value.may_be_none

    @cached_property
    def depends_on(self) -> set[str]:
        """The fields that a derived value follows from."""
        return self.value.mentions if self.value else set()

    def encode(self, value: Any) -> int:
        raw = self.raw(value)
        if raw is None:
            if isinstance(value, str) and self.choices and isinstance(self.choices[0], str):
                raise SpecError(unknown(self.name, value, self.choices))
            raise SpecError(f"{self.name} must be {self.legal}, not {describe(value)}")
        return raw

    def raw(self, value: Any) -> int | None:
        """The bits for a natural value, or None if it is illegal."""
        if isinstance(value, bool) and self.width > 1:
            return None
        if self.choices is not None and value not in self.choices:
            return None
        if self.codes is not None:
            return self.codes[value]
        if not isinstance(value, int) or not within(value, self.min, self.max):
            return None
        try:
            raw = _apply(self.encoder, +value)
            fits = 0 <= raw < 1 << self.width and _apply(self.decoder, raw) == value
        except SpecError:  # outside what the encoding is defined for, as log2(48) is
            return None
        return raw if fits else None

    def decode(self, raw: int) -> tuple[Any, bool]:
        """The natural value, and whether it is legal."""
        if self.codes is not None:
            names = [name for name, code in self.codes.items() if code == raw]
            return (names[0], True) if names else (raw, False)
        value = _apply(self.decoder, raw)
        legal = self.raw(value) == raw
        return bool(value) if isinstance(self.default, bool) and legal else value, legal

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
            *others, last = map(show, values)
            return f"{', '.join(others)} or {last}{unit}".removeprefix(" or ")
        step = abs(values[1] - values[0])
        least = min(values) if self.min is None else self.min
        most = max(values) if self.max is None else self.max
        return f"{least} to {_round(most)}{unit}" + (f", in steps of {step}" if step > 1 else "")


def read_field(name: str, data: Map, loc: Loc) -> Field:
    low, width = _read_bits(data, name)
    choices = plain(data.get("choices"))
    codes, choices = choices if isinstance(choices, dict) else None, choices and list(choices)
    known = {"loc": loc, "bits_loc": data.locs["bits"], "low": low, "width": width}
    field = read(Field, data, name, name=name, codes=codes, choices=choices, **known)
    if field.reserved and not field.value:
        field = replace(field, value=ZERO)
    _check_encoding(field, data)
    if field.item_bits:
        return field
    if field.default is None:
        return field if field.raw(0) is None else replace(field, default=0)
    try:
        field.encode(field.default)
    except SpecError as error:
        raise error.within(data.locs["default"]) from None
    return field


def _check_encoding(field: Field, data: Map) -> None:
    if bool(field.encoder) != bool(field.decoder):
        raise SpecError(f"{field.name} needs both 'encode' and 'decode'", field.loc)
    if field.codes is not None:
        if field.encoder:
            raise SpecError("'choices' with codes is the encoding already", field.encoder.loc)
        for name, code in field.codes.items():
            if code >> field.width or field.decode(code)[0] != name:
                fault = f"does not fit {field.width} bits" if code >> field.width else "is taken"
                raise SpecError(f"the code {code} {fault}", data["choices"].locs[name])
        return
    for value in field.choices or [end for end in (field.min, field.max) if end is not None]:
        try:
            raw = _apply(field.encoder, as_integer(value, "a choice without a code", -1 << 64))
        except SpecError as error:
            raise error.within(field.loc) from None
        _check_round_trip(field, value, raw)
    if field.decoder and not field.choices:
        for raw in field.samples:
            if within(value := _apply(field.decoder, raw), field.min, field.max):
                _check_round_trip(field, value, _apply(field.encoder, value), raw)


def _check_round_trip(field: Field, value: int, raw: int, decoded_from: int | None = None) -> None:
    loc = field.encoder.loc if field.encoder else field.loc
    if decoded_from not in (None, raw):
        fault = f"{decoded_from} decodes to {value}, which encodes as {raw}"
    elif not 0 <= raw < 1 << field.width:
        message = f"{value} is stored as {raw}, which {field.width} bits cannot hold"
        raise SpecError(f"{field.name}: {message}", loc)
    elif (back := _apply(field.decoder, raw)) != value:
        fault = f"{value} encodes as {raw}, which decodes to {back}"
    else:
        return
    raise SpecError(f"{field.name}: 'decode' does not undo 'encode': {fault}", loc)


def _apply(coder: Expr | None, x: int) -> int:
    least = -1 << limits.INTEGER_BITS
    return coder.integer(new_scope({"x": x}), "its value", least) if coder else x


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
