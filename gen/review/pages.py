"""What a snapshot holds: the code of a case, or a layout's table of fields."""

from collections.abc import Iterator
from typing import NamedTuple

from gen.expand import Listing
from gen.lang import assignments
from gen.model import Layout, Spec
from gen.render import Renderer, Template, printable
from gen.source import SHIPPED, Library
from gen.verify.words import words_of_case

TABLE = SHIPPED / "templates/parts/layout_table.j2"


class Page(NamedTuple):
    """The text of one snapshot, before its first lines are added."""

    spec: Spec
    name: str
    suffix: str
    comment: str  # what starts one
    text: str


def code_pages(library: Library, listings: dict[tuple[Spec, str], Listing]) -> Iterator[Page]:
    """A page for each case of a spec that makes code."""
    render = Renderer(library)
    for (spec, case), listing in listings.items():
        suffix = render.template(listing).suffix
        yield Page(spec, case, suffix, listing.target.comment, render(listing))


def table_pages(library: Library, specs: list[Spec]) -> Iterator[Page]:
    """A page for each layout: a table for each setting, and the words of each constant case."""
    template = Template(library, str(TABLE))
    for layout in (spec for spec in specs if isinstance(spec, Layout)):
        parts = list(map(template.describe, layout.variants()))
        for case in layout.cases.values():
            if words := words_of_case(library, layout, case):
                given, spelled = assignments(case.params), " ".join(f"0x{w:08x}" for w in words)
                parts.append(f"Case {case.name}: {printable(given) or 'no fields'}\n  {spelled}\n")
        yield Page(layout, "fields", ".txt", "#", "\n".join(parts))
