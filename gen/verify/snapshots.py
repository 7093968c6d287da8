"""Compares each case of a spec with the assembly that reviewers last accepted."""

import difflib
import re
from dataclasses import dataclass
from pathlib import Path

from gen.expand import expand_case
from gen.model import Spec
from gen.render import Renderer
from gen.source import Library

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

    @property
    def only_comments(self) -> bool:
        return _code(self.old or "") == _code(self.new or "")

    def diff(self) -> str:
        old, new = (self.old or "").splitlines(), (self.new or "").splitlines()
        lines = difflib.unified_diff(old, new, f"a/{self.path}", f"b/{self.path}", lineterm="")
        return "\n".join(lines)


def _code(text: str) -> list[list[str]]:
    prefix = text.partition(" ")[0] if MARK.match(text) else "//"
    comments = f"{re.escape(prefix)}.*" + (r"|;.*" if ".ifndef" in text else "")
    return [words for line in text.splitlines() if (words := re.sub(comments, "", line).split())]


def figures(text: str | None) -> tuple[str, str]:
    """The instructions and the registers, as a snapshot's header states them."""
    instructions = re.search(r"Instructions: +(\d+)$", text or "", re.MULTILINE)
    registers = re.search(r"Registers: +(.*)$", text or "", re.MULTILINE)
    return instructions[1] if instructions else "-", registers[1] if registers else "-"


def compare(
    library: Library, specs: list[Spec], folder: Path, others: set[str] | None
) -> list[Snapshot]:
    """Every case's snapshot, then the orphans: of `specs`, and of any spec not among `others`."""
    render = Renderer(library)
    snapshots = {}
    for spec in specs:
        for case in spec.cases.values():
            listing = expand_case(library, spec, case)
            name = f"{spec.name}.{case.name}"
            mark = f"{listing.target.comment} Snapshot {name}, kept by `tilegen snapshot`."
            path = folder / (name + render.template(listing).suffix)
            snapshots[path] = Snapshot(path, _read(path), f"{mark}\n{render(listing)}")
    for path in sorted(set(folder.glob("*")) - set(snapshots)):
        mark_found = MARK.match(old := _read(path) or "")
        of = mark_found and path.stem == ".".join(mark_found.groups()) and mark_found["spec"]
        if of and (any(of == s.name for s in specs) or of not in (others or [of])):
            snapshots[path] = Snapshot(path, old, None)
    return list(snapshots.values())


def _read(path: Path) -> str | None:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else None
