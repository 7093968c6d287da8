"""A block spec, compiled once and then expanded for any number of variants."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from gen.data import Map, merge
from gen.errors import Loc, Problem, SpecError
from gen.expr import CONSTANTS, Expr, Text, expr_at, expressions
from gen.library import Document
from gen.overlay_traps import overlay_traps
from gen.params import Param, Requirement, read_params, read_requirements, schedule
from gen.registers import ArrayDecl, read_arrays
from gen.steps import Step, read_snippets, read_steps
from gen.target import Target, load_target, shipped_targets

PATTERN_KEYS = ("doc", "when", "steps")


@dataclass(frozen=True)
class Selection:
    """One variant of a spec. What is left out takes its default."""

    target: Target | None = None
    pattern: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    bases: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Body:
    """The part of a spec that a pattern may override."""

    data: Map
    params: dict[str, Param]
    lets: dict[str, Expr]
    require_after: dict[str | None, list[Requirement]]
    arrays: dict[str, ArrayDecl]
    snippets: dict[str, tuple[Step, ...]]
    notes: list[Text]


@dataclass(frozen=True, eq=False)
class Pattern:
    name: str
    doc: str
    when: Expr | None
    steps: tuple[Step, ...]
    overrides: Map
    base: Body

    @cached_property
    def body(self) -> Body:
        if traps := list(overlay_traps(self.base.data, self.overrides)):
            raise SpecError(traps)
        return read_body(merge(self.base.data, self.overrides)) if self.overrides else self.base


class Spec:
    """What blocks and layouts have in common."""

    def __init__(self, document: Document) -> None:
        self.document, self.data = document, document.data
        self.name: str = document.name
        self.path: Path = document.path
        self.doc: str = self.data.get("doc", "").strip()

    @cached_property
    def target(self) -> Target:
        return load_target(self.data.need("target", self.name), self.data.locs["target"])

    @cached_property
    def cases(self) -> dict[str, tuple[Selection, Loc]]:
        section = self.data.section("cases")
        cases = {name: (_read_case(section[name]), section.key_locs[name]) for name in section}
        return cases or {"default": (Selection(), self.data.loc)}

    def choose_target(self, target: Target | None) -> Target:
        if target is None:
            return self.target
        if "target" in self.data and target.instruction_set != self.target.instruction_set:
            raise SpecError(
                f"{self.name} is written for the {self.target.instruction_set} instruction set, "
                f"and {target.name} has {target.instruction_set}",
                self.data.locs["target"],
            )
        return target


class Block(Spec):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.body = read_body(self.data)
        section = self.data.section("patterns")
        if "best" in section:
            message = "'best' stands for the first pattern that applies; choose another name"
            raise SpecError(message, section.key_locs["best"])
        self.patterns = {name: self._read_pattern(name, section[name]) for name in section}
        self.default_pattern: str = self.data.get("default_pattern", "best")

    @property
    def targets(self) -> list[Target]:
        """The shipped targets of its instruction set, and those that it names."""
        shipped = shipped_targets(self.target.instruction_set)
        return list({target.path: target for target in [*shipped, *self._own_targets]}.values())

    def has(self, target: Target, feature: str) -> bool:
        """A feature that only the spec's own targets know of is absent from the others."""
        if feature not in target.features and any(feature in t.features for t in self._own_targets):
            return False
        return target.has(feature)

    @property
    def _own_targets(self) -> list[Target]:
        return [self.target, *(case.target for case, _ in self.cases.values() if case.target)]

    def _read_pattern(self, name: str, data: Map) -> Pattern:
        return Pattern(
            name=name,
            doc=(data.get("doc") or "").strip(),
            when=None if data.get("when") is None else expr_at(data, "when"),
            steps=read_steps(data.need("steps", f"pattern '{name}'")),
            overrides=data.without(*PATTERN_KEYS),
            base=self.body,
        )


def read_body(data: Map) -> Body:
    _refuse_clashes(data)
    lets, arrays = expressions(data.section("let")), read_arrays(data.section("registers"))
    notes = data.get("notes")
    return Body(
        data=data,
        params=read_params(data.section("params"), data.section("tables")),
        lets=lets,
        require_after=schedule(read_requirements(data), [*lets, *arrays]),
        arrays=arrays,
        snippets=read_snippets(data),
        notes=[Text(*pair) for pair in zip(notes, notes.locs, strict=True)] if notes else [],
    )


def _refuse_clashes(data: Map) -> None:
    seen: dict[str, Loc] = {}
    for section in ("params", "tables", "let", "registers"):
        for name, loc in data.section(section).key_locs.items():
            if name == "target" or name in CONSTANTS:
                raise SpecError(f"'{name}' is built in; choose another name", loc)
            if name in seen:
                related = (("it is also defined here", seen[name]),)
                raise SpecError([Problem(f"'{name}' has two meanings", loc, related=related)])
            seen[name] = loc


def _read_case(data: Map) -> Selection:
    target = load_target(data["target"], data.locs["target"]) if "target" in data else None
    return Selection(target, data.get("pattern"), data.section("params"), data.section("bases"))
