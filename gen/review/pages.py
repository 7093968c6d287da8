"""What a snapshot holds: the code of a case, a layout's fields, a spec's rules, or a target."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gen.expand import Listing
from gen.lang import assignments
from gen.model import Block, Layout, Spec
from gen.render import Renderer, Template, printable
from gen.review import meaning
from gen.source import SHIPPED, TARGETS, Document, Library, Ref, is_shipped
from gen.verify.words import words_of_case

TABLE = SHIPPED / "templates/parts/layout_table.j2"


class Page(NamedTuple):
    """The text of one snapshot, before its first lines are added."""

    path: Path  # of the spec or the target
    name: str
    suffix: str
    comment: str  # what starts one
    text: str


def code_pages(library: Library, listings: dict[tuple[Spec, str], Listing]) -> Iterator[Page]:
    """A page for each case of a spec that makes code."""
    render = Renderer(library)
    for (spec, case), listing in listings.items():
        suffix = render.template(listing).suffix
        yield Page(spec.path, case, suffix, listing.target.comment, render(listing))


def table_pages(library: Library, specs: list[Spec]) -> Iterator[Page]:
    """A page for each layout: a table for each setting, and the words of each constant case."""
    template = Template(library, str(TABLE))
    for layout in (spec for spec in specs if isinstance(spec, Layout)):
        parts = list(map(template.describe, layout.variants()))
        for case in layout.cases.values():
            if words := words_of_case(library, layout, case):
                given, spelled = assignments(case.params), " ".join(f"0x{w:08x}" for w in words)
                parts.append(f"Case {case.name}: {printable(given) or 'no fields'}\n  {spelled}\n")
        yield Page(layout.path, "fields", ".txt", "#", "\n".join(parts))


def rule_pages(specs: list[Spec]) -> Iterator[Page]:
    """A page for each block that has rules: to drop one changes the code of no case."""
    for block in specs:
        if isinstance(block, Block) and (lines := meaning.of_rules(block)):
            yield _page_of(block.path, "rules", lines)


def _page_of(path: Path, name: str, lines: Sequence[object]) -> Page:
    return Page(path, name, ".txt", "#", "".join(f"{printable(line)}\n" for line in lines))


def target_pages(library: Library, files: list[Document]) -> Iterator[Page]:
    """For each chip, and each family or file of rows of a user's: how it differs from ours."""
    for file in (
        file for file in files if file.path.parent == TARGETS or not is_shipped(file.path)
    ):
        parents = [source.path for source in file.sources[1:] if is_shipped(source.path)]
        layouts, before = set(file.data.section("layouts")), {}
        if parents:
            before = meaning.of_target(library, library.open(Ref(str(parents[0]))), layouts, False)
        found = meaning.changes(before, meaning.of_target(library, file, layouts, False))
        lines = [f"Compared with {parents[0].stem if parents else 'nothing'}:", *found]
        yield _page_of(file.path, file.kind, lines)
