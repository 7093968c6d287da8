"""From a name or a path to its model. A model is made once, while its files stay the same."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, reduce
from pathlib import Path

from gen.errors import Problem, Refused, SpecError, closest, short_path, unknown
from gen.lang import new_scope
from gen.model.block import Block, params_layout, read_block
from gen.model.isa import Isa
from gen.model.layout import Layout, read_layout
from gen.model.record import BUILT_IN
from gen.model.spec import Spec
from gen.model.step import read_snippets
from gen.model.target import Packing, Target, read_target
from gen.source import (
    Document,
    Library,
    Map,
    Ref,
    differ,
    is_shipped,
    merge,
    own_target_files,
    shipped,
)

MODES = re.compile(r"(:[A-Za-z]\w*[+-]?)+$")
_block = lru_cache(maxsize=64)(read_block)
_target = lru_cache(maxsize=64)(read_target)


def load_spec(library: Library, name: str | Path) -> Spec:
    document = library.open(Ref(str(name)))
    if document.kind == "block":
        return _block_of(library, document)
    if document.kind == "layout":
        layout = read_layout(document)
        library.warn(*layout.warnings)
        return layout
    hint = "; choose it with -t" if document.kind == "target" else ""
    raise SpecError(f"{short_path(document.path)} is of kind {document.kind}, not a spec{hint}")


def load_callee(library: Library, ref: Ref, user: Path) -> Block:
    return _block_of(library, library.open(ref, "block", user))


def _block_of(library: Library, document: Document) -> Block:
    ref = params_layout(document)
    return _block(document, ref and load_layout(library, ref, document.path))


def no_spec(assembly: Path) -> Block:
    """Stands in for the spec of a file that has none."""
    return read_block(Document(assembly, (), Map(BUILT_IN), ()), None)


def load_layout(library: Library, ref: Ref, user: Path | None = None) -> Layout:
    """A copy beside the spec at `user` counts, even where a shipped parent names the layout."""
    layout = read_layout(library.open(ref, "layout", user))
    library.warn(*layout.warnings)
    return layout


def layout_on(library: Library, target: Target, layout: Layout) -> Layout:
    """This target's version of it, with a warning if that is for other chips."""
    layout = overlaid(library, target, layout)
    library.warn(*unsuited(target, layout))
    return layout


def refuse_unsuited(library: Library, target: Target | None, spec: Spec) -> None:
    """For a folder, where a layout for other chips is skipped as a block would be."""
    if target and isinstance(spec, Layout):
        for problem in unsuited(target, overlaid(library, target, spec)):
            raise Refused([problem])


def unsuited(target: Target, layout: Layout) -> Iterator[Problem]:
    if not (when := layout.when):
        return
    reason = f"it needs {when.source.strip()}"
    try:
        if when.holds(new_scope({"target": target.facts}, has=target.has)):
            return
    except SpecError as error:  # it asks about what only other families have
        reason += f" ({error.reason})"
    yield Problem(f"{layout.name} does not suit {target.name}: {reason}", when.loc)


def overlaid(library: Library, target: Target, layout: Layout) -> Layout:
    """The layout; or the one that this target has in its place."""
    ref = target.layouts.get(layout.name)
    if ref and _is_from_shipped(ref):  # its generation's, under one name
        is_unsuited = any(unsuited(target, layout))
        original = shipped("layout").get(layout.name)
        if original and differ(layout.path, original) and (is_unsuited or not layout.when):
            used = "that is used, without this file's edits" if is_unsuited else "this file is used"
            message = f"{target.name} has its own {layout.name}, and {used}"
            cure = "'when' says which chips this file is for"
            library.warn(Problem(f"{message}; {cure}", layout.loc))
        return load_layout(library, ref).under(layout.name) if is_unsuited else layout
    if ref:
        return load_layout(library, ref)
    own = [name for name, ref in target.layouts.items() if not _is_from_shipped(ref)]
    if meant := closest(layout.name, own):
        overlay = library.open(target.layouts[meant], "layout")
        parents = [source.path.stem for source in overlay.sources]
        if layout.name in parents and meant not in parents:
            raise SpecError(unknown("layout", meant, parents[1:]), target.layouts[meant].loc)
    return layout


def _is_from_shipped(ref: Ref) -> bool:
    return bool(ref.loc and is_shipped(ref.loc.source.path))


def load_target(library: Library, ref: Ref) -> Target:
    """Modes follow the name, as in gfx942:xnack+."""
    modes = found[0] if (found := MODES.search(ref.name)) else ""
    document = library.open(Ref(ref.name.removesuffix(modes), ref.loc), "target")
    target = _target(document, tuple(modes.split(":")[1:]), ref.loc if modes else None)
    scope = new_scope({"target": target.facts}, has=target.has)
    for rule in target.require:
        if not rule.that.holds(scope):
            about = (loc for key, loc in target.locs.items() if f"target.{key}" in rule.that.source)
            problem = Problem(rule.message(scope), next(about, target.loc))
            if not rule.warn:
                raise SpecError([problem])
            library.warn(problem)
    return target


def known_targets(
    library: Library, like: Target | None = None, user: Path | None = None
) -> list[Target]:
    """The shipped ones, and then those of the project: the one round `user`, or else this one."""
    targets = [load_target(library, Ref(name)) for name in shipped("target")]
    for path in own_target_files(user):
        try:
            document = Library().open(Ref(str(path)))
            if document.kind == "target" and "instruction_set" in document.data:
                targets.append(load_target(library, Ref(str(path))))
        except SpecError as error:  # nobody has asked for this one
            library.warn(
                *(
                    replace(p, message=f"{p.message} (so {path.stem} is left out)")
                    for p in error.problems
                )
            )
    return [t for t in targets if not like or t.instruction_set == like.instruction_set]


def load_packing(library: Library, target: Target) -> Packing:
    """That of the target's `packing` file; with none, the target brings its own."""
    if "word" in target.snippets and not target.packing:
        return Packing.of(target.snippets, target.facts)
    if not target.packing:
        message = f"to pack a layout, {target.name} needs 'packing', or a snippet called 'word'"
        raise SpecError(message, target.loc)
    return _packing(library.open(target.packing, "target"))


@lru_cache(maxsize=16)
def _packing(file: Document) -> Packing:
    file.data.section("snippets").need("word", "a 'packing' file's 'snippets'")
    return Packing.of(read_snippets(file.data), file.data.section("tables"))


def load_isa(library: Library, refs: Iterable[Ref], *owners: Target | Spec) -> Isa:
    """Some files, and over them the rows that a target or a block brings."""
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
    return Isa(data)


def _is_whole(row: Map) -> bool:
    """Such a row replaces one of its name, which may have been shipped after it was written."""
    has_types = "formula" in row and ("type" in row or "values" in row)
    return (
        "operands" in row and "like" not in row and (has_types or "reads" in row or "writes" in row)
    )
