"""From the words of a descriptor to its fields, with whatever is wrong with them."""

import re
from dataclasses import dataclass, field
from typing import Any

from gen.errors import SpecError
from gen.lang import Scope, new_scope, show
from gen.model import WORD, Field, Layout


@dataclass
class Decoded:
    fields: dict[str, Any] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def blame(self, item: Field, fault: str) -> None:
        self.problems.append(f"{item.name} (bits {item.bits}) {fault}")


def read_words(text: str) -> list[int]:
    """Hexadecimal words as a debugger prints them, perhaps with labels such as `s4 =`."""
    unlabelled = re.sub(r"(?<![^\s,{])[^\s,{:=]++\s*+(<[^<>]*+>)?[:=]", " ", text)
    words = []
    for token in re.findall(r"[^\s,;{}\[\]()\ufeff]+", unlabelled):
        if not re.fullmatch(r"(?i)(0x)?[0-9a-f]+(_[0-9a-f]+)*", token) or int(token, 16) >> WORD:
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
    fields = layout.fields.values()
    for item in sorted(fields, key=lambda f: (bool(f.item_bits), bool(f.when or f.only_if))):
        if not item.when or item.when.holds(scope):
            _read_field(item, number >> item.low & (1 << item.width) - 1, scope, result)
    for name, value in list(result.fields.items()):
        item = layout.fields[name]
        if item.value and item.value.mentions == item.value.names:
            wanted = item.value(scope)
            if wanted is not None and wanted != value:
                result.blame(item, f"is {show(value)}, and must be {show(wanted)}")
        if max(item.low // WORD + 1, item.min_words) > len(words):
            if value != item.default:
                result.problems.append(f"{name} calls for more than these {len(words)} words")
            if item.low >= len(words) * WORD:
                del result.fields[name]
    for requirement in layout.require:
        that = requirement.that
        if that.mentions == that.names <= result.fields.keys() and not that.holds(scope):
            result.problems.append(requirement.message(scope))
    result.fields = {name: result.fields[name] for name in layout.fields if name in result.fields}
    return result


def _read_field(item: Field, raw: int, scope: Scope, result: Decoded) -> None:
    if item.reserved:
        if wrong := raw ^ (item.value(scope) if item.value else 0):
            bits = [str(item.low + n) for n in range(item.width) if wrong >> n & 1]
            result.problems.append(f"reserved bits are set: {', '.join(bits)}")
    elif item.only_if and not item.only_if.holds(scope):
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
        scope[item.name] = result.fields[item.name] = items
    else:
        value, legal = item.decode(raw)
        scope[item.name] = result.fields[item.name] = value
        if not legal:
            result.blame(item, f"is {show(value)}, which is illegal: it must be {item.legal}")
