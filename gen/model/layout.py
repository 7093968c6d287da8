"""A layout spec, for one setting of its parameters."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import chain, product
from math import prod
from typing import Any

from gen import limits
from gen.errors import Problem, SpecError, unknown
from gen.lang import Expr, Scope, new_scope, show
from gen.model.field import Field, read_field
from gen.model.modes import Mode, read_modes
from gen.model.params import Param, Requirement, misused_choices, read_params, read_requirements
from gen.model.reading import read
from gen.model.spans import WORD
from gen.model.spec import ArrayDecl, Spec, read_spec
from gen.source import Document, Map, plain

DESCRIPTOR = "D"  # the array that a layout's own code builds it in

Settings = tuple[tuple[str, Any], ...]


class Layout(Spec):
    """A spec of kind `layout`, for one setting of its parameters."""

    fields: dict[str, Field]
    require: list[Requirement]
    sizes: list[int]  # in words
    modes: list[Mode]
    into: ArrayDecl | None
    params: dict[str, Param]
    settings: dict[str, Any]  # their values
    constants: Scope  # those, and its tables
    document: Document
    when: Expr | None = None  # the chips that it suits

    def split(self, given: Mapping[str, Any]) -> tuple["Layout", dict[str, Any]]:
        """This layout with the parameters among `given`; and the rest, which are its fields."""
        chosen = {n: self.params[n].accept(v) for n, v in given.items() if n in self.params}
        rest = {name: value for name, value in given.items() if name not in chosen}
        if chosen.items() <= self.settings.items():
            return self, rest
        return read_layout(self.document, self.name, tuple((self.settings | chosen).items())), rest

    def variants(self) -> list["Layout"]:
        """One for each setting of the parameters that have `choices`, or are flags."""
        domains = {
            name: param.choices or ([False, True] if param.type == "flag" else [param.default])
            for name, param in self.params.items()
        }
        if prod(map(len, domains.values())) > limits.MODES:
            raise SpecError(f"'params' is limited to {limits.MODES} settings", self.loc)
        settings = product(*domains.values())
        return [self.split(dict(zip(domains, each, strict=True)))[0] for each in settings]

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """What a field is when it is not given: None if it must be. Code 0 may have a name."""
        tested = {n for rule in self.require if rule.that.may_be_none for n in rule.that.names}
        values = {name: field.default for name, field in self.fields.items()}
        for name, field in self.fields.items():
            is_always_there = not (field.only_if or self.has_a_mode(field) or name in tested)
            if field.default is None and field.codes and is_always_there:
                name_of_zero, _ = field.decode(0)
                values[name] = name_of_zero if isinstance(name_of_zero, str) else None
        return values

    def has_a_mode(self, field: Field) -> bool:
        """Whether other fields decide if it is there."""
        return bool(field.when and field.when.names - self.constants.keys())

    @cached_property
    def present(self) -> list[Field]:
        """The fields that some mode has, with these parameters."""
        somewhere = {field for mode in self.modes for _, field in mode.parts}
        return [field for field in self.fields.values() if field in somewhere]

    @cached_property
    def derived(self) -> list[Field]:
        """Each after those that it follows from."""
        ordered = _in_order(self.fields, lambda field: [field.value])
        return [field for field in ordered if field.value]

    @cached_property
    def reading_order(self) -> list[Field]:
        """Each after those that say whether it is there, and how long it is."""
        return _in_order(self.fields, lambda f: [*f.conditions, f.item_bits, f.length])


@lru_cache(maxsize=2 * limits.MODES)
def read_layout(document: Document, name: str = "", chosen: Settings = ()) -> Layout:
    """The model of a layout, with the parameters that are `chosen`, and perhaps another name."""
    data, params = document.data, _read_params(document.data)
    settings = {name: param.default for name, param in params.items()} | dict(chosen)
    constants = new_scope(plain(data.section("tables")) | settings)
    section, into = data.need("fields", "a layout"), data.section("into")
    if not section:
        raise SpecError("a layout needs at least one field", section.loc)
    try:
        fields = {n: read_field(n, section[n], section.key_locs[n], constants) for n in section}
        require = read_requirements(data)
        _check_names(fields, require, constants)
        sizes = sorted(data.get("words", [max(f.high for f in fields.values()) // WORD + 1]))
        modes = read_modes(fields, require, constants, sizes[-1] * WORD, "unlisted" in data)
    except SpecError as error:
        raise error.within(None, {name: show(value) for name, value in settings.items()}) from None
    own: dict[str, Any] = {"name": name or document.path.stem, "document": document}
    own |= {"params": params, "settings": settings, "constants": constants, "require": require}
    own["into"] = read(ArrayDecl, into, "'into'", name=DESCRIPTOR) if "file" in into else None
    layout = read_spec(Layout, document, data, fields=fields, sizes=sizes, modes=modes, **own)
    if problems := [*_never_equal(layout), *_circles(layout)]:
        raise SpecError(problems)
    return layout


def _read_params(data: Map) -> dict[str, Param]:
    params = read_params(data.section("params"), data.section("tables"))
    for name, param in params.items():
        if param.default is None or param.type == "list":
            raise SpecError(f"'{name}' needs a 'default': an integer, a flag or a name", param.loc)
    return params


def _between_fields(fields: dict[str, Field], require: list[Requirement]) -> Iterator[Expr]:
    exprs = ((f.value, f.when, f.only_if, f.item_bits, f.length) for f in fields.values())
    return filter(None, [*chain(*exprs), *(requirement.that for requirement in require)])


def _check_names(fields: dict[str, Field], require: list[Requirement], constants: Scope) -> None:
    for name in fields.keys() & constants.keys():
        message = f"'{name}' has two meanings: it is a parameter or table too"
        raise SpecError(message, fields[name].loc)
    for expr in _between_fields(fields, require):
        for name in sorted(expr.mentions):
            if name not in fields and (name in expr.asks or name not in constants):
                known = [*fields, *(key for key in constants if not key.startswith("_"))]
                raise SpecError(unknown("field", name, known), expr.loc.find(name))


def _never_equal(layout: Layout) -> Iterator[Problem]:
    named: dict[str, Any] = {name: it for name, it in layout.params.items() if it.choices}
    for name, field in layout.fields.items():
        varies = isinstance(layout.document.data["fields"][name].get("choices"), str)
        if field.choices and not varies:
            named[name] = replace(field, default=layout.defaults[name])
    for expr in _between_fields(layout.fields, layout.require):
        yield from (problem for _, problem in misused_choices(expr, named))


def _circles(layout: Layout) -> Iterator[Problem]:
    """Two fields may each follow from the other, if `none` leaves one of them to the user."""
    waiting = {field.name for field in layout.derived if field.always_derived}
    for field in layout.derived:
        if field.value and field.always_derived and (names := field.value.names & waiting):
            message = f"{field.name} follows from {min(names)}, in a cycle; make one of them 'none'"
            yield Problem(message, field.value.loc)
        waiting.discard(field.name)


def _in_order(
    fields: dict[str, Field], reads: Callable[[Field], Iterable[Expr | None]]
) -> list[Field]:
    """Each field after those that it reads. In a cycle, the first in the file goes first."""
    graph = {
        name: sorted({n for e in reads(field) if e for n in e.names if n in fields} - {name})
        for name, field in fields.items()
    }
    while True:
        try:
            return [fields[name] for name in TopologicalSorter(graph).static_order()]
        except CycleError as error:
            first = next(name for name in fields if name in error.args[1])
            graph[first] = [name for name in graph[first] if name not in error.args[1]]
