"""Compares each case of a spec with the assembly that reviewers last accepted."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gen.block import Spec
from gen.errors import SpecError
from gen.render import Renderer
from gen.specs import make_listing

# The first line of a snapshot. Only a file that has it, under the name it gives, is ever removed.
MARK = re.compile(r"\S+ Snapshot (?P<spec>.+)\.(?P<case>\w+), kept by `tilegen snapshot`\.")


@dataclass(frozen=True)
class Snapshot:
    path: Path
    old: str | None  # None: missing
    new: str | None  # None: orphaned

    @property
    def status(self) -> str:
        if self.old is None or self.new is None:
            return "missing" if self.old is None else "orphaned"
        return "same" if self.old == self.new else "changed"

    def diff(self) -> str:
        old, new = (self.old or "").splitlines(), (self.new or "").splitlines()
        lines = difflib.unified_diff(old, new, f"a/{self.path}", f"b/{self.path}", lineterm="")
        return "\n".join(lines)


def compare(specs: list[Spec], folder: Path, owns: Callable[[str], bool]) -> list[Snapshot]:
    """Every case's snapshot, then the orphans of the specs whose name `owns` accepts."""
    render = Renderer()
    snapshots = {}
    for spec in specs:
        for case, (selection, loc) in spec.cases.items():
            try:
                listing = make_listing(spec, selection)
            except SpecError as error:
                raise error.within(loc).noting(f"in case '{case}'", loc) from None
            name = f"{spec.name}.{case}"
            mark = f"{listing.target.comment} Snapshot {name}, kept by `tilegen snapshot`."
            path = folder / (name + render.template(listing).suffix)
            snapshots[path] = Snapshot(path, _read(path), f"{mark}\n{render(listing)}")
    for path in sorted(set(folder.glob("*")) - set(snapshots)):
        mark_found = MARK.match(old := _read(path) or "")
        if mark_found and path.stem == ".".join(mark_found.groups()) and owns(mark_found["spec"]):
            snapshots[path] = Snapshot(path, old, None)
    return list(snapshots.values())


def _read(path: Path) -> str | None:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else None
