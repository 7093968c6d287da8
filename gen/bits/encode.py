"""From the fields that a user gives to the bits of a descriptor."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from gen.errors import Problem, Refused, SpecError, unknown
from gen.lang import Expr, Scope, Value, as_integer, describe, show
from gen.model import WORD, Field, Layout, Span
from gen.model.field import unquoted
from gen.model.params import Requirement
from gen.record import Record

Fields = Mapping[str, Any]
Warn = Callable[[Problem], None]


class Segment(Record):
    """Bits of the descriptor, and their source: raw bits, or a register's natural value."""

    field: Field
    span: Span
    content: int | Value  # the span takes it from its `start`


def segments(
    layout: Layout, given: Fields, whole: bool = True, warn: Warn = lambda _: None
) -> list[Segment]:
    """The whole descriptor; or only the given fields, and those that follow from them."""
    layout, given = layout.split(given)
    given = {name: _accepted(layout, name, value) for name, value in given.items()}
    scope = _scope(layout, given) | {"_warn": warn}
    touched = set(given)
    for field in layout.derived:
        if _derive(field, given, scope) and field.depends_on & touched:
            touched.add(field.name)
    decided = touched | {field.name for field in layout.derived} | layout.constants.keys()
    for requirement in layout.require:
        read = requirement.that.names
        known = whole or (read <= decided and requirement.that.mentions & touched)
        if known and not any(_has_register(scope[name]) for name in read):
            _enforce(requirement, layout, scope)
    wanted = [field for field in layout.fields.values() if whole or field.name in touched]
    return [part for field in wanted for part in _segments(field, given, scope, whole)]


def _enforce(requirement: Requirement, layout: Layout, scope: Scope) -> None:
    try:
        requirement.enforce(scope)
    except SpecError as error:
        missing = [
            f for n, f in layout.fields.items() if n in requirement.that.names and scope[n] is None
        ]
        if missing and not isinstance(error, Refused):
            field = missing[0]
            raise Refused(f"{field.name} must be given here: {field.legal}", field.loc) from None
        raise


def starting_point(layout: Layout) -> tuple[Scope, dict[str, int]]:
    """With no field given: every value, and the raw bits of those that are there and legal."""
    scope, raws = _scope(layout, {}), {}
    for field in layout.derived:
        with suppress(SpecError):
            _derive(field, {}, scope)
    for field in layout.fields.values():
        with suppress(SpecError):
            raws[field.name] = field.extract(_number(list(_segments(field, {}, scope, True))))
    return scope, raws


def _scope(layout: Layout, given: Fields) -> Scope:
    return {**layout.constants, **layout.defaults, **given, "_given": given.__contains__}


def _accepted(layout: Layout, name: str, value: Any) -> Any:
    if not (field := layout.fields.get(name)):
        names = [name for name, field in layout.fields.items() if not field.reserved]
        raise SpecError(unknown("field", name, [*names, *layout.params]))
    if field.item_bits and not isinstance(value, list | range):
        raise SpecError(f"{name} must be a list such as [1,2], not {describe(value)}", field.loc)
    if field.item_bits or isinstance(value, Value):
        return value
    _located(field, value)
    return field.natural(value)


def _has_register(value: Any) -> bool:
    return any(map(_has_register, value)) if isinstance(value, list) else isinstance(value, Value)


def _constant(expr: Expr, scope: Scope) -> Any:
    for name in expr.names:
        if isinstance(scope[name], Value):
            raise SpecError(f"{name} must be a constant, since other fields depend on it", expr.loc)
    return expr(scope)


def _derive(field: Field, given: Fields, scope: Scope) -> bool:
    """Returns whether the field is derived here, or left to the user."""
    assert field.value
    if (value := _constant(field.value, scope)) is None:
        return False
    value = field.natural(+value if isinstance(value, bool) and field.width > 1 else value)
    if field.name in given and given[field.name] != value:
        message = f"{field.name} is not yours to set: here it is {show(value)}"
        raise SpecError(f"{message}, not {show(given[field.name])}", field.value.loc)
    scope[field.name] = value
    return True


