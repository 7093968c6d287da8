"""From a name or a path to its model. A model is made once, while its files stay the same."""

import re
from collections.abc import Iterable
from functools import lru_cache, reduce
from pathlib import Path

from gen.errors import Problem, Refused, SpecError, short_path
from gen.model.block import Block, params_layout, read_block
from gen.model.isa import Isa
from gen.model.layout import Layout, read_layout
from gen.model.reading import BUILT_IN, facts_read, read
from gen.model.spec import Spec
from gen.model.step import read_snippets
from gen.model.target import Packing, Target, read_target
from gen.source import Document, Library, Map, Ref, is_shipped, merge, shipped
from gen.source.library import refs_in

MODES = re.compile(r"(:[A-Za-z]\w*[+-]?)+$")
_block = lru_cache(maxsize=64)(read_block)
_target = lru_cache(maxsize=64)(read_target)


def load_spec(library: Library, name: str | Path) -> Spec:
    """A block or a layout, as a user names it."""
    document = library.open(Ref(str(name)))
    if document.kind == "block":
        return load_block(library, Ref(str(name)))
    if document.kind == "layout":
        return read_layout(document)
    hint = "; choose it with -t" if document.kind == "target" else ""
    raise SpecError(f"{short_path(document.path)} is of kind {document.kind}, not a spec{hint}")


def load_block(library: Library, ref: Ref, user: Path | None = None) -> Block:
    """A block. A copy beside the spec at `user` counts, even where a shipped parent names it."""
    layout = params_layout(document := library.open(ref, "block", user))
    return _block(document, layout and load_layout(library, layout, document.path))


def no_spec(assembly: Path) -> Block:
    """Stands in for the spec of a file that has none."""
    return read_block(Document(assembly, (), Map(BUILT_IN), Map(BUILT_IN)), None)


def load_layout(library: Library, ref: Ref, user: Path | None = None) -> Layout:
    """A layout, found as `load_block` finds a block."""
    return read_layout(library.open(ref, "layout", user))


def layout_on(library: Library, target: Target | None, layout: Layout) -> Layout:
    """The version of a layout that a target has, which must suit it."""
    if target is None:
        chips = known_targets(library.scout, user=layout.path)
        if others := [chip.name for chip in chips if layout.name in chip.layouts]:
            raise Refused(f"{layout.name} differs by chip, as on {others[0]}; choose one with -t")
        return layout
    layout = overlaid(library, target, layout)
    if layout.when and (reason := _why_unsuited(target, layout)):
        raise Refused(f"{layout.name} does not suit {target.name}: {reason}", layout.when.loc)
    return layout


def _why_unsuited(target: Target, layout: Layout) -> str:
    if not (when := layout.when):
        return ""
    try:
        return "" if when.holds(target.scope) else f"it needs {when.source.strip()}"
    except SpecError as error:  # it asks about what only other families have
        return f"it needs {when.source.strip()} ({error.reason.partition('; known')[0]})"


def overlaid(library: Library, target: Target, layout: Layout) -> Layout:
    """The layout; or the one that this target has in its place."""
    if not (ref := target.layouts.get(layout.name)):
        return layout
    if not (ref.loc and is_shipped(ref.loc.source.path)):
        return load_layout(library, ref)
    # A shipped chip names its generation's. A user's file says by `when` if it is for this chip.
    if layout.when and not _why_unsuited(target, layout):
        return layout
    version = read_layout(library.open(ref, "layout", layout.path), layout.name)
    if not layout.when and layout.path not in version.lineage:
        message = f"{target.name} has its own {layout.name}, which does not extend this file"
        raise SpecError(f"{message}; add a 'when' that says which chips this is for", layout.loc)
    return version


