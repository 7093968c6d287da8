"""Opens specs, and expands them whatever their kind."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, cast

from gen import library
from gen.block import Block, Selection, Spec
from gen.errors import SpecError, short_path
from gen.expand import expand
from gen.listing import Listing

if TYPE_CHECKING:  # most runs have no layout, so that package is imported on first use
    from gen.layout.spec import Layout


def load(spec: str | Path) -> Spec:
    """Read a spec, by path or by shipped name. Raises SpecError if it has mistakes."""
    document = library.open_document(library.locate(spec, "block"))
    if document.kind == "block":
        return Block(document)
    if document.kind == "layout":
        from gen.layout.pack import layout_of

        return layout_of(document)
    hint = "; choose it with -t" if document.kind == "target" else ""
    raise SpecError(f"{short_path(document.path)} is of kind {document.kind}, not a spec{hint}")


def load_layout(spec: str | Path) -> Layout:
    from gen.layout.pack import layout_of

    return layout_of(library.open_named(spec, "layout"))


def load_all(references: Iterable[str]) -> list[Spec]:
    """Load files, names and folders. A folder gives the specs under it that can generate."""
    specs: dict[Path, Spec] = {}
    for reference in references:
        found = _load_folder(Path(reference)) if _is_folder(reference) else [load(reference)]
        specs.update((spec.path, spec) for spec in found)
    names: dict[str, Path] = {}
    for path, spec in specs.items():
        if names.setdefault(spec.name, path) != path:
            both = f"{short_path(names[spec.name])} and {short_path(path)}"
            raise SpecError(f"{both} have one name, so their output would too")
    return list(specs.values())


def _is_folder(reference: str) -> bool:
    return Path(reference).is_dir() and reference not in library.shipped("specs")


def _load_folder(folder: Path) -> list[Spec]:
    specs = []
    for path in sorted(folder.rglob("*.y*ml")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix in library.SUFFIXES and not hidden:
            data = library.open_document(library.locate(path, "block")).data
            if "patterns" in data or data["kind"] == "layout":
                specs.append(load(path))
    if not specs:
        raise SpecError(f"there are no specs in {folder}")
    return specs


def make_listing(spec: Spec, selection: Selection) -> Listing:
    if isinstance(spec, Block):
        return expand(spec, selection)
    from gen.layout.build import build

    return build(cast("Layout", spec), selection)
