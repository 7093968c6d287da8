"""A block spec: read once, and then expanded for any number of variants."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gen.errors import Loc, Problem, SpecError, unknown
from gen.lang import CONSTANTS, Expr, Text, expr_at, expressions
from gen.model.kernel import Kernel, read_kernel
from gen.model.layout import Layout
from gen.model.meaning import Meaning, read_meaning
from gen.model.params import Param, Requirement, read_params, read_requirements, schedule
from gen.model.record import read_each
from gen.model.spec import ArrayDecl, Spec, spec_keys
from gen.model.step import Step, read_snippets, read_steps, with_waits
from gen.source import Document, Map, Ref, extend, merge, plain, ref_at

PATTERN_KEYS = ("doc", "when", "steps", "waits", "drain")


@dataclass(frozen=True, eq=False)
class Body:
    """The part of a spec that a pattern may override."""

    params: dict[str, Param] = field(default_factory=dict)
    tables: dict[str, Any] = field(default_factory=dict)
    columns: dict[Loc, tuple[str, set[str]]] = field(default_factory=dict)
    lets: dict[str, Expr] = field(default_factory=dict)
    require_after: dict[str | None, list[Requirement]] = field(default_factory=dict)
    arrays: dict[str, ArrayDecl] = field(default_factory=dict)
    snippets: dict[str, tuple[Step, ...]] = field(default_factory=dict)
    notes: tuple[Text, ...] = ()
    _computes: Map | None = None
    _kernel: Map | None = None

    @cached_property
    def kernel(self) -> Kernel | None:
        return None if self._kernel is None else read_kernel(self._kernel)

    @cached_property
    def computes(self) -> Meaning | None:
        """Read on first use, since a parent may leave it unfinished."""
        return None if self._computes is None else read_meaning(self._computes, "'computes'")


@dataclass(frozen=True, eq=False)
class Pattern:
    name: str
    doc: str
    when: Expr | None
    steps: tuple[Step, ...]
    is_auto: bool  # all of it has `waits: auto`
    overrides: dict[str, Loc]  # the keys that it lays over the spec
    _layers: tuple[Map, Map]

    @cached_property
    def body(self) -> Body:
        return _read_body(extend(*self._layers))


@dataclass(frozen=True, eq=False)
class Block(Spec):
    body: Body
    patterns: dict[str, Pattern]
    default_pattern: str
    default_pattern_loc: Loc | None
    params_from: Ref | None
    layout_params: tuple[str, ...]  # those that `params_from` gave
    own_rows: Map  # its `instructions` and `types`, for `load_isa`


def params_layout(document: Document) -> Ref | None:
    return ref_at(document.data.section("params_from"), "layout")


def read_block(document: Document, layout: Layout | None) -> Block:
    """`layout` is the one that `params_layout` names."""
    params = _params_of(layout, document.data["params_from"]) if layout else Map(document.data.loc)
    data = merge(Map(params.loc, params=params), document.data) if layout else document.data
    section = data.section("patterns")
    if "best" in section:
        message = "'best' stands for the first pattern that applies; choose another name"
        raise SpecError(message, section.key_locs["best"])
    return Block(
        **spec_keys(document),
        body=_read_body(data),
        patterns={name: _read_pattern(name, section[name], data) for name in section},
        default_pattern=data.get("default_pattern", "best"),
        default_pattern_loc=data.locs.get("default_pattern"),
        params_from=params_layout(document),
        layout_params=tuple(params),
        own_rows=data.only("instructions", "types"),
    )


def _params_of(layout: Layout, data: Map) -> Map:
    """A parameter for each field that can be set. The layout checks its value, when packed."""
    fields = {name: item for name, item in layout.fields.items() if not item.always_derived}
    for name in set(left_out := data.get("except", ())) - layout.fields.keys():
        raise SpecError(unknown("field", name, fields), data.locs["except"].find(name))
    params = Map(data.loc)
    for name, param in layout.params.items():
        own = Map(param.loc, default=param.default, choices=param.choices, doc=param.doc)
        params.put(name, own, param.loc, param.loc)
    for name, item in fields.items():
        if name not in left_out:
            params.put(name, Map(item.loc, type=item.type, doc=item.doc), item.loc, item.loc)
    return params


def _read_pattern(name: str, data: Map, spec: Map) -> Pattern:
    overrides = data.without(*PATTERN_KEYS)
    waiting = merge(spec.only("waits", "drain"), data.only("waits", "drain"))
    return Pattern(
        name=name,
        doc=(data.get("doc") or "").strip(),
        when=expr_at(data, "when"),
        steps=with_waits(read_steps(data.need("steps", f"pattern '{name}'")), waiting),
        is_auto=waiting.get("waits") == "auto",
        overrides=overrides.key_locs,
        _layers=(spec, overrides),
    )


def _read_body(data: Map) -> Body:
    _refuse_clashes(data)
    lets = expressions(data.section("let"))
    arrays = read_each(ArrayDecl, data.section("registers"), "array")
    notes = data.get("notes")
    return Body(
        params=read_params(data.section("params"), data.section("tables")),
        tables=plain(data.section("tables")),
        columns=dict(_columns(data.section("tables"))),
        lets=lets,
        require_after=schedule(
            read_requirements(data), [*lets, *data.section("kernel").section("lds"), *arrays]
        ),
        arrays=arrays,
        snippets=read_snippets(data),
        notes=tuple(map(Text, notes, notes.locs)) if notes else (),
        _computes=data.get("computes"),
        _kernel=data.get("kernel"),
    )


def _columns(tables: Map) -> Iterator[tuple[Loc, tuple[str, set[str]]]]:
    """Where each cell of a table's rows is named: its column, and those of its row."""
    for table in tables.values():
        rows = (
            table.values() if isinstance(table, Map) else table if isinstance(table, list) else ()
        )
        for row in rows:
            if isinstance(row, Map):
                own = set(map(str, row))
                yield from ((loc, (str(column), own)) for column, loc in row.key_locs.items())


def _refuse_clashes(data: Map) -> None:
    seen: dict[str, Loc] = {}
    sections = {name: data.section(name) for name in ("params", "tables", "let", "registers")}
    sections |= {name: data.section("kernel").section(name) for name in ("args", "lds")}
    sections["launch"] = data.section("kernel").section("let")
    for section, entries in sections.items():
        for name, loc in entries.key_locs.items():
            if name == "target" or name in CONSTANTS:
                raise SpecError(f"'{name}' is built in; choose another name", loc)
            has_overlay = section == "let" and isinstance(data.section("tables").get(name), Map)
            if name in seen and not has_overlay:
                related = (("it is also defined here", seen[name]),)
                raise SpecError([Problem(f"'{name}' has two meanings", loc, related=related)])
            seen[name] = loc