@lru_cache(maxsize=64)
def load_target(library: Library, ref: Ref) -> Target:
    """A chip. Its modes follow the name, as in gfx942:xnack+."""
    modes = found[0] if (found := MODES.search(ref.name)) else ""
    document = library.open(Ref(ref.name.removesuffix(modes), ref.loc), "target")
    target = _target(document, tuple(modes.split(":")[1:]), ref.loc if modes else None)
    for rule in target.require:
        if not rule.that.holds(target.scope):
            about = (target.locs[key] for key in facts_read([rule.that]) if key in target.locs)
            problem = Problem(rule.message(target.scope), next(about, target.loc))
            if not rule.warn:
                raise SpecError([problem])
            library.warn(problem)
    return target


def known_targets(
    library: Library, like: Target | None = None, user: Path | None = None
) -> list[Target]:
    """The shipped chips and then the project's; or those with the instruction set of `like`."""
    refs = [Ref(name) for name in shipped("target")]
    for path in library.own_targets(user).values():
        if "instruction_set" in library.scout.open(ref := Ref(str(path))).data:
            refs.append(ref)
    targets = [load_target(library, ref) for ref in refs]
    return [t for t in targets if not like or t.instruction_set == like.instruction_set]


def load_whole(library: Library, documents: list[Document]) -> None:
    """Read all that some targets and files of rows say or name, so that any mistake shows."""
    for data, path in ((d.data, d.path) for d in documents if d.kind == "target"):
        read_snippets(data)
        for ref in refs_in(data.section("layouts")).values():
            load_layout(library, ref)
        if "instruction_set" in data and path.parent.name != "families":
            target = load_target(library, Ref(str(path)))
            isa = load_isa(library, target.isa.values(), target)
            for rows in [*(library.open(ref, "isa").data for ref in target.isa.values()), data]:
                isa.read_all(rows)
            if target.packing:
                load_packing(library, target)
    refs = [ref for document in documents for ref in refs_in(document.data.section("isa")).values()]
    used = {source for ref in refs for source in library.open(ref, "isa").sources}
    files = tuple(document for document in documents if document.kind == "isa")
    for file in (file for file in files if file.sources[0] not in used):
        others = (library.open(Ref(name), "isa") for name in shipped("isa"))  # it may be `like` any
        _isa((*others, *files, file)).read_all(file.data)


def load_packing(library: Library, target: Target) -> Packing:
    """How a target builds descriptors: by its `packing` file, or else its own snippet."""
    return _packing(library.open(target.packing or Ref(str(target.path)), "target"))


@lru_cache(maxsize=16)
def _packing(file: Document) -> Packing:
    if "word" not in (snippets := read_snippets(file.data)):
        message = f"to pack a layout, {file.path.stem} needs 'packing', or a snippet called 'word'"
        raise SpecError(message, file.data.loc)
    return read(Packing, file.data.section("tables"), "", steps=snippets["word"])


def load_isa(library: Library, refs: Iterable[Ref], *owners: Target | Spec) -> Isa:
    """Some files of rows, and over them the rows that a target or a block brings."""
    bringing = [owner for owner in owners if isinstance(owner, Target | Block) and owner.own_rows]
    return _isa(tuple(library.open(ref, "isa") for ref in refs), *bringing)


@lru_cache(maxsize=128)
def _isa(files: tuple[Document, ...], *owners: Target | Block) -> Isa:
    data = reduce(merge, (file.data for file in files), Map(BUILT_IN))
    for owner in owners:
        own, rows = owner.own_rows.section("instructions"), data.section("instructions")
        kept = rows.without(*(name for name in own if _is_whole(own.section(name))))
        data.put("instructions", kept, rows.loc, rows.loc)
        data = merge(data, owner.own_rows)
    return read(Isa, data, "rows", _data=data)


def _is_whole(row: Map) -> bool:
    """Such a row replaces one of its name, which may have been shipped after it was written."""
    has_types = "formula" in row and ("type" in row or "values" in row)
    has_uses = has_types or "reads" in row or "writes" in row
    return "operands" in row and "like" not in row and has_uses
