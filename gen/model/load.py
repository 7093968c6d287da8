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
from gen.source import SUFFIXES, Document, Library, Map, Ref, merge, shipped

_block = lru_cache(maxsize=64)(read_block)
_layout = lru_cache(maxsize=64)(read_layout)
_target = lru_cache(maxsize=64)(read_target)


def load_spec(library: Library, name: str | Path) -> Spec:
    document = library.open(Ref(str(name)))
    if document.kind == "block":
        ref = params_layout(document)
        return _block(document, ref and load_layout(library, ref, document.path))
    if document.kind == "layout":
        return _layout(document)
    hint = "; choose it with -t" if document.kind == "target" else ""
    raise SpecError(f"{short_path(document.path)} is of kind {document.kind}, not a spec{hint}")


def load_specs(library: Library, names: Iterable[str]) -> list[Spec]:
    """Files, names and folders. A folder gives the specs under it that can generate."""
    specs: dict[str, Spec] = {}
    for name in names:
        is_folder = Path(name).is_dir() and name not in shipped("block")
        for spec in _load_folder(library, Path(name)) if is_folder else [load_spec(library, name)]:
            if (other := specs.setdefault(spec.name, spec)).path != spec.path:
                both = f"{short_path(other.path)} and {short_path(spec.path)}"
                raise SpecError(f"{both} have one name, so their output would too")
    return list(specs.values())


def _load_folder(library: Library, folder: Path) -> list[Spec]:
    specs = []
    for path in sorted(folder.rglob("*.y*ml")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix in SUFFIXES and not hidden:
            document = library.open(Ref(str(path)))
            if "patterns" in document.data or document.kind == "layout":
                specs.append(load_spec(library, path))
    if not specs:
        raise SpecError(f"there are no specs in {folder}")
    return specs


def load_layout(library: Library, ref: Ref, user: Path | None = None) -> Layout:
    """A copy beside the spec at `user` counts, even where a shipped parent names the layout."""
    return _layout(library.open(ref, "layout", user))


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
