"""A chip: its register files, operand syntax, features and spellings."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from gen import library
from gen.data import Map, plain
from gen.errors import Loc, SpecError, unknown
from gen.expr import Expr, Text, expr_at, expressions, new_scope, text_at
from gen.params import Param, read_params
from gen.schema import SHIPPED
from gen.steps import Step, read_snippets
from gen.values import Value


@dataclass(frozen=True, eq=False)
class RegisterFile:
    name: str
    bits: int
    count: Expr | None
    align: Expr
    hint: Text

    def alignment(self, size: int) -> int:
        if size not in self._alignments:
            self._alignments[size] = self.align.integer(new_scope({"size": size}), "'align'", 1)
        return self._alignments[size]

    @cached_property
    def _alignments(self) -> dict[int, int]:
        return {}


class Target(Value):
    def __init__(self, document: library.Document) -> None:
        data = self.data = document.data
        self.path = document.path
        self.name = self.text = self.label = document.name
        if document.path.parent == SHIPPED / "specs/targets/families":
            raise SpecError(f"{self.name} is a family; choose a chip, or extend it")
        self.cpu: str = data.get("cpu", self.name)
        self.instruction_set: str = data.need("instruction_set", "a target")
        self.comment: str = data.get("comment", "//")
        self.lanes: int = data.get("lanes", 1)
        self.features = data.section("features")
        self.renames = data.section("rename")
        self.params: dict[str, Param] = read_params(data.section("params"), data.section("tables"))
        self.lets = expressions(data.section("let"))
        self.files = {name: _read_file(name, f) for name, f in data.section("files").items()}
        operand = data.section("operand")
        self.syntax: dict[str, Text] = {form: text_at(operand, form) for form in operand}
        self.spells_numbers = "one" in self.syntax and "number" in self.syntax["one"].names

    @cached_property
    def snippets(self) -> dict[str, tuple[Step, ...]]:
        return read_snippets(self.data)

    @cached_property
    def members(self) -> dict[str, Any]:
        own = {"name": self.name, "cpu": self.cpu, "lanes": self.lanes, "features": self.features}
        own |= {"instruction_set": self.instruction_set, "files": self.data.section("files")}
        return {name: plain(fact) for name, fact in {**self.data.section("tables"), **own}.items()}

    def member(self, name: str) -> Any:
        if name not in self.members:
            raise SpecError(unknown(f"fact of {self.name}:", name, self.members))
        return self.members[name]

    def has(self, feature: str) -> bool:
        # Families list every feature, so that a misspelt one is not quietly false.
        if feature not in self.features:
            raise SpecError(unknown("feature", feature, self.features))
        return bool(self.features[feature])


def _read_file(name: str, data: Map) -> RegisterFile:
    return RegisterFile(
        name=name,
        bits=data.need("bits", f"register file '{name}'"),
        count=expr_at(data, "count") if "count" in data else None,
        align=expr_at(data, "align", 1),
        hint=text_at(data, "hint"),
    )


def load_target(reference: str | Path, loc: Loc | None = None) -> Target:
    return _target_of(library.open_named(reference, "target", loc))


_target_of = lru_cache(maxsize=64)(Target)


def shipped_targets(instruction_set: str | None = None) -> list[Target]:
    targets = map(load_target, library.shipped("specs/targets"))
    return [target for target in targets if instruction_set in (None, target.instruction_set)]
