"""From the words of a descriptor to its fields, with whatever is wrong with them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from gen.errors import SpecError
from gen.expr import Scope, new_scope
from gen.layout.field import Field, mentions
from gen.layout.spec import WORD, Layout
from gen.values import show


@dataclass
class Decoded:
    fields: dict[str, Any] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def read_words(text: str) -> list[int]:
    """Hexadecimal words as a debugger prints them, perhaps with labels such as `s4 =`."""
    unlabelled = re.sub(r"(?<![^\s,{])[^\s,{:=]++\s*+(<[^<>]*+>)?[:=]", " ", text)
    words = []
    for token in re.findall(r"[^\s,;{}\[\]()\ufeff]+", unlabelled):
        if (
            not re.fullmatch(r"(0[xX])?[0-9a-fA-F]+(_[0-9a-fA-F]+)*", token)
            or int(token, 16) >> WORD
        ):
            raise SpecError(f"'{token[:40]}' is not a {WORD}-bit word in hexadecimal")
        words.append(int(token, 16))
    return words


def decode(layout: Layout, words: list[int]) -> Decoded:
    if len(words) not in layout.sizes:
        sizes = " or ".join(map(str, layout.sizes))
        raise SpecError(f"{layout.name} has {sizes} words, not {len(words)}")
    number = sum(word << WORD * n for n, word in enumerate(words))
    result, scope = Decoded(), new_scope(dict.fromkeys(layout.fields))
    # A field is read after those that say whether it is there, and how long it is.
    for item in sorted(
        layout.fields.values(), key=lambda f: (bool(f.item_bits), bool(f.when or f.only_if))
    ):
        if not item.when or item.when.holds(scope):
            _read_field(item, number >> item.low & (1 << item.width) - 1, scope, result)
    for name, value in list(result.fields.items()):
        item = layout.fields[name]
        if item.value and mentions(item.value) == item.value.names:
            wanted = item.value(scope)
            if wanted is not None and wanted != value:
                result.problems.append(
                    f"{name} (bits {item.bits}) is {show(value)}, and must be {show(wanted)}"
                )
        if max(item.low // WORD + 1, item.min_words) > len(words):
            if value != item.default:
                result.problems.append(f"{name} calls for more than these {len(words)} words")
            if item.low >= len(words) * WORD:
                del result.fields[name]
    for requirement in layout.require:
        that = requirement.that
        if mentions(that) == that.names <= result.fields.keys() and not that.holds(scope):
            result.problems.append(requirement.message(scope))
    result.fields = {name: result.fields[name] for name in layout.fields if name in result.fields}
    return result


def _read_field(item: Field, raw: int, scope: Scope, result: Decoded) -> None:
    where = f"{item.name} (bits {item.bits})"
    if item.reserved:
        if wrong := raw ^ item.data.get("value", 0):
            bits = [str(item.low + n) for n in range(item.width) if wrong >> n & 1]
            result.problems.append(f"reserved bits are set: {', '.join(bits)}")
    elif item.only_if and not item.only_if.holds(scope):
        if raw:
            result.problems.append(
                f"{where} holds {raw}, but counts only when {item.only_if.source}"
            )
    elif item.item_bits:
        bits_each = item.item_bits.integer(scope, "'item_bits'", 1)
        room = item.width // bits_each
        length = item.length.integer(scope, "'length'") if item.length else room
        if not 1 <= length <= room:
            result.problems.append(f"{where} has {length} items, and must have 1 to {room}")
        elif raw >> length * bits_each:
            result.problems.append(f"{where} has bits set after its {length} items")
        items = [raw >> n * bits_each & (1 << bits_each) - 1 for n in range(min(length, room))]
        scope[item.name] = result.fields[item.name] = items
    else:
        value, legal = item.decode(raw)
        scope[item.name] = result.fields[item.name] = value
        if not legal:
            result.problems.append(
                f"{where} is {show(value)}, which is illegal: it must be {item.legal}"
            )
