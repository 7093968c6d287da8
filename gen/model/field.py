"""One field of a layout: its bits, and the way from a natural value to them and back."""

import re
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from gen import limits
from gen.errors import Loc, SpecError, located, unknown
from gen.lang import Expr, Scope, as_integer, describe, expression, show
from gen.model.params import type_of, within
from gen.model.reading import ZERO, key, read
from gen.model.spans import Span, read_spans
from gen.record import Record
from gen.source.data import FLOAT, INTEGER, Map, integer, plain

LISTED = 16  # a field with no more legal values than this has them listed in messages
EXACT_IN_A_DOUBLE = 53
EXPRESSIONS = ("value", "encode", "decode", "when", "only_if", "item_bits", "length")
# Keys that say how the bits are read, and those that would say it again.
EXCLUDES: dict[str, tuple[str, ...]] = {"signed": (), "fraction_bits": ("encode",)}
EXCLUDES["item_bits"] = ("signed", "fraction_bits", "min", "max", "encode")
# Each kind of `access`, in the properties of SystemRDL.
ACCESS = {
    "rw": {"sw": "rw"},
    "ro": {"sw": "r"},
    "wo": {"sw": "w"},
    "once": {"sw": "rw1"},
    "rc": {"sw": "r", "onread": "rclr"},
    "rs": {"sw": "r", "onread": "rset"},
    "w1c": {"sw": "rw", "onwrite": "woclr"},
    "w1s": {"sw": "rw", "onwrite": "woset"},
    "w1t": {"sw": "rw", "onwrite": "wot"},
    "w0c": {"sw": "rw", "onwrite": "wzc"},
}


