"""A layout's modes, in each of which every bit belongs to exactly one field."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from math import prod
from typing import Any

from gen import limits
from gen.errors import Problem, SpecError
from gen.lang import Scope, assignments
from gen.model.field import Field
from gen.model.params import Requirement
from gen.model.reading import ZERO
from gen.model.spans import Span
from gen.record import Record

Part = tuple[Span, Field]


class Mode(Record):
    """A legal setting of the fields that some `when` reads."""

    setting: dict[str, Any]
    parts: list[Part]  # the lowest first

    @property
    def label(self) -> str:
        return assignments(self.setting)


def read_modes(
    fields: dict[str, Field], require: list[Requirement], constants: Scope, end: int, fills: bool
) -> list[Mode]:
    """Every mode. The last word ends before bit `end`; with `fills`, a gap is reserved."""
    parts = sorted(((s, f) for f in fields.values() for s in f.spans), key=lambda p: p[0].low)
    conditions = {field.when.source: field.when for field in fields.values() if field.when}
    modes, problems, filler = [], dict[str, Problem](), cache(_reserved)
    for setting in _settings(fields, require, constants):
        scope = constants | setting
        holds = {source: when.holds(scope) for source, when in conditions.items()}
        mode = Mode(setting, [(s, f) for s, f in parts if not f.when or holds[f.when.source]])
        for gap, fault, field, other in list(_faults(mode.parts, end, parts[0][1])):
            if gap and fills:
                mode.parts.append((gap, filler(gap, parts[0][1])))
            elif fault not in problems:
                related = ((f"{other.name} is here", other.loc),) if other else ()
                of_this_mode = mode.label and (field.when or (other and other.when))
                message = f"{fault}, when {mode.label}" if of_this_mode else fault
                problems[fault] = Problem(message, field.bits_loc, related=related)
        mode.parts.sort(key=lambda part: part[0].low)
        modes.append(mode)
    if problems:
        raise SpecError(problems.values())
    if not modes:
        raise SpecError("'require' leaves this layout no mode", require[0].that.loc)
    return modes


def _settings(
    fields: dict[str, Field], require: list[Requirement], constants: Scope
) -> Iterator[dict[str, Any]]:
    def varies(field: Field) -> bool:
        return bool(field.when and field.when.names & fields.keys())

    read = set()
    for when in (field.when for field in fields.values() if field.when):
        read |= (names := when.names & fields.keys())
        if when.asks or any(varies(fields[name]) for name in names):
            message = "'when' can only read fields that are in every mode, as a decoder must"
            raise SpecError(message, when.loc)
    switches = [field for field in fields.values() if field.name in read]
    if prod(1 << field.width for field in switches) > limits.MODES:
        raise SpecError(f"a layout is limited to {limits.MODES} modes", switches[-1].loc)
    known = read | constants.keys()
    decided = [r.that for r in require if not (r.that.asks or r.warn) and r.that.names <= known]
    for values in product(*(_values(field, constants) for field in switches)):
        setting = {field.name: value for field, value in zip(switches, values, strict=True)}
        if all(that.holds(constants | setting) for that in decided if that.names & read):
            yield setting


def _values(switch: Field, constants: Scope) -> list[Any]:
    if switch.when and not switch.when.holds(constants):
        return [switch.default]
    return [value for value, legal in map(switch.decode, range(1 << switch.width)) if legal]


def _reserved(gap: Span, like: Field) -> Field:
    name = f"reserved_{gap.high}_{gap.low}"
    return Field(name, like.loc, like.loc, (gap,), like.constants, reserved=True, value=ZERO)


def _faults(
    parts: list[Part], end: int, first: Field
) -> Iterator[tuple[Span | None, str, Field, Field | None]]:
    """The gap, if it is one; a message; the field at fault; and its neighbour."""

    def bits(span: Span) -> str:
        return f"bit{'s' * (span.width > 1)} {span.text}"

    fix = "give them to a field with 'reserved: true', or write 'unlisted: reserved'"
    free, last = 0, None
    for span, field in parts:
        if last and span.low < free:
            shared = bits(Span(span.low, min(span.high + 1, free) - span.low))
            yield None, f"{last.name} and {field.name} overlap in {shared}", field, last
        elif span.low > free:
            gap = Span(free, span.low - free)
            where = f"between {last.name} and {field.name}" if last else f"below {field.name}"
            yield gap, f"a gap at {bits(gap)}, {where}: {fix}", field, last
        if span.high >= free:
            free, last = span.high + 1, field
    if last and free > end:
        yield None, f"{last.name} runs past the last word, which ends at bit {end - 1}", last, None
    elif free < end:
        gap, where = Span(free, end - free), f", after {last.name}" if last else ""
        yield gap, f"a gap at {bits(gap)}{where}: {fix}", last or first, None
