"""What a snapshot holds: the code of a case, or a layout's table of fields."""

from collections.abc import Iterator
from typing import NamedTuple

from gen.errors import assignments
from gen.expand import Listing, Selection
from gen.lang import show
from gen.model import Layout, Spec
from gen.render import Renderer, printable
from gen.source import SHIPPED, Library
from gen.verify.words import words_of_case

TABLE = SHIPPED / "templates/parts/layout_table.j2"


class Page(NamedTuple):
    spec: Spec
    name: str
    suffix: str
    comment: str  # what starts one
    text: str


def code_pages(library: Library, listings: dict[tuple[Spec, str], Listing]) -> Iterator[Page]:
    render = Renderer(library)
    for (spec, case), listing in listings.items():
        suffix = render.template(listing).suffix
        yield Page(spec, case, suffix, listing.target.comment, render(listing))


def table_pages(library: Library, specs: list[Spec]) -> Iterator[Page]:
    """A table for each setting of the parameters, and then the words of each constant case."""
    render = Renderer(library, str(TABLE))
    for layout in (spec for spec in specs if isinstance(spec, Layout)):
        selections = [Selection(params=variant.settings) for variant in layout.variants()]
        parts = [render.description(layout, selection) or "" for selection in selections]
        for case in layout.cases.values():
            if words := words_of_case(library, layout, case):
                given = assignments({name: show(value) for name, value in case.params.items()})
                spelled = " ".join(f"0x{word:08x}" for word in words)
                parts.append(f"Case {case.name}: {printable(given) or 'no fields'}\n  {spelled}\n")
        yield Page(layout, "fields", ".txt", "#", "\n".join(parts))
