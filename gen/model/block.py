"""A block spec: read once, and then expanded for any number of variants."""

from collections.abc import Callable, Iterable
from dataclasses import field
from functools import cache, cached_property, reduce
from typing import Any

from gen.errors import Loc, SpecError, unknown
from gen.lang import CONSTANTS, Expr, Text
from gen.model.kernel import Kernel, read_kernel
from gen.model.layout import Layout
from gen.model.meaning import Meaning, read_meaning
from gen.model.params import Param, Requirement, read_params, read_requirements, schedule
from gen.model.reading import BUILT_IN, TRUE, read, read_each
from gen.model.spec import ArrayDecl, Spec, read_spec
from gen.model.step import Step, read_snippets, read_steps, with_waits
from gen.record import Record
from gen.source import Document, Map, Ref, extend, merge, ref_at

PATTERN_KEYS = ("doc", "when", "steps", "waits", "drain")


class Body(Record):
    """The part of a spec that a pattern may override."""

    params: dict[str, Param] = field(default_factory=dict)
    tables: dict[str, Any] = field(default_factory=dict)
    lets: dict[str, Expr] = field(default_factory=dict, metadata={"key": "let"})
    require_after: dict[str | None, list[Requirement]] = field(default_factory=dict)
    arrays: dict[str, ArrayDecl] = field(default_factory=dict)
    snippets: dict[str, tuple[Step, ...]] = field(default_factory=dict)
    notes: list[Text] = field(default_factory=list)
    written: Map = field(default_factory=lambda: Map(BUILT_IN))  # for the places of its keys

    @cached_property
    def kernel(self) -> Kernel | None:
        return read_kernel(self.written["kernel"]) if "kernel" in self.written else None

    @cached_property
    def computes(self) -> Meaning | None:
        """Read on first use, since a parent may leave it unfinished."""
        data = self.written.get("computes")
        return None if data is None else read_meaning(data, "'computes'")


class Pattern(Record):
    """One way to write a block: its steps, and what it lays over the spec."""

    name: str
    steps: tuple[Step, ...]
    overrides: Map
    _spec: Map
    doc: str = ""
    when: Expr | None = None

    @cached_property
    def body(self) -> Body:
        return _read_body(extend(self._spec, self.overrides))


class Option(Record):
    """Keys that lie over the spec, in the variants where `when` holds."""

    name: str
    when: Expr
    overrides: Map
    doc: str = ""

    @property
    def require(self) -> list[Requirement]:
        layers = self.overrides, self.overrides.section("kernel")
        return [rule for layer in layers for rule in read_requirements(layer)]

    @property
    def steps(self) -> list[Step]:
        """Those of its snippets."""
        layers = [self.overrides, *filter(None, self.overrides.section("patterns").values())]
        return [step for it in layers for steps in read_snippets(it).values() for step in steps]


class Choice(Record):
    """An entry of `choose`: parameters for the launches where `when` holds."""

    loc: Loc
    params: dict[str, Any]
    when: Expr = TRUE


class Block(Spec):
    """A spec of kind `block`, which may be a whole kernel."""

    body: Body
    patterns: dict[str, Pattern]
    params_from: Ref | None
    layout_params: tuple[str, ...]  # those that `params_from` gave
    own_rows: Map  # its `instructions` and `types`, for `load_isa`
    options: list[Option]
    choose: list[Choice]
    _read_with: Callable[[tuple[Option, ...]], "Block"]
    default_pattern: Ref = Ref("best")

    def with_options(self, options: Iterable[Option]) -> "Block":
        """The spec as it is written, with just these laid over it, in order."""
        return self._read_with(tuple(options))


def params_layout(document: Document) -> Ref | None:
    """The layout whose fields a block offers as its parameters, if any."""
    return ref_at(document.data.section("params_from"), "layout")


def read_block(document: Document, layout: Layout | None) -> Block:
    """The model of a block. `layout` is the one that `params_layout` names."""
    params = _params_of(layout, document.data["params_from"]) if layout else Map(document.data.loc)
    data = merge(Map(params.loc, params=params), document.data) if layout else document.data
    options = [_read_option(name, entry) for name, entry in data.section("options").items()]
    choose = [read(Choice, entry, "an entry of 'choose'") for entry in data.get("choose", ())]
    own: dict[str, Any] = {"params_from": params_layout(document), "layout_params": tuple(params)}
    own |= {"options": options, "choose": choose, "own_rows": data.only("instructions", "types")}

    @cache
    def read_with(chosen: tuple[Option, ...]) -> Block:
        whole = reduce(extend, (option.overrides for option in chosen), data)
        parts = {"body": _read_body(whole), "patterns": _read_patterns(whole)}
        return read_spec(Block, document, whole, _read_with=read_with, **parts, **own)

    return read_with(())


def _read_option(name: str, data: Map) -> Option:
    overrides = data.without("doc", "when")
    return read(Option, data, f"option '{name}'", name=name, overrides=overrides)


def _read_patterns(spec: Map) -> dict[str, Pattern]:
    if "best" in (section := spec.section("patterns")):
        message = "'best' stands for the first pattern that applies; choose another name"
        raise SpecError(message, section.key_locs["best"])
    return {name: _read_pattern(name, section[name], spec) for name in section}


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
    waiting = merge(spec.only("waits", "drain"), data.only("waits", "drain"))
    steps = with_waits(read_steps(data.need("steps", f"pattern '{name}'")), waiting)
    rest = data.without(*PATTERN_KEYS)
    return read(Pattern, data, name, name=name, steps=steps, overrides=rest, _spec=spec)


def _read_body(data: Map) -> Body:
    _refuse_clashes(data)
    params = read_params(data.section("params"), data.section("tables"))
    arrays = read_each(ArrayDecl, data.section("registers"), "array")
    names = [*data.section("let"), *data.section("kernel").section("lds"), *arrays]
    own: dict[str, Any] = {"require_after": schedule(read_requirements(data), names)}
    own["notes"] = list(map(Text, notes, notes.locs)) if (notes := data.get("notes")) else []
    own["snippets"] = read_snippets(data)
    return read(Body, data, "", params=params, arrays=arrays, written=data, **own)


def _refuse_clashes(data: Map) -> None:
    seen: dict[str, Loc] = {}
    sections = {name: data.section(name) for name in ("params", "tables", "let", "registers")}
    sections |= {name: data.section("kernel").section(name) for name in ("args", "lds")}
    sections["launch"] = data.section("kernel").section("let")
    for entries in sections.values():
        for name, loc in entries.key_locs.items():
            if name == "target" or name in CONSTANTS:
                raise SpecError(f"'{name}' is built in; choose another name", loc)
            if name in seen:
                error = SpecError(f"'{name}' has two meanings; rename one", loc)
                raise error.noting("it is also defined here", seen[name])
            seen[name] = loc