def _segments(field: Field, given: Fields, scope: Scope, whole: bool) -> Iterator[Segment]:
    for condition in field.conditions:
        _constant(condition, scope)
        if not condition.holds(scope):
            has_own_value = given.get(field.name) != field.default
            if field.name in given and (condition is field.when or has_own_value):
                message = f"{field.name} does not go with the other fields given: it is there only"
                raise Refused(f"{message} when {condition.source}", condition.loc)
            if condition is field.only_if:
                yield from (Segment(field, span, 0) for span in field.spans)
            return
    value = scope[field.name]
    if value is None:
        fix = "" if field.conditions or field.item_bits else "; or give the field a 'default'"
        raise Refused(f"{field.name} must be given here: {field.legal}{fix}", field.loc)
    if field.item_bits:
        needed = field.item_bits.names - given.keys() - field.constants.keys()
        for name in set() if whole else needed:
            raise SpecError(f"to update {field.name}, give {name} too", field.item_bits.loc)
        bits = as_integer(_constant(field.item_bits, scope), "'item_bits'", 1)
        yield from _items(field, _coded(field, value, bits, scope), bits)
    else:
        content = value if isinstance(value, Value) else _located(field, value)
        yield from (Segment(field, span, content) for span in field.spans)


def _located(field: Field, value: Any) -> int:
    try:
        return field.encode(value)
    except SpecError as error:
        raise Refused(error.reason, field.loc) from None


def _coded(field: Field, items: Any, bits: int, scope: Scope) -> Any:
    """A list's items as their codes. A register holds its code already."""
    if not (codes := field.item_codes):
        return items
    length = field.length.integer(scope, "'length'") if field.length else field.width // bits
    if len(items) < length and 0 not in codes.values():
        raise Refused(f"{field.name} must have all its {length} items: 0 is no code", field.loc)
    for item in (item for item in items if not isinstance(item, Value)):
        if isinstance(item, list) or unquoted(item) not in codes:
            raise Refused(f"{field.name} must be {field.legal}, not {describe(item)}", field.loc)
    return [item if isinstance(item, Value) else codes[unquoted(item)] for item in items]


def _items(field: Field, items: Any, bits: int) -> Iterator[Segment]:
    room = field.width // bits
    if not 1 <= len(items) <= room:
        message = f"{field.name} must have 1 to {room} {bits}-bit numbers, not {len(items)}"
        raise SpecError(message, field.loc)
    for item in items:
        if not isinstance(item, Value) and (isinstance(item, bool | str | list) or item >> bits):
            message = f"each item of {field.name} must be 0 to {(1 << bits) - 1}"
            raise SpecError(f"{message}, not {describe(item)}", field.loc)
    for span in field.spans:
        for start, width, offset in Span(span.start, span.width).cut(bits):
            item = items[start // bits] if start // bits < len(items) else 0
            yield Segment(field, Span(span.low + offset, width, start % bits), item)


def words_needed(layout: Layout, given: Fields) -> int:
    """The smallest legal size with every field that is, or follows from, more than a default."""
    layout, given = layout.split(given)
    if len(layout.sizes) == 1:
        return layout.sizes[0]
    fields = [
        field
        for name, value in given.items()
        if (field := layout.fields.get(name)) and field.natural(value) != field.default
    ]
    least = max((max(field.high // WORD + 1, field.min_words) for field in fields), default=0)
    with suppress(SpecError):  # whoever builds the words reports it
        number, usual = _number(segments(layout, given)), starting_point(layout)[1]
        for field in layout.derived:
            if field.extract(number) not in (0, usual.get(field.name)):
                least = max(least, field.high // WORD + 1)
    return next((size for size in layout.sizes if size >= least), layout.sizes[-1])


def _number(parts: list[Segment]) -> int:
    constants = [(part.span, part.content) for part in parts if isinstance(part.content, int)]
    return sum((raw >> span.start & span.mask) << span.low for span, raw in constants)


def encode(layout: Layout, given: Fields, warn: Warn = lambda _: None) -> list[int]:
    """The words of a descriptor, from its fields and parameters."""
    number = _number(segments(layout, given, warn=warn))
    return split_words(number, words_needed(layout, given))


def split_words(number: int, count: int) -> list[int]:
    """So many words of a number, the lowest first."""
    return [number >> WORD * n & (1 << WORD) - 1 for n in range(count)]


def joined(words: Iterable[int]) -> int:
    """Words as one number, word 0 lowest."""
    return sum(word << WORD * n for n, word in enumerate(words))
