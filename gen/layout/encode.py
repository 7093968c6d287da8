"""From the fields that a user gives to the bits of a descriptor."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gen.errors import Refused, SpecError, unknown
from gen.expr import Expr, Scope, new_scope
from gen.layout.field import Field, mentions
from gen.layout.spec import WORD, Layout
from gen.registers import Register
from gen.values import as_integer, describe, show


@dataclass(frozen=True)
class Segment:
    """Bits of the descriptor, and what goes in them: raw bits, or a register's natural value."""

    field: Field
    low: int
    width: int
    content: int | Register


def segments(layout: Layout, given: Mapping[str, Any], whole: bool = True) -> list[Segment]:
    """The whole descriptor; or only the given fields, and those that follow from them."""
    for name, value in given.items():
        if name not in layout.fields:
            raise SpecError(
                unknown("field", name, [n for n, f in layout.fields.items() if not f.reserved])
            )
        field = layout.fields[name]
        if field.item_bits and not isinstance(value, list | range):
            raise SpecError(
                f"{name} must be a list such as [1,2], not {describe(value)}", field.loc
            )
        if not (field.item_bits or isinstance(value, Register)):
            _located(field, value)
    values = {name: given.get(name, field.default) for name, field in layout.fields.items()}
    scope = new_scope(values, given=given.__contains__)
    derived = {name for name, field in layout.fields.items() if field.value}
    touched = set(given)
    for field in layout.fields.values():
        if field.value:
            _derive(field, given, scope, touched)
    for requirement in layout.require:
        names = requirement.that.names
        known = whole or (names <= touched | derived and mentions(requirement.that) & touched)
        if known and not any(isinstance(scope[name], Register) for name in names):
            requirement.enforce(scope)
    return [
        segment
        for field in layout.fields.values()
        if whole or field.name in touched
        for segment in _field_segments(field, given, scope, whole)
    ]


def _constant(expr: Expr, scope: Scope) -> Any:
    for name in expr.names:
        if isinstance(scope[name], Register):
            raise SpecError(f"{name} must be a constant, since other fields depend on it", expr.loc)
    return expr(scope)


def _derive(field: Field, given: Mapping[str, Any], scope: Scope, touched: set[str]) -> None:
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


def _field_segments(
    field: Field, given: Mapping[str, Any], scope: Scope, whole: bool
) -> Iterator[Segment]:
    for condition in filter(None, (field.when, field.only_if)):
        if not _constant(condition, scope):
            if field.name in given and (
                condition is field.when or given[field.name] != field.default
            ):
                raise Refused(
                    f"{field.name} does not go with the other fields given: "
                    f"it is there only when {condition.source}",
                    condition.loc,
                )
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
        yield from _items(
            field, value, as_integer(_constant(field.item_bits, scope), "'item_bits'", 1)
        )
    else:
        content = value if isinstance(value, Register) else _located(field, value)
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
        if not isinstance(item, Register) and (isinstance(item, bool | str | list) or item >> bits):
            message = f"each item of {field.name} must be 0 to {(1 << bits) - 1}"
            raise SpecError(f"{message}, not {describe(item)}", field.loc)
        yield Segment(field, field.low + position * bits, bits, item)
    if rest := field.width - len(items) * bits:
        yield Segment(field, field.high + 1 - rest, rest, 0)


def words_needed(layout: Layout, given: Mapping[str, Any]) -> int:
    """The smallest legal size that holds every field given anything but its default."""
    fields = [
        layout.fields[name] for name, value in given.items() if value != layout.fields[name].default
    ]
    least = max((max(field.high // WORD + 1, field.min_words) for field in fields), default=0)
    return next((size for size in layout.sizes if size >= least), layout.sizes[-1])


def encode(layout: Layout, given: Mapping[str, Any]) -> list[int]:
    number = 0
    for segment in segments(layout, given):
        assert isinstance(segment.content, int)
        number |= segment.content << segment.low
    return [number >> WORD * n & (1 << WORD) - 1 for n in range(words_needed(layout, given))]
