"""A layout as plain data, for templates and for `show`."""

from functools import lru_cache
from typing import Any

from gen.lang import new_scope, show
from gen.model import WORD, Field, Layout
from gen.render.c_expr import to_c


@lru_cache(maxsize=16)
def describe(layout: Layout) -> dict[str, Any]:
    return {
        "words": layout.sizes[-1],
        "sizes": layout.sizes,
        "fields": [_field(field, layout) for field in layout.fields.values()],
        "modes": _modes(layout),
    }


def _field(field: Field, layout: Layout) -> dict[str, Any]:
    fixed = field.value is not None and not field.depends_on
    derived = field.always_derived
    initial = field.value(new_scope({})) if field.value and fixed else field.default
    in_first_mode = field in layout.modes[0].fields and not field.only_if and not field.item_bits
    conditions = [condition.source for condition in (field.when, field.only_if) if condition]
    plain = ("name", "doc", "bits", "low", "width", "unit", "reserved", "min", "max")
    return {name: getattr(field, name) for name in plain} | {
        "settable": not derived,
        "values": f"= {field.value.source}" if field.value and derived else field.legal,
        "default": "" if derived or field.default is None else show(field.default),
        "when": " and ".join(conditions),
        "encode": field.encoder.source if field.encoder else "",
        "codes": dict(field.codes or {}),
        "choices": [] if field.codes else field.choices or [],
        "initial": field.encode(initial) if in_first_mode and initial is not None else 0,
        "c": _for_c(field, layout),
    }


def _for_c(field: Field, layout: Layout) -> dict[str, Any]:
    """C for a field's expressions. `x` is the value, and GET(name) reads another field."""
    follows = {}
    for other in layout.fields.values():
        counts_it = other.value and field.item_bits and field.name in other.value.names
        if other.value and field.name in other.depends_on and not counts_it:
            follows[other.name] = to_c(other.value, given=field.name, otherwise=other.name)
    length = field.length.source if field.length else ""
    return {
        "encode": to_c(field.encoder) if field.encoder else "x",
        "decode": to_c(field.decoder) if field.decoder else "x",
        "item_bits": to_c(field.item_bits) if field.item_bits else "",
        "counted_by": length if length in layout.fields else "",
        "follows": follows,
    }


def _modes(layout: Layout) -> list[dict[str, Any]]:
    """Every word of the first mode; of each other, only the words that differ from it."""
    drawn: list[dict[str, Any]] = []
    for mode in layout.modes:
        words = [{"index": n, "pieces": _pieces(mode.fields, n)} for n in range(layout.sizes[-1])]
        if drawn:
            words = [word for word in words if word not in drawn[0]["words"]]
        if words:
            drawn.append({"label": mode.label, "words": words})
    return drawn


def _pieces(fields: list[Field], word: int) -> list[dict[str, Any]]:
    """The parts of fields in one word, highest first."""
    pieces, base = [], word * WORD
    for field in reversed(fields):
        high, low = min(field.high, base + WORD - 1), max(field.low, base)
        if high >= low:
            part = f"[{high - field.low}:{low - field.low}]" if high - low + 1 < field.width else ""
            label = "reserved" if field.reserved else field.name + part
            kind = "reserved" if field.reserved else "derived" if field.always_derived else "given"
            pieces.append({"label": label, "kind": kind, "high": high - base, "low": low - base})
    return pieces
