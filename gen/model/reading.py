"""Reads a YAML mapping into a dataclass, whose annotations say how each key is to be taken."""

from collections.abc import Iterable, Iterator
from dataclasses import MISSING, field, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

from gen.errors import Loc, Source
from gen.lang import Expr, Text, expression
from gen.record import Record
from gen.source import Map, Ref, plain

T = TypeVar("T")

BUILT_IN = Loc(Source(Path("tilegen"), []), 1)
TRUE, FALSE, ZERO, ONE = (expression(value, BUILT_IN) for value in (True, False, 0, 1))
PROSE = ("doc", "caveat")
NO_TEXT = Text("", BUILT_IN)


def key(name: str, default: Any = MISSING) -> Any:
    """A field of a dataclass whose key in YAML has another name."""
    return field(default=default, metadata={"key": name})


def read(cls: type[T], data: Map, owner: str, **given: Any) -> T:
    """An instance of `cls`. `owner` is for messages. A list or mapping left out is empty."""
    for item in fields(cls):  # type: ignore[arg-type]
        if item.name in given:
            continue
        name = item.metadata.get("key", item.name)
        if item.name == "loc":
            given["loc"] = data.loc
        elif data.get(name) is None and item.default is not MISSING:
            continue
        elif data.get(name) is None and (kind := get_origin(item.type)) in (list, dict):
            given[item.name] = kind()
        else:
            given[item.name] = _take(item.type, data.need(name, owner), data.locs[name], name)
    return cls(**given)


def read_each(cls: type[T], section: Map, what: str) -> dict[str, T]:
    """The entries of a mapping. Each may have a `name`, and as its `loc` where that is written."""
    has_name, entries = "name" in cls.__annotations__, {}
    for name, data in section.items():
        own = {"name": name, "loc": section.key_locs[name]} if has_name else {}
        entries[name] = read(cls, data, f"{what} '{name}'", **own)
    return entries


def _take(annotation: Any, value: Any, loc: Loc, name: str) -> Any:
    kind, inner = get_origin(annotation), get_args(annotation)
    if kind is UnionType:
        return _take(inner[0], value, loc, name)
    if kind is dict and isinstance(value, Map):
        return {key: _take(inner[1], item, value.locs[key], key) for key, item in value.items()}
    if kind is list:
        items = zip(value, value.locs, strict=True)
        return [_take(inner[0], item, loc, name) for item, loc in items if item is not None]
    if annotation is Text:
        return Text(str(value).strip(), loc)
    if annotation in (Expr, Ref):
        return expression(value, loc) if annotation is Expr else Ref(value, loc)
    if isinstance(annotation, type) and is_dataclass(annotation):
        return read(annotation, value, f"'{name}'")
    return value.strip() if name in PROSE and annotation is str else plain(value)


def exprs_in(*parts: Any) -> Iterator[Expr]:
    """The expressions of some records, lists and mappings."""
    for part in filter(None, parts):
        if isinstance(part, Expr):
            yield part
        elif isinstance(part, dict | list | tuple):
            yield from exprs_in(*(part.values() if isinstance(part, dict) else part))
        elif isinstance(part, Record):
            yield from exprs_in(*[value for name, value in vars(part).items() if name[0] != "_"])


def facts_read(exprs: Iterable[Expr]) -> list[str]:
    """The NAME of each `target.NAME` in some expressions."""
    nodes = (node for expr in exprs if "target" in expr.names for node in expr.nodes)
    return sorted({n.value for n in nodes if n.op == "." and n.args[0].value == "target"})
