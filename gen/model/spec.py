"""What blocks and layouts have in common."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gen.errors import Loc, Problem, SpecError
from gen.lang import Expr, Text
from gen.model.record import FALSE, ONE, key, read_each
from gen.source import Document, Ref, is_shipped, ref_at


@dataclass(frozen=True)
class ArrayDecl:
    """An entry of `registers`, before parameters are known."""

    name: str
    loc: Loc
    file: Text
    shape: dict[str, Expr]
    parts: dict[str, Expr]
    size: Expr = ONE
    clobbered: Expr = FALSE
    doc: str = ""
    symbol: Text | None = None
    align: Expr | None = None
    base: Expr | None = None
    is_input: bool = key("input", False)

    def __post_init__(self) -> None:
        if self.parts and self.size is not ONE:
            raise SpecError("give 'size' or 'parts', not both", self.size.loc)


@dataclass(frozen=True)
class Case:
    name: str
    loc: Loc
    params: dict[str, Any]
    bases: dict[str, int]
    target: Ref | None = None
    pattern: str | None = None
    words: list[int] | None = None  # of a layout, from a datasheet or a dump
    words_loc: Loc | None = None


@dataclass(frozen=True, eq=False)
class Spec:
    name: str
    path: Path
    loc: Loc
    doc: str
    target: Ref | None
    cases: dict[str, Case]  # with none written, the defaults are the one case
    lists_cases: bool
    lineage: tuple[Path, ...]  # its own file, and then its parents
    warnings: tuple[Problem, ...]


def spec_keys(document: Document) -> dict[str, Any]:
    """The fields of `Spec`, for either kind's constructor."""
    data, cases = document.data, read_each(Case, document.data.section("cases"), "case")
    for name, case in data.section("cases").items():
        loc = case.locs.get("words")
        if loc and data["kind"] != "layout":
            raise SpecError("only the case of a layout has 'words'", loc)
        # A user's overlay is there to change the words of a shipped layout.
        is_moot = loc and is_shipped(loc.source.path) and not is_shipped(document.path)
        words = None if is_moot else cases[name].words
        cases[name] = replace(cases[name], words=words, words_loc=loc)
    return {
        "name": document.name,
        "path": document.path,
        "loc": data.loc,
        "doc": data.get("doc", "").strip(),
        "target": ref_at(data, "target"),
        "cases": cases or {"default": Case("default", data.loc, {}, {})},
        "lists_cases": bool(cases),
        "lineage": tuple(source.path for source in document.sources),
        "warnings": document.warnings,
    }
