"""A layout spec: fields that account for every bit, in every mode."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, product
from math import prod

from gen import limits
from gen.errors import Loc, Problem, SpecError, assignments, unknown
from gen.lang import Expr, new_scope, show
from gen.model.field import Field, read_field
from gen.model.params import Requirement, outside_choices, read_requirements
from gen.model.record import read
from gen.model.spec import ArrayDecl, Spec, spec_keys
from gen.source import Document

WORD = 32
DESCRIPTOR = "D"  # the array that a layout's own code builds it in


@dataclass(frozen=True)
class Mode:
    """A legal setting of the fields that some `when` reads."""

    label: str
    fields: list[Field]  # the lowest first


@dataclass(frozen=True, eq=False)
class Layout(Spec):
    fields: dict[str, Field]
    fields_loc: Loc
    require: list[Requirement]
    sizes: list[int]  # in words
    modes: list[Mode]
    into: ArrayDecl | None


def read_layout(document: Document) -> Layout:
    data = document.data
    section = data.need("fields", "a layout")
    fields = {name: read_field(name, section[name], section.key_locs[name]) for name in section}
    if not fields:
        raise SpecError("a layout needs at least one field", section.loc)
    require, into = read_requirements(data), data.section("into")
    _check_names(fields, require)
    keys = spec_keys(document)
    keys["warnings"] += tuple(_never_equal(fields, require))
    layout = Layout(
        **keys,
        fields=fields,
        fields_loc=data.key_locs["fields"],
        require=require,
        sizes=sorted(data.get("words", [max(f.high for f in fields.values()) // WORD + 1])),
        modes=list(_modes(fields, require)),
        into=read(ArrayDecl, into, "'into'", name=DESCRIPTOR) if "file" in into else None,
    )
    if problems := _tiling_problems(layout):
        raise SpecError(problems)
    return layout


def _between_fields(fields: dict[str, Field], require: list[Requirement]) -> Iterator[Expr]:
    exprs = ((f.value, f.when, f.only_if, f.item_bits, f.length) for f in fields.values())
    return filter(None, [*chain(*exprs), *(requirement.that for requirement in require)])


def _never_equal(fields: dict[str, Field], require: list[Requirement]) -> Iterator[Problem]:
    for expr in _between_fields(fields, require):
        for name, value in expr.compares:
            if (choices := fields[name].choices) and value not in choices:
                yield outside_choices(expr, name, value, choices)


def _check_names(fields: dict[str, Field], require: list[Requirement]) -> None:
    for expr in _between_fields(fields, require):
        for name in expr.mentions - fields.keys():
            raise SpecError(unknown("field", name, fields), expr.loc.find(name))


def _modes(fields: dict[str, Field], require: list[Requirement]) -> Iterator[Mode]:
    conditions = [field.when for field in fields.values() if field.when]
    for when in conditions:
        if when.mentions != when.names or any(fields[name].when for name in when.names):
            message = "'when' can only read fields that are in every mode, as a decoder must"
            raise SpecError(message, when.loc)
    switches = [f for f in fields.values() if any(f.name in c.names for c in conditions)]
    if prod(1 << field.width for field in switches) > limits.MODES:
        raise SpecError(f"a layout is limited to {limits.MODES} modes", switches[-1].loc)
    domains = [[v for v, ok in map(f.decode, range(1 << f.width)) if ok] for f in switches]
    for values in product(*domains):
        setting = {field.name: value for field, value in zip(switches, values, strict=True)}
        scope = new_scope(setting)
        decided = [r.that for r in require if r.that.mentions == r.that.names <= set(setting)]
        if all(that.holds(scope) for that in decided):
            present = [f for f in fields.values() if not f.when or f.when.holds(scope)]
            label = assignments({name: show(value) for name, value in setting.items()})
            yield Mode(label, sorted(present, key=lambda field: field.low))


def _tiling_problems(layout: Layout) -> list[Problem]:
    problems: dict[str, Problem] = {}
    for mode in layout.modes:
        for fault, field, other in _faults(mode.fields, layout.sizes[-1] * WORD):
            related = ((f"{other.name} is here", other.loc),) if other else ()
            of_this_mode = mode.label and (field.when or (other and other.when))
            message = f"{fault}, when {mode.label}" if of_this_mode else fault
            problems.setdefault(fault, Problem(message, field.bits_loc, related=related))
    return list(problems.values())


def _faults(fields: list[Field], end: int) -> Iterator[tuple[str, Field, Field | None]]:
    def bits(high: int, low: int) -> str:
        return f"bits {high}:{low}" if high > low else f"bit {low}"

    cure = "give them to a field with 'reserved: true'"
    last: Field | None = None
    for field in fields:
        free = last.high + 1 if last else 0
        if last and field.low < free:
            shared = bits(min(field.high, last.high), field.low)
            yield f"{last.name} and {field.name} overlap in {shared}", field, last
        elif field.low > free:
            where = f"between {last.name} and {field.name}" if last else f"below {field.name}"
            yield f"a gap at {bits(field.low - 1, free)}, {where}: {cure}", field, last
        last = field if field.high >= free else last
    if last and last.high >= end:
        yield f"{last.name} runs past the last word, which ends at bit {end - 1}", last, None
    elif last and last.high < end - 1:
        yield f"a gap at {bits(end - 1, last.high + 1)}, after {last.name}: {cure}", last, None
