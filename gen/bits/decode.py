"""From the words of a descriptor to its fields, with whatever is wrong with them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from gen.bits.encode import joined
from gen.errors import SpecError
from gen.lang import Scope, show
from gen.model import WORD, Field, Layout


@dataclass
class Decoded:
    """A descriptor's fields, and whatever is illegal in it."""

    fields: dict[str, Any] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def blame(self, item: Field, fault: str) -> None:
        self.problems.append(f"{item.name} (bits {item.bits}) {fault}")


def decode(layout: Layout, words: list[int]) -> Decoded:
    """The fields that some words hold."""
    if len(words) not in layout.sizes:
        sizes = " or ".join(map(str, layout.sizes))
        raise SpecError(f"{layout.name} has {sizes} words, not {len(words)}")
    number = unlisted = joined(words)
    result, scope = Decoded(), layout.constants | layout.defaults
    for item in layout.reading_order:
        try:
            if not item.when or item.when.holds(scope):
                unlisted &= ~item.place(-1)
                if item.low < len(words) * WORD or not item.default:  # or else that stands
                    _read_field(item, item.extract(number), scope, result)
        except SpecError as error:
            result.blame(item, f"cannot be read: {error.reason}")
    _blame_reserved(unlisted, result)
    for item in layout.derived:
        _check_derived(item, scope, result)
    for name, value in list(result.fields.items()):
        item = layout.fields[name]
        if max(item.low // WORD + 1, item.min_words) > len(words):
            if value != layout.defaults[name]:
                result.problems.append(f"{name} calls for more than these {len(words)} words")
            if item.low >= len(words) * WORD:
                del result.fields[name]
    result.problems += _broken_rules(layout, scope)
    result.fields = {name: result.fields[name] for name in layout.fields if name in result.fields}
    return result


def _blame_reserved(wrong: int, result: Decoded) -> None:
    if wrong:
        bits = [str(n) for n in range(wrong.bit_length()) if wrong >> n & 1]
        result.problems.append(f"reserved bits are set: {', '.join(bits)}")


def _read_field(item: Field, raw: int, scope: Scope, result: Decoded) -> None:
    if item.reserved:
        _blame_reserved(item.place(raw ^ (item.value(scope) if item.value else 0)), result)
    elif item.only_if and not (raw if item.only_if.asks else item.only_if(scope)):
        if raw:
            result.blame(item, f"holds {raw}, but counts only when {item.only_if.source}")
    elif item.item_bits:
        bits_each = item.item_bits.integer(scope, "'item_bits'", 1)
        room = item.width // bits_each
        length = item.length.integer(scope, "'length'") if item.length else room
        if not 1 <= length <= room:
            result.blame(item, f"has {length} items, and must have 1 to {room}")
        elif raw >> length * bits_each:
            result.blame(item, f"has bits set after its {length} items")
        items = [raw >> n * bits_each & (1 << bits_each) - 1 for n in range(min(length, room))]
        names = {code: name for name, code in (item.item_codes or {}).items()}
        for code in sorted(set(items) - names.keys()) if names else ():
            result.blame(item, f"has an item {code}, which is illegal: it must be {item.legal}")
        scope[item.name] = result.fields[item.name] = [names.get(code, code) for code in items]
    else:
        value, legal = item.decode(raw)
        scope[item.name] = result.fields[item.name] = value
        if not legal:
            if item.type == "text" and item.codes:  # the others compare it with names
                scope[item.name] = f"code {value}"
            result.blame(item, f"is {show(value)}, which is illegal: it must be {item.legal}")


def _check_derived(item: Field, scope: Scope, result: Decoded) -> None:
    """The words do not say what was given, so a field that asks is taken as it is."""
    if not item.value or item.value.asks or item.reserved:
        return
    try:
        wanted = item.natural(item.value(scope))
    except SpecError as error:
        result.blame(item, f"does not follow from the others: {error.reason}")
        return
    if wanted is not None and item.name not in result.fields:
        scope[item.name] = wanted
    elif wanted is not None and wanted != scope[item.name]:
        result.blame(item, f"is {show(scope[item.name])}, and must be {show(wanted)}")


def _broken_rules(layout: Layout, scope: Scope) -> Iterator[str]:
    for rule in layout.require:
        is_known = not rule.that.asks and all(scope[name] is not None for name in rule.that.names)
        try:
            if is_known and not rule.warn and not rule.that.holds(scope):
                yield rule.message(scope)
        except SpecError as error:
            yield error.reason
