"""Reads a YAML mapping into a dataclass, whose annotations say how each key is to be taken."""

from collections.abc import Iterator
from dataclasses import MISSING, field, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

from gen.errors import Loc, Source
from gen.lang import Expr, Text, expression
from gen.source import Map, Ref, plain

T = TypeVar("T")

BUILT_IN = Loc(Source(Path("tilegen"), []), 1)
TRUE, FALSE, ZERO, ONE = (expression(value, BUILT_IN) for value in (True, False, 0, 1))
PROSE = ("doc", "caveat")
NO_TEXT = Text("", BUILT_IN)


def key(name: str, default: Any = MISSING) -> Any:
    """For a field whose key has another name."""
    return field(default=default, metadata={"key": name})


def read(cls: type[T], data: Map, owner: str, **given: Any) -> T:
    """`owner` is for messages. A list or a mapping that is left out is empty."""
    for item in fields(cls):  # type: ignore[arg-type]
        name, kind = item.metadata.get("key", item.name), get_origin(item.type)
        if item.name in given:
            continue
        if item.name == "loc":
            given["loc"] = data.loc
        elif name in data or (item.default is MISSING and kind not in (list, dict)):
            given[item.name] = _take(item.type, data.need(name, owner), data.locs[name], name)
        elif item.default is MISSING:
            given[item.name] = [] if kind is list else {}
    return cls(**given)


def read_each(cls: type[T], section: Map, what: str) -> dict[str, T]:
    """Entries that know their own `name`, and where that is written."""
    return {
        name: read(cls, data, f"{what} '{name}'", name=name, loc=section.key_locs[name])
        for name, data in section.items()
    }


def _take(annotation: Any, value: Any, loc: Loc, name: str) -> Any:
    kind, inner = get_origin(annotation), get_args(annotation)
    if kind is UnionType:
        return _take(inner[0], value, loc, name)
    if kind is dict and isinstance(value, Map):
        return {key: _take(inner[1], item, value.locs[key], key) for key, item in value.items()}
    if kind is list:
        return [_take(inner[0], *pair, name) for pair in zip(value, value.locs, strict=True)]
    if annotation is Text:
        return Text(str(value).strip(), loc)
    if annotation in (Expr, Ref):
        return expression(value, loc) if annotation is Expr else Ref(value, loc)
    if isinstance(annotation, type) and is_dataclass(annotation):
        return read(annotation, value, f"'{name}'")
    return value.strip() if name in PROSE and annotation is str else plain(value)


def exprs_in(*parts: Any) -> Iterator[Expr]:
    """The expressions of some records, lists and mappings."""
    for part in parts:
        if isinstance(part, Expr):
            yield part
        elif isinstance(part, dict | list | tuple):
            yield from exprs_in(*(part.values() if isinstance(part, dict) else part))
        elif is_dataclass(part) and not isinstance(part, Loc | Ref):
            names = [item.name for item in fields(part) if not item.name.startswith("_")]
            yield from exprs_in(*(getattr(part, name) for name in names))
