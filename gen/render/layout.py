"""A layout as plain data, for templates and for `show`."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from gen.bits import starting_point
from gen.errors import SpecError
from gen.lang import Expr, Scope, assignments, show
from gen.model import WORD, Field, Layout, Span
from gen.model.field import ACCESS
from gen.model.modes import Mode

Data = dict[str, Any]


@lru_cache(maxsize=16)
def describe(layout: Layout) -> Data:
    """A layout as a template sees it. docs/templates.md lists the keys."""
    scope, raws = starting_point(layout)
    modes = sorted(layout.modes, key=lambda mode: not mode.setting.items() <= scope.items())
    is_default = modes[0].setting.items() <= scope.items()
    fields = {field: _field(field, scope, raws) for field in layout.present}

    @cache
    def pieces(span: Span, field: Field, whole: bool = False) -> list[Data]:
        data = fields.get(field) or _field(field, scope, raws)
        return [_piece(part, field, data) for part in ([span] if whole else span.cut(WORD))]

    drawn, words_of = _distinct_words(modes, pieces, layout.sizes[-1])
    drawn[0]["default"] = is_default and len(modes) > 1

    def every_mode() -> list[Data]:
        """One for each different set of fields."""
        distinct: dict[object, Data] = {}
        for mode, words in zip(modes, words_of, strict=True):
            if (key := tuple(word["id"] for word in words)) not in distinct:
                parts = [pieces(span, field, True)[0] for span, field in reversed(mode.parts)]
                switches = {name: layout.fields[name].raw(v) for name, v in mode.setting.items()}
                distinct[key] = dict(labels=[], pieces=parts, words=words, switches=switches)  # noqa: C408
            distinct[key]["labels"].append(mode.label)
        return list(distinct.values())

    return {
        "words": layout.sizes[-1],
        "sizes": layout.sizes,
        "params": layout.settings,
        "settings": assignments(layout.settings),
        "when": _source(layout.when) or "",
        "require": [{"that": _source(r.that), "message": r.message.source} for r in layout.require],
        "initial": sum(layout.fields[name].place(raw) for name, raw in raws.items()),
        "fields": list(fields.values()),
        "modes": drawn,
        "every_mode": every_mode,
    }


def claimer(layout: Layout) -> Callable[..., str]:
    """For one file: a function that passes a generated name through, unless it has been used."""
    owners: dict[tuple[str, str], str] = {}

    def claim(name: str, field: str = "", within: str = "") -> str:
        if (key := (within, name)) in owners:
            named = [layout.fields[n] for n in (field, owners[key]) if n in layout.fields]
            makers = dict.fromkeys(n or "the layout itself" for n in (owners[key], field))
            message = f"the name {name} would be generated twice, for {' and '.join(makers)}"
            error = SpecError(f"{message}; rename one", named[0].loc if named else layout.loc)
            raise error.noting("the other is here", named[-1].loc) if named else error
        owners[key] = field
        return name

    return claim


def _source(expr: Expr | None) -> str | None:
    return " ".join(expr.source.split()) if expr else None


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    return float(value) if isinstance(value, Fraction) else value


def _field(field: Field, scope: Scope, raws: dict[str, int]) -> Data:
    derived = field.always_derived
    usual = raws.get(field.name, 0)
    with suppress(SpecError):
        usual = usual if field.item_bits else field.encode(scope.get(field.name))
    plain = "name doc bits low width unit reserved min max signed fraction_bits access"
    return {name: _plain(getattr(field, name)) for name in plain.split()} | {
        "settable": not derived,
        "values": f"= {field.value.source}" if field.value and derived else field.legal,
        "default": "" if derived or field.default is None else show(field.default),
        "when": " and ".join(condition.source for condition in field.conditions),
        "encode": field.encoder.source if field.encoder else "",
        "codes": dict(field.codes or {}),
        "item_codes": dict(field.item_codes or {}),
        "rdl_access": ACCESS[field.access or ("ro" if field.reserved else "rw")],
        "choices": [] if field.codes else _plain(field.choices or []),
        "spans": [span._asdict() for span in field.spans],
        "initial": raws.get(field.name, 0),
        "usual": usual,
        "stated": _stated(field),
    }


def _stated(field: Field) -> Data:
    """All that the spec says of a field, by its keys. What it does not say is None."""
    exprs = {"value": None if field.reserved else field.value}
    exprs |= {"encode": field.encoder, "decode": field.decoder}
    exprs |= {key: getattr(field, key) for key in ("when", "only_if", "item_bits", "length")}
    named = field.codes or field.item_codes or {}
    codes = [{"value": value, "code": code} for value, code in named.items()]
    return {
        **{key: getattr(field, key) or None for key in ("reserved", "signed", "fraction_bits")},
        "default": None if field.always_derived else _plain(field.default),
        "min": _plain(field.min),
        "max": _plain(field.max),
        "choices": None if codes else _plain(field.choices),
        "codes": codes or None,
        **{key: _source(expr) for key, expr in exprs.items()},
        **{key: getattr(field, key) or None for key in ("min_words", "unit", "doc", "access")},
    }


def _piece(span: Span, field: Field, data: Data) -> Data:
    top, base = span.start + span.width - 1, span.low // WORD * WORD
    is_part = span.width < field.width
    part = f"[{top}:{span.start}]" if is_part else ""
    return {
        "label": "reserved" if field.reserved else field.name + part,
        "kind": "reserved" if field.reserved else "derived" if field.always_derived else "given",
        "word": span.low // WORD,
        "high": span.high - base,
        "low": span.low - base,
        "name": f"{field.name}_{top}_{span.start}" if is_part else field.name,
        "start": span.start,
        "width": span.width,
        "field": data,
    }


def _distinct_words(
    modes: list[Mode], pieces: Callable[[Span, Field], list[Data]], size: int
) -> tuple[list[Data], list[list[Data]]]:
    """Every word of the first mode, and then each other word under the modes that have it.
    Also each mode's own words."""
    words: dict[object, Data] = {}
    holders: dict[int, list[Mode]] = {}
    words_of = []
    for mode in modes:
        rows: list[list[Data]] = [[] for _ in range(size)]
        for span, field in reversed(mode.parts):
            for piece in reversed(pieces(span, field)):
                rows[piece["word"]].append(piece)
        own = []
        for n, row in enumerate(rows):
            key: object = n, *((piece["label"], piece["low"]) for piece in row)
            own.append(words.setdefault(key, {"index": n, "pieces": row, "id": len(words)}))
            holders.setdefault(own[-1]["id"], []).append(mode)
        words_of.append(own)
    groups: dict[object, Data] = {}
    for word in list(words.values())[size:]:
        if (key := tuple(map(id, holders[word["id"]]))) not in groups:
            label = _label(holders[word["id"]], modes)
            groups[key] = {"label": label, "words": [], "default": False}
        groups[key]["words"].append(word)
    return [{"label": modes[0].label, "words": words_of[0]}, *groups.values()], words_of


def _label(some: list[Mode], modes: list[Mode]) -> str:
    """As few conditions as pick out just those modes."""
    values = {name: {mode.setting[name]: None for mode in some} for name in some[0].setting}

    def picked(names: list[str]) -> int:
        return sum(all(mode.setting[name] in values[name] for name in names) for mode in modes)

    names = list(values)
    if picked(names) > len(some) or any(mode.others for mode in some):
        return "; or ".join(mode.label for mode in some)
    for name in values:
        if picked(fewer := [other for other in names if other != name]) == len(some):
            names = fewer
    return ", ".join(f"{name} = {' or '.join(map(show, values[name]))}" for name in names)
