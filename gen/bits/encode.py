"""From the fields that a user gives to the bits of a descriptor."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gen.errors import Refused, SpecError, unknown
from gen.lang import Expr, Scope, Value, as_integer, describe, new_scope, show
from gen.model import WORD, Field, Layout

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Segment:
    """Bits of the descriptor, and what goes in them: raw bits, or a register's natural value."""

    field: Field
    low: int
    width: int
    content: int | Value


def segments(layout: Layout, given: Fields, whole: bool = True) -> list[Segment]:
    """The whole descriptor; or only the given fields, and those that follow from them."""
    for name, value in given.items():
        if not (field := layout.fields.get(name)):
            names = [name for name, field in layout.fields.items() if not field.reserved]
            raise SpecError(unknown("field", name, names))
        if field.item_bits and not isinstance(value, list | range):
            message = f"{name} must be a list such as [1,2], not {describe(value)}"
            raise SpecError(message, field.loc)
        if not (field.item_bits or isinstance(value, Value)):
            _located(field, value)
    values = {name: given.get(name, field.default) for name, field in layout.fields.items()}
    scope = new_scope(values, given=given.__contains__)
    derived = {name for name, field in layout.fields.items() if field.value}
    touched = set(given)
    for field in layout.fields.values():
        if field.value:
            _derive(field, given, scope, touched)
    for requirement in layout.require:
        read = requirement.that.names
        known = whole or (read <= touched | derived and requirement.that.mentions & touched)
        if known and not any(isinstance(scope[name], Value) for name in read):
            requirement.enforce(scope)
    wanted = [field for field in layout.fields.values() if whole or field.name in touched]
    return [part for field in wanted for part in _segments(field, given, scope, whole)]


def _constant(expr: Expr, scope: Scope) -> Any:
    for name in expr.names:
        if isinstance(scope[name], Value):
            raise SpecError(f"{name} must be a constant, since other fields depend on it", expr.loc)
    return expr(scope)


def _derive(field: Field, given: Fields, scope: Scope, touched: set[str]) -> None:
    assert field.value
    value = _constant(field.value, scope)
    if value is None:  # not derived in this mode
        return
    if field.name in given and given[field.name] != value:
        message = f"{field.name} is not yours to set: here it is {show(value)}"
        raise SpecError(f"{message}, not {show(given[field.name])}", field.value.loc)
    scope[field.name] = value
    if field.depends_on & touched:
        touched.add(field.name)


def _segments(field: Field, given: Fields, scope: Scope, whole: bool) -> Iterator[Segment]:
    for condition in filter(None, (field.when, field.only_if)):
        if not _constant(condition, scope):
            has_own_value = given.get(field.name) != field.default
            if field.name in given and (condition is field.when or has_own_value):
                message = f"{field.name} does not go with the other fields given: it is there only"
                raise Refused(f"{message} when {condition.source}", condition.loc)
            if condition is field.only_if:
                yield Segment(field, field.low, field.width, 0)
            return
    value = scope[field.name]
    if value is None and not (field.when or field.only_if or field.item_bits):
        value, legal = field.decode(0)  # nothing says when it counts, so it may stay zero
        value = value if legal else None
    if value is None:
        raise Refused(f"{field.name} must be given here: {field.legal}", field.loc)
    if field.item_bits:
        for name in set() if whole else field.item_bits.names - given.keys():
            raise SpecError(f"to update {field.name}, give {name} too", field.item_bits.loc)
        bits = as_integer(_constant(field.item_bits, scope), "'item_bits'", 1)
        yield from _items(field, value, bits)
    else:
        content = value if isinstance(value, Value) else _located(field, value)
        yield Segment(field, field.low, field.width, content)


def _located(field: Field, value: Any) -> int:
    try:
        return field.encode(value)
    except SpecError as error:
        raise Refused(error.reason, field.loc) from None


def _items(field: Field, items: Any, bits: int) -> Iterator[Segment]:
    room = field.width // bits
    if not 1 <= len(items) <= room:
        message = f"{field.name} must have 1 to {room} {bits}-bit numbers, not {len(items)}"
        raise SpecError(message, field.loc)
    for position, item in enumerate(items):
        if not isinstance(item, Value) and (isinstance(item, bool | str | list) or item >> bits):
            message = f"each item of {field.name} must be 0 to {(1 << bits) - 1}"
            raise SpecError(f"{message}, not {describe(item)}", field.loc)
        yield Segment(field, field.low + position * bits, bits, item)
    if rest := field.width - len(items) * bits:
        yield Segment(field, field.high + 1 - rest, rest, 0)


def words_needed(layout: Layout, given: Fields) -> int:
    """The smallest legal size that holds every field given anything but its default."""
    fields = [f for name, f in layout.fields.items() if given.get(name, f.default) != f.default]
    least = max((max(field.high // WORD + 1, field.min_words) for field in fields), default=0)
    return next((size for size in layout.sizes if size >= least), layout.sizes[-1])


def encode(layout: Layout, given: Fields) -> list[int]:
    number = 0
    for segment in segments(layout, given):
        assert isinstance(segment.content, int)
        number |= segment.content << segment.low
    return [number >> WORD * n & (1 << WORD) - 1 for n in range(words_needed(layout, given))]
