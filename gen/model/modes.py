"""A layout's modes, in each of which every bit belongs to exactly one field."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from math import prod
from typing import Any

from gen import limits, work
from gen.errors import Problem, SpecError
from gen.lang import Expr, Scope, assignments
from gen.model.field import Field
from gen.model.params import Requirement
from gen.model.reading import ZERO
from gen.model.spans import Span
from gen.record import Record

Part = tuple[Span, Field]
Setting = dict[str, Any]  # of the switches: the fields that some `when` reads


class Mode(Record):
    """A legal setting of the fields that some `when` reads."""

    setting: dict[str, Any]
    parts: list[Part]  # the lowest first
    others: int = 0  # further settings that have the same fields, where there are too many to list

    @property
    def label(self) -> str:
        return assignments(self.setting) + f" or {self.others} more settings" * bool(self.others)


def read_modes(
    fields: dict[str, Field], require: list[Requirement], constants: Scope, end: int, fills: bool
) -> list[Mode]:
    """Every mode. The last word ends before bit `end`; with `fills`, a gap is reserved."""
    parts = sorted(((s, f) for f in fields.values() for s in f.spans), key=lambda p: p[0].low)
    conditions = {field.when.source: field.when for field in fields.values() if field.when}
    modes, problems, filler = [], dict[str, Problem](), cache(_reserved)
    for setting, others in _settings(fields, require, constants):
        scope = constants | setting
        holds = {source: when.holds(scope) for source, when in conditions.items()}
        present = [(s, f) for s, f in parts if not f.when or holds[f.when.source]]
        mode = Mode(setting, present, others)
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
) -> list[tuple[Setting, int]]:
    """Every legal one, if they are few. Otherwise enough that each bit meets all its cases."""

    def varies(field: Field) -> bool:
        return bool(field.when and field.when.names & fields.keys())

    whens = {field: field.when for field in fields.values() if field.when}
    read = {name for when in whens.values() for name in when.names & fields.keys()}
    for when in whens.values():
        if when.asks or any(varies(fields[name]) for name in when.names & read):
            message = "'when' can only read fields that are in every mode, as a decoder must"
            raise SpecError(message, when.loc)
    switches, known = [f for f in fields.values() if f.name in read], read | constants.keys()
    rules = [r.that for r in require if not (r.that.asks or r.warn) and r.that.names <= known]
    rules = [that for that in rules if that.names & read]
    if prod(1 << field.width for field in switches) <= limits.MODES:
        return [(setting, 0) for setting in _legal(switches, rules, constants)]
    groups = []
    for names in _independent(whens, rules, read):
        own = [switch for switch in switches if switch.name in names]
        tests = list({when.source: when for when in whens.values() if when.names & names}.values())
        legal = _legal(own, [that for that in rules if that.names & names], constants)
        groups.append(_distinct(legal, own, tests, constants))
    if sum(map(len, groups)) - len(groups) >= limits.MODES:
        message = f"a layout is limited to {limits.MODES} modes with different fields"
        raise SpecError(message, switches[-1].loc)
    if not all(groups):
        return []
    usual = {name: value for group in groups for name, value in group[0][0].items()}
    rest = [(usual | setting, others) for group in groups for setting, others in group[1:]]
    return [(usual, prod(1 + group[0][1] for group in groups) - 1), *rest]


def _legal(switches: list[Field], rules: list[Expr], constants: Scope) -> Iterator[Setting]:
    if (bits := sum(field.width for field in switches)) > limits.SWITCH_BITS:
        names = ", ".join(field.name for field in switches)
        message = f"fields that choose a mode together are limited to {limits.SWITCH_BITS} bits"
        raise SpecError(f"{message}, and {names} have {bits}; split one", switches[-1].loc)
    for values in product(*(_values(field, constants) for field in switches)):
        setting = {field.name: value for field, value in zip(switches, values, strict=True)}
        if all(that.holds(constants | setting) for that in rules):
            yield setting


def _independent(whens: dict[Field, Expr], rules: list[Expr], read: set[str]) -> list[set[str]]:
    """The switches, in groups that share no condition, no rule and no bit of the layout."""
    groups: list[tuple[set[str], int]] = []
    ties = [(when.names & read, field.place(-1)) for field, when in whens.items()]
    for names, bits in [*ties, *((that.names & read, 0) for that in rules)]:
        for other in [other for other in groups if other[0] & names or other[1] & bits]:
            groups.remove(other)
            names, bits = names | other[0], bits | other[1]
        groups.append((names, bits))
    return [names for names, _ in groups if names]


def _distinct(
    settings: Iterator[Setting], switches: list[Field], tests: list[Expr], constants: Scope
) -> list[tuple[Setting, int]]:
    """One setting for each outcome of the tests, the default first; and how many are like it."""
    default, alike = {field.name: field.default for field in switches}, dict[Any, list[Setting]]()
    with work.metered("finding the modes", "let fewer bits choose them"):
        for setting in sorted(settings, key=default.__ne__):
            work.spend(sum(4 + len(test.nodes) for test in tests))
            scope = constants | setting
            alike.setdefault(tuple(test.holds(scope) for test in tests), []).append(setting)
    return [(first, len(rest)) for first, *rest in alike.values()]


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
