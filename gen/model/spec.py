"""What blocks and layouts have in common."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from gen.errors import Loc, SpecError
from gen.lang import Expr, Text
from gen.model.reading import FALSE, ONE, T, key, read, read_each
from gen.record import Record
from gen.source import Document, Map, Ref, is_shipped


class ArrayDecl(Record):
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
    signed: bool = False

    def __post_init__(self) -> None:
        if self.parts and self.size is not ONE:
            raise SpecError("give 'size' or 'parts', not both", self.size.loc)


class Case(Record):
    """An entry of `cases`: a variant that gets a snapshot and a check."""

    name: str
    loc: Loc
    params: dict[str, Any]
    bases: dict[str, int]
    target: Ref | None = None
    pattern: str | None = None
    words: list[int] | None = None  # of a layout, from a datasheet or a dump
    words_loc: Loc | None = None


class Spec(Record, kw_only=True):
    """A block or a layout."""

    name: str
    path: Path
    loc: Loc
    doc: str = ""
    target: Ref | None = None
    cases: dict[str, Case]  # with none written, the defaults are the one case
    lists_cases: bool
    lineage: tuple[Path, ...]  # its own file, and then its parents

    def is_from_child(self, loc: Loc | None, than: Loc) -> bool:
        """A parent cannot know what its child will change."""
        files = [place.source.path.resolve() for place in (loc or than, than)]
        lineage = [path.resolve() for path in self.lineage]
        return set(files) <= set(lineage) and lineage.index(files[0]) < lineage.index(files[1])


def read_spec(cls: type[T], document: Document, data: Map, /, **given: Any) -> T:
    """A block or a layout, from its `data` and the fields that are its kind's own."""
    cases = read_each(Case, data.section("cases"), "case")
    for name, case in data.section("cases").items():
        loc = case.locs.get("words")
        if loc and data["kind"] != "layout":
            raise SpecError("only the case of a layout has 'words'", loc)
        # A user's overlay is there to change the words of a shipped layout.
        is_moot = loc and is_shipped(loc.source.path) and not is_shipped(document.path)
        words = None if is_moot else cases[name].words
        cases[name] = replace(cases[name], words=words, words_loc=loc)
    given.setdefault("name", document.path.stem)
    given["cases"] = cases or {"default": Case("default", data.loc, {}, {})}
    given["lineage"] = tuple(source.path for source in document.sources)
    return read(cls, data, "a spec", path=document.path, lists_cases=bool(cases), **given)
