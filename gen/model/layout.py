"""A layout spec, for one setting of its parameters."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, product
from math import prod
from typing import Any

from gen import limits
from gen.errors import Loc, Problem, SpecError, assignments, unknown
from gen.lang import Expr, Scope, expr_at, new_scope, show
from gen.model.field import Field, read_field
from gen.model.modes import Mode, read_modes
from gen.model.params import Param, Requirement, outside_choices, read_params, read_requirements
from gen.model.record import read
from gen.model.spans import WORD
from gen.model.spec import ArrayDecl, Spec, spec_keys
from gen.source import Document, Map, plain

DESCRIPTOR = "D"  # the array that a layout's own code builds it in

Settings = tuple[tuple[str, Any], ...]


@dataclass(frozen=True, eq=False)
class Layout(Spec):
    fields: dict[str, Field]
    require: list[Requirement]
    sizes: list[int]  # in words
    modes: list[Mode]
    into: ArrayDecl | None
    when: Expr | None  # the chips that it suits
    params: dict[str, Param]
    settings: dict[str, Any]  # their values
    constants: Scope  # those, and its tables
    _document: Document

    @property
    def fields_loc(self) -> Loc:
        return self._document.data.key_locs["fields"]

    def split(self, given: Mapping[str, Any]) -> tuple["Layout", dict[str, Any]]:
        """This layout with the parameters among `given`; and the rest, which are its fields."""
        chosen = {n: self.params[n].accept(v) for n, v in given.items() if n in self.params}
        rest = {name: value for name, value in given.items() if name not in chosen}
        if chosen.items() <= self.settings.items():
            return self, rest
        return read_layout(self._document, self.name, tuple((self.settings | chosen).items())), rest

    def under(self, name: str) -> "Layout":
        return read_layout(self._document, name)

    def variants(self) -> list["Layout"]:
        """One for each setting of the parameters that have `choices`, or are flags."""
        domains = {
            name: param.choices or ([False, True] if param.type == "flag" else [param.default])
            for name, param in self.params.items()
        }
        if prod(map(len, domains.values())) > limits.MODES:
            raise SpecError(f"'params' is limited to {limits.MODES} settings", self.loc)
        settings = (
            dict(zip(domains, values, strict=True)) for values in product(*domains.values())
        )
        return [self.split(setting)[0] for setting in settings]

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """What expressions see of a field that is not given. One left at zero has that value."""
        tested = {
            name for rule in self.require if rule.that.may_be_none for name in rule.that.names
        }
        values = {name: field.default for name, field in self.fields.items()}
        for name, field in self.fields.items():
            if field.default is None and not (
                field.conditions or field.item_bits or name in tested
            ):
                value, legal = field.decode(0)
                values[name] = value if legal else None
        return values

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
    keys = spec_keys(document)
    keys["name"] = name or document.name
    layout = Layout(
        **keys,
        fields=fields,
        require=require,
        sizes=sizes,
        modes=modes,
        into=read(ArrayDecl, into, "'into'", name=DESCRIPTOR) if "file" in into else None,
        when=expr_at(data, "when"),
        params=params,
        settings=settings,
        constants=constants,
        _document=document,
    )
    return replace(
        layout,
        warnings=(*layout.warnings, *_never_equal(layout), *_circles(layout), *_unheeded(layout)),
    )


def settings_text(layout: Layout) -> str:
    return assignments({name: show(value) for name, value in layout.settings.items()})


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
        raise SpecError(
            f"'{name}' has two meanings: it is a parameter or table too", fields[name].loc
        )
    for expr in _between_fields(fields, require):
        for name in sorted(expr.mentions):
            if name not in fields and (name in expr.asks or name not in constants):
                known = [*fields, *(key for key in constants if not key.startswith("_"))]
                raise SpecError(unknown("field", name, known), expr.loc.find(name))


def _never_equal(layout: Layout) -> Iterator[Problem]:
    choices = {name: param.choices for name, param in layout.params.items()}
    for name, field in layout.fields.items():
        varies = isinstance(layout._document.data["fields"][name].get("choices"), str)
        choices[name] = None if varies else field.choices
    for expr in _between_fields(layout.fields, layout.require):
        for name, value in expr.compares:
            if (legal := choices.get(name)) and value not in legal:
                yield outside_choices(expr, name, value, legal)


def _unheeded(layout: Layout) -> Iterator[Problem]:
    for name, field in layout.fields.items():
        keys = layout._document.data["fields"][name].only("min", "max", "choices", "encode")
        for key in keys if field.item_bits else ():
            yield Problem(f"{name} is a list, on which '{key}' has no effect", keys.key_locs[key])


def _circles(layout: Layout) -> Iterator[Problem]:
    """Two fields may each follow from the other, if `none` leaves one of them to the user."""
    waiting = {field.name for field in layout.derived if field.always_derived}
    for field in layout.derived:
        if field.value and field.always_derived and (names := field.value.names & waiting):
            message = f"{field.name} follows from {min(names)}, in a cycle, and so from its default"
            yield Problem(message, field.value.loc)
        waiting.discard(field.name)


def _in_order(
    fields: dict[str, Field], reads: Callable[[Field], Iterable[Expr | None]]
) -> list[Field]:
    """Each field after those that it reads. In a cycle, the first in the file goes first."""
    position = {name: n for n, name in enumerate(fields)}
    waits_for = {
        name: {n for expr in reads(field) if expr for n in expr.names if n in fields} - {name}
        for name, field in fields.items()
    }
    readers: dict[str, list[str]] = {name: [] for name in fields}
    for name, names in waits_for.items():
        for other in names:
            readers[other].append(name)
    ordered: dict[str, Field] = {}
    ready = [name for name in reversed(fields) if not waits_for[name]]
    while len(ordered) < len(fields):
        name = ready.pop() if ready else _first_in_a_cycle(waits_for, position)
        ordered[name], waits_for[name] = fields[name], set()
        for reader in readers[name]:
            if name in waits_for[reader]:
                waits_for[reader].remove(name)
                ready += [reader] if not waits_for[reader] else []
    return list(ordered.values())


def _first_in_a_cycle(waits_for: dict[str, set[str]], position: dict[str, int]) -> str:
    path = [next(name for name, names in waits_for.items() if names)]
    while (name := min(waits_for[path[-1]])) not in path:
        path.append(name)
    return min(path[path.index(name) :], key=position.__getitem__)
