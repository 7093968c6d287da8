"""Finds the specs that a command names, and accounts for the other files of its folders."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gen.cli.terminal import say
from gen.errors import SpecError, short_path
from gen.model import Spec, load_spec
from gen.render import printable
from gen.source import SUFFIXES, Document, Library, Ref, shipped

NOT_NEEDED = "no spec, and not needed here"
NAMED = 12  # files for each reason; the rest are counted


@dataclass
class Found:
    """The specs that a command names, and the other files of its folders."""

    specs: list[Spec] = field(default_factory=list)
    in_folders: set[Spec] = field(default_factory=set)
    others: dict[Path, str] = field(default_factory=dict)  # and why each is no spec
    parts: list[Document] = field(default_factory=list)  # the targets and files of rows

    def take_parts(self) -> list[Document]:
        """The targets and files of rows, which then no longer count as passed over."""
        self.others = {path: why for path, why in self.others.items() if why != NOT_NEEDED}
        return self.parts

    def name_the_rest(self, library: Library) -> None:
        """Call it last: a parent or a target that the run has read was not passed over."""
        read = {path.resolve() for path in library.files}
        by_reason: dict[str, list[str]] = {}
        for path, reason in self.others.items():
            if path.resolve() not in read:
                by_reason.setdefault(reason, []).append(printable(path))
        for reason, names in by_reason.items():
            names.sort(key=lambda name: ".y" not in name.lower())
            more = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
            say(f"passed over ({reason}): {', '.join(names[:NAMED])}{more}")


def folders_among(names: Iterable[str]) -> list[Path]:
    """Those of a command's names that mean folders."""
    return [Path(name) for name in names if Path(name).is_dir() and name not in shipped("block")]


def entries(folder: Path) -> Iterator[tuple[Path, str]]:
    """Everything under a folder; with the reason, if it cannot be a spec."""

    def fail(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(folder, onerror=fail):
        for name in sorted([*files, *folders]):
            path = Path(parent, name)
            if name.startswith(".") or (name in folders and path.is_symlink()):
                yield path, "hidden" if name.startswith(".") else "a link to a folder"
            elif name not in folders:
                yield path, "" if path.suffix.lower() in SUFFIXES else "not .yaml or .yml"
        folders[:] = sorted(name for name in folders if not name.startswith("."))


def find_specs(library: Library, names: list[str], targets_will_do: bool = False) -> Found:
    """The specs for files, shipped names and folders. A folder gives those that can generate."""
    found = Found()
    by_name: dict[str, Spec] = {}
    for name in names:
        is_folder = folders_among([name])
        for spec in _under(Path(name), library, found) if is_folder else [load_spec(library, name)]:
            if (other := by_name.setdefault(spec.name, spec)).path != spec.path:
                both = f"{short_path(other.path)} and {short_path(spec.path)}"
                raise SpecError(f"{both} have one name, so their output would too")
        if not (by_name or (found.parts and targets_will_do)):
            raise SpecError(f"there are no specs in {Path(name)}")
    found.specs = list(by_name.values())
    return found


def _under(folder: Path, library: Library, found: Found) -> list[Spec]:
    specs, listed = [], sorted(entries(folder))
    documents = {path: library.scout.open(Ref(str(path))) for path, reason in listed if not reason}
    parents = {it.path.resolve() for own in documents.values() for it in own.sources[1:]}
    for path, reason in listed:
        if document := documents.get(path):
            is_a_part = "target" not in document.data and path.resolve() in parents
            if ("patterns" in document.data and not is_a_part) or document.kind == "layout":
                specs.append(load_spec(library, path))
                continue
            found.parts += [document] if document.kind != "block" else []
            reason = f"no '{'target' if 'patterns' in document.data else 'patterns'}'"
            reason = reason if document.kind == "block" else NOT_NEEDED
        found.others[path] = reason
    found.in_folders.update(specs)
    return specs