class Field(Record):
    """An entry of a layout's `fields`. A person gives a *natural* value; *raw* is its bits."""

    name: str
    loc: Loc
    bits_loc: Loc
    spans: tuple[Span, ...]
    constants: Scope  # the layout's parameters and tables
    codes: dict[Any, int] | None = None
    choices: list[Any] | None = None
    item_codes: dict[Any, int] | None = None  # the `choices` of a list, for each of its items
    access: str = ""
    doc: str = ""
    unit: str = ""
    reserved: bool = False
    signed: bool = False
    fraction_bits: int = 0
    min_words: int = 0
    value: Expr | None = None
    when: Expr | None = None
    only_if: Expr | None = None
    item_bits: Expr | None = None
    length: Expr | None = None
    encoder: Expr | None = key("encode", None)
    decoder: Expr | None = key("decode", None)
    min: Any = None
    max: Any = None
    default: Any = None

    @property
    def type(self) -> str:
        """As a parameter."""
        if self.item_bits or self.fraction_bits:
            return "list" if self.item_bits else "text"
        usual = self.choices[0] if self.choices else self.default or 0
        return "flag" if self.default is False else type_of(usual)

    @cached_property
    def low(self) -> int:
        return min(span.low for span in self.spans)

    @cached_property
    def high(self) -> int:
        return max(span.high for span in self.spans)

    @cached_property
    def width(self) -> int:
        return sum(span.width for span in self.spans)

    @property
    def bits(self) -> str:
        return ", ".join(span.text for span in reversed(self.spans))

    @property
    def stored(self) -> range:
        """The numbers that its bits can stand for."""
        half = 1 << self.width - 1
        return range(-half, half) if self.signed else range(2 * half)

    @property
    def conditions(self) -> list[Expr]:
        return [condition for condition in (self.when, self.only_if) if condition]

    @property
    def always_derived(self) -> bool:
        return self.value is not None and not self.value.may_be_none

    @cached_property
    def depends_on(self) -> set[str]:
        """The fields that a derived value follows from."""
        return self.value.mentions - self.constants.keys() if self.value else set()

    def extract(self, descriptor: int) -> int:
        return sum((descriptor >> span.low & span.mask) << span.start for span in self.spans)

    def place(self, raw: int) -> int:
        return sum((raw >> span.start & span.mask) << span.low for span in self.spans)

    def natural(self, value: Any) -> Any:
        """A value as expressions see it: for a fixed-point field, an exact fraction."""
        value = value if self.choices is None else unquoted(value)
        if self.fraction_bits and isinstance(value, str) and INTEGER.fullmatch(value):
            return Fraction(integer(value))
        is_number = type_of(value) == "integer" or FLOAT.fullmatch(str(value)[:200])
        return Fraction(value) if self.fraction_bits and is_number else value

    def encode(self, value: Any) -> int:
        raw = self.raw(self.natural(value))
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
        if not isinstance(value, int | Fraction) or not within(value, self.min, self.max):
            return None
        try:
            stored = self.to_stored(+value)
            fits = stored in self.stored and self.from_stored(stored) == value
        except SpecError:  # outside what the encoding is defined for, as log2(48) is
            return None
        return stored % (1 << self.width) if fits else None

    def decode(self, raw: int) -> tuple[Any, bool]:
        """The natural value, and whether it is legal."""
        if self.codes is not None:
            return (self._names[raw], True) if raw in self._names else (raw, False)
        value = self.from_stored(raw if raw in self.stored else raw - (1 << self.width))
        legal = self.raw(value) == raw
        return bool(value) if isinstance(self.default, bool) and legal else value, legal

    def to_stored(self, value: Any) -> int:
        return self._apply(self.encoder, int(value * (1 << self.fraction_bits)))

    def from_stored(self, stored: int) -> Any:
        value = self._apply(self.decoder, stored)
        return Fraction(value, 1 << self.fraction_bits) if self.fraction_bits else value

    def _apply(self, coder: Expr | None, x: int) -> int:
        least = -1 << limits.INTEGER_BITS
        return coder.integer(self.constants | {"x": x}, "its value", least) if coder else x

    @cached_property
    def _names(self) -> dict[int, Any]:
        return {code: name for name, code in reversed((self.codes or {}).items())}

    @cached_property
    def samples(self) -> list[int]:
        """Every raw value of a narrow field; of a wide one, the ends and each bit."""
        top = (1 << self.width) - 1
        edges = {(1 << bit) + step for bit in range(self.width) for step in (-1, 0, 1)}
        return sorted(raw for raw in {*range(256), *edges, top - 1, top} if 0 <= raw <= top)

    @cached_property
    def examples(self) -> list[Any]:
        """Legal values: its choices, or else a rising list that has both ends."""
        if self.choices:
            return self.choices
        raws = self.samples if self.decoder or self.width <= 2 else [0, 1, 2, self.samples[-1]]
        values = {value for value, legal in map(self.decode, raws) if legal}
        if not self.decoder:
            step, least = self.from_stored(1), self.from_stored(self.stored[0])
            least = least if self.min is None else self.min
            values |= {least, least + step, least + 2 * step, self.from_stored(self.stored[-1])}
        return sorted(v for v in {*values, self.min, self.max} if self.raw(v) is not None)

    @property
    def may_be_negative(self) -> bool:
        return any(not isinstance(value, str) and value < 0 for value in self.examples)

    @cached_property
    def legal(self) -> str:
        unit = f" {self.unit}" if self.unit else ""
        if self.item_codes:
            items = (show(n) + f" ({code})" * (n != code) for n, code in self.item_codes.items())
            return f"a list whose items are among {', '.join(items)}"
        if self.item_bits:
            return f"a list of {self.item_bits.source}-bit numbers, {self.width} bits in all"
        if isinstance(self.default, bool):
            return "true or false"
        values = self.examples
        if self.choices or (1 << self.width <= LISTED and self.decoder) or len(values) <= 2:
            *others, last = map(show, values or ["nothing"])
            return f"{', '.join(others)} or {last}{unit}".removeprefix(" or ")
        step = values[1] - values[0]
        steps = f", in steps of {show(step)}" if step != 1 else ""
        return f"{show(values[0])} to {_round(values[-1])}{unit}{steps}"


def read_field(name: str, data: Map, loc: Loc, constants: Scope) -> Field:
    """The model of a field, whose encoding and default are tested as it is read."""
    choices = plain(data.get("choices"))
    if isinstance(choices, str):
        choices = expression(choices, data.locs["choices"]).converted(constants, _as_choices)
    codes = (
        {unquoted(k): code for k, code in choices.items()} if isinstance(choices, dict) else None
    )
    if len(codes or ()) < len(choices if codes else ()):
        raise SpecError("a choice is given twice, with and without quotes", data.locs["choices"])
    choices, item_codes = choices and list(map(unquoted, choices)), None
    if choices and "item_bits" in data:
        item_codes = codes or {n: as_integer(n, "a choice without a code") for n in choices}
        codes = choices = None
        if len(set(item_codes.values())) < len(item_codes):
            raise SpecError("two choices have one code", data.locs["choices"])
    known = {"loc": loc, "spans": read_spans(data, name), "bits_loc": data.locs["bits"]}
    known |= {"name": name, "codes": codes, "choices": choices, "constants": constants}
    field = _with_natural_values(read(Field, data, name, item_codes=item_codes, **known), data)
    if field.reserved and not field.value:
        field = replace(field, value=ZERO)
    elif field.value and field.value.source != "0":  # its bits matter, as any fixed field's do
        field = replace(field, reserved=False)
    _check_shape(field, data)
    _check_encoding(field, data)
    if field.item_bits:
        return field
    if field.default is None:
        zero = field.natural(0)
        return field if field.raw(zero) is None else replace(field, default=zero)
    with located(data.locs["default"]):
        field.encode(field.default)
    return field


