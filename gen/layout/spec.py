"""A layout spec: fields that account for every bit, in every mode."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from math import prod

from gen import limits
from gen.block import Spec
from gen.errors import Problem, SpecError, assignments, unknown
from gen.expr import new_scope
from gen.layout.field import Field, mentions
from gen.library import Document
from gen.params import read_requirements
from gen.values import show

WORD = 32


class Layout(Spec):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        section = self.data.need("fields", "a layout")
        self.fields = {name: Field(name, section) for name in section}
        if not self.fields:
            raise SpecError("a layout needs at least one field", section.loc)
        self.require = read_requirements(self.data)
        top = max(field.high for field in self.fields.values())
        self.sizes: list[int] = sorted(self.data.get("words", [top // WORD + 1]))
        self._check_names()
        self.modes = list(self._modes())
        if problems := self._tiling_problems():
            raise SpecError(problems)

    def _check_names(self) -> None:
        fields = self.fields.values()
        exprs = [
            e for f in fields for e in (f.value, f.when, f.only_if, f.item_bits, f.length) if e
        ]
        for expr in [*exprs, *(requirement.that for requirement in self.require)]:
            for name in mentions(expr) - self.fields.keys():
                raise SpecError(unknown("field", name, self.fields), expr.loc.find(name))

    def _modes(self) -> Iterator[tuple[str, list[Field]]]:
        """Each legal setting of the fields that some `when` reads, and the fields that it has."""
        conditions = [field.when for field in self.fields.values() if field.when]
        for when in conditions:
            if mentions(when) != when.names or any(self.fields[name].when for name in when.names):
                message = "'when' can only read fields that are in every mode, as a decoder must"
                raise SpecError(message, when.loc)
        switches = [f for f in self.fields.values() if any(f.name in c.names for c in conditions)]
        if prod(1 << field.width for field in switches) > limits.MODES:
            raise SpecError(f"a layout is limited to {limits.MODES} modes", switches[-1].loc)
        domains = [[v for v, ok in map(f.decode, range(1 << f.width)) if ok] for f in switches]
        for values in product(*domains):
            setting = {field.name: value for field, value in zip(switches, values, strict=True)}
            scope = new_scope(setting)
            decided = [
                r.that for r in self.require if mentions(r.that) == r.that.names <= set(setting)
            ]
            if all(that.holds(scope) for that in decided):
                fields = [f for f in self.fields.values() if not f.when or f.when.holds(scope)]
                label = assignments({name: show(value) for name, value in setting.items()})
                yield label, sorted(fields, key=lambda field: field.low)

    def _tiling_problems(self) -> list[Problem]:
        problems: dict[str, Problem] = {}
        for mode, fields in self.modes:
            for fault, field, other in _faults(fields, self.sizes[-1] * WORD):
                related = ((f"{other.name} is here", other.loc),) if other else ()
                message = (
                    f"{fault}, when {mode}"
                    if mode and (field.when or (other and other.when))
                    else fault
                )
                problems.setdefault(
                    fault, Problem(message, field.data.locs["bits"], related=related)
                )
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
