"""Opens specs, and expands them whatever their kind."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from gen import library
from gen.block import Block, Selection, Spec
from gen.errors import Refused, SpecError, short_path
from gen.expand import choose_pattern, expand
from gen.listing import Listing

if TYPE_CHECKING:  # most runs have no layout, so that package is imported on first use
    from gen.layout.spec import Layout


def load(spec: str | Path) -> Spec:
    """Read a spec, by path or by shipped name. Raises SpecError if it has mistakes."""
    document = library.open_document(library.locate(spec, "block"))
    if document.kind == "block":
        return Block(document)
    if document.kind == "layout":
        return load_layout(document.path)
    hint = "; choose it with -t" if document.kind == "target" else ""
    raise SpecError(f"{short_path(document.path)} is of kind {document.kind}, not a spec{hint}")


def load_layout(spec: str | Path) -> Layout:
    from gen.layout.spec import Layout

    return Layout(library.open_named(spec, "layout"))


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


def case_listing(spec: Spec, case: str) -> Listing:
    selection, loc = spec.cases[case]
    try:
        return make_listing(spec, selection)
    except SpecError as error:
        raise error.within(loc).noting(f"in case '{case}'", loc) from None


def suitable_listing(block: Block, selection: Selection) -> tuple[str | None, Listing] | None:
    """A listing for the selection; or else with the parameters of the first case that suits it."""
    target = block.choose_target(selection.target)
    cases = {name: case for name, (case, _) in block.cases.items()}
    for name, case in [(None, selection), *cases.items()]:
        candidate = replace(selection, params=case.params, bases=case.bases)
        try:
            choose_pattern(block, target, candidate, explain=False)
            return name, expand(block, candidate)
        except SpecError as error:  # a case may have parameters of another pattern or target
            if name is None and not isinstance(error, Refused):
                raise
    return None