def unquoted(choice: Any) -> Any:
    """A choice such as "0" is that number, as `-D` gives it."""
    is_number = isinstance(choice, str) and re.fullmatch(r"0|-?[1-9]\d{0,99}", choice)
    return int(choice) if is_number else choice


def _as_choices(value: Any) -> Any:
    codes = value.values() if isinstance(value, dict) else ()
    if not isinstance(value, dict | list | range) or not value or len(value) > limits.ITEMS:
        raise SpecError(f"'choices' must give a list or a mapping, not {describe(value)}")
    for code in codes:
        as_integer(code, "a code")
    return value


def _with_natural_values(field: Field, data: Map) -> Field:
    values = {key: field.natural(getattr(field, key)) for key in ("min", "max", "default")}
    for end in ("min", "max"):
        if isinstance(values[end], str):
            message = f"'{end}' must be an integer; or, beside 'fraction_bits', a number"
            raise SpecError(message, data.locs[end])
    choices = field.choices and list(map(field.natural, field.choices))
    return replace(field, choices=choices, **values)


def _check_shape(field: Field, data: Map) -> None:
    for shape, others in EXCLUDES.items():
        for other in filter(data.__contains__, others) if data.get(shape) else ():
            raise SpecError(
                f"'{other}' does not go with '{shape}'; delete it", data.key_locs[other]
            )
        if data.get(shape) and field.codes:
            raise SpecError("'choices' with codes is the encoding already", data.key_locs[shape])
    if field.fraction_bits and field.width > EXACT_IN_A_DOUBLE:
        message = f"a fixed-point field is limited to {EXACT_IN_A_DOUBLE} bits, as a double is"
        raise SpecError(message, field.bits_loc)


def _check_encoding(field: Field, data: Map) -> None:
    if bool(field.encoder) != bool(field.decoder):
        raise SpecError(f"{field.name} needs both 'encode' and 'decode'", field.loc)
    if field.codes is not None:
        if field.encoder:
            raise SpecError("'choices' with codes is the encoding already", field.encoder.loc)
        for name, code in field.codes.items():
            if code >> field.width or field.decode(code)[0] != name:
                fault = f"does not fit {field.width} bits" if code >> field.width else "is taken"
                loc = getattr(data["choices"], "locs", {}).get(name, data.locs["choices"])
                raise SpecError(f"the code {code} {fault}", loc)
        return
    for value in field.choices or [end for end in (field.min, field.max) if end is not None]:
        with located(field.loc):
            if not isinstance(value, Fraction):
                as_integer(value, "a choice without a code", -1 << limits.INTEGER_BITS)
            stored = field.to_stored(value)
        _check_round_trip(field, value, stored)
    for raw in field.samples if field.decoder and not field.choices else ():
        stored = raw if raw in field.stored else raw - (1 << field.width)
        if within(value := field.from_stored(stored), field.min, field.max):
            _check_round_trip(field, value, field.to_stored(value), stored)


def _check_round_trip(field: Field, value: Any, raw: int, decoded_from: int | None = None) -> None:
    loc = field.encoder.loc if field.encoder else field.loc
    if decoded_from not in (None, raw):
        fault = f"{decoded_from} decodes to {value}, which encodes as {raw}"
    elif raw not in field.stored:
        message = f"{show(value)} is stored as {raw}, which {field.width} bits cannot hold"
        fix = "; write 'signed: true'" if raw < 0 and not field.signed else ""
        raise SpecError(f"{field.name}: {message}{fix}", loc)
    elif (back := field.from_stored(raw)) == value:
        return
    elif field.fraction_bits:
        step = show(field.from_stored(1))
        raise SpecError(f"{field.name}: {show(value)} is not a multiple of {step}", loc)
    else:
        fault = f"{value} encodes as {raw}, which decodes to {back}"
    raise SpecError(f"{field.name}: 'decode' does not undo 'encode': {fault}", loc)


def _round(top: Any) -> str:
    is_all_ones = isinstance(top, int) and top > 0xFFFF and not top & top + 1
    return f"2^{top.bit_length()} - 1" if is_all_ones else show(top)
