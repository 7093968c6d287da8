"""From a name or a path to its model. A model is made once, while its files stay the same."""

from collections.abc import Iterable
from functools import lru_cache, reduce
from pathlib import Path

from gen.errors import SpecError, closest, short_path, unknown
from gen.model.block import Block, params_layout, read_block
from gen.model.isa import Isa
from gen.model.layout import Layout, read_layout
from gen.model.record import BUILT_IN
from gen.model.spec import Spec
from gen.model.step import Step, read_snippets
from gen.model.target import Target, read_target
from gen.source import Document, Library, Map, Ref, merge, shipped

_block = lru_cache(maxsize=64)(read_block)
_layout = lru_cache(maxsize=64)(read_layout)
_target = lru_cache(maxsize=64)(read_target)


def load_spec(library: Library, name: str | Path) -> Spec:
    document = library.open(Ref(str(name)))
    if document.kind == "block":
        ref = params_layout(document)
        return _block(document, ref and load_layout(library, ref, document.path))
    if document.kind == "layout":
        layout = _layout(document)
        library.warn(*layout.warnings)
        return layout
    hint = "; choose it with -t" if document.kind == "target" else ""
    raise SpecError(f"{short_path(document.path)} is of kind {document.kind}, not a spec{hint}")


def load_layout(library: Library, ref: Ref, user: Path | None = None) -> Layout:
    """A copy beside the spec at `user` counts, even where a shipped parent names the layout."""
    layout = _layout(library.open(ref, "layout", user))
    library.warn(*layout.warnings)
    return layout


def layout_on(library: Library, target: Target, layout: Layout) -> Layout:
    """The layout; or the overlay that this target has in its place."""
    if layout.name in target.layouts:
        return load_layout(library, target.layouts[layout.name])
    if meant := closest(layout.name, target.layouts):
        overlay = library.open(target.layouts[meant], "layout")
        parents = [source.path.stem for source in overlay.sources]
        if layout.name in parents and meant not in parents:
            raise SpecError(unknown("layout", meant, parents[1:]), target.layouts[meant].loc)
    return layout


def load_target(library: Library, ref: Ref) -> Target:
    return _target(library.open(ref, "target"))


def shipped_targets(library: Library, like: Target | None = None) -> list[Target]:
    targets = (load_target(library, Ref(name)) for name in shipped("target"))
    return [t for t in targets if not like or t.instruction_set == like.instruction_set]


def load_packing(library: Library, target: Target) -> tuple[Step, ...]:
    """The steps that build one word of a layout."""
    if not target.packing:
        raise SpecError(f"to pack a layout, {target.name} needs 'packing'", target.loc)
    return _word_steps(library.open(target.packing, "target"))


@lru_cache(maxsize=16)
def _word_steps(packing: Document) -> tuple[Step, ...]:
    packing.data.section("snippets").need("word", "a 'packing' file's 'snippets'")
    return read_snippets(packing.data)["word"]


def load_isa(library: Library, refs: Iterable[Ref], *owners: Target | Spec) -> Isa:
    """Some files, and over them the rows that a target or a block brings."""
    bringing = [owner for owner in owners if isinstance(owner, Target | Block) and owner.own_rows]
    return _isa(tuple(library.open(ref, "isa") for ref in refs), *bringing)


@lru_cache(maxsize=128)
def _isa(files: tuple[Document, ...], *owners: Target | Block) -> Isa:
    layers = [*(file.data for file in files), *(owner.own_rows for owner in owners)]
    return Isa(reduce(merge, layers, Map(BUILT_IN)))
