"""Compares each case of a spec with the assembly that reviewers last accepted."""

import difflib
import glob
import os
import re
from pathlib import Path

from gen.errors import SpecError, short_path
from gen.record import Record
from gen.render import escapes
from gen.review.pages import Page
from gen.source import SHIPPED, is_shipped, shipped

# How a snapshot starts. Only a file that does so, under the name it gives, is ever removed.
MARK = re.compile(
    r"\S+ Snapshot (?P<spec>.+)\.(?P<case>\w+), kept by `tilegen snapshot`\."
    r"(?:\r?\n\S+ Spec: (?P<path>[^\r\n\0]+))?"
)
FIGURES = ("Instructions", "Registers", "LDS bytes", "Waves a SIMD")


class Snapshot(Record):
    """One file of snapshots: what it holds, and what it should."""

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


def figures(text: str | None) -> list[str]:
    """The `FIGURES`, as a snapshot's header states them."""
    found = (re.search(rf"{name}: +(.*)$", text or "", re.MULTILINE) for name in FIGURES)
    return [match[1] if match else "-" for match in found]


def compare(pages: list[Page], folder: Path, is_whole: bool) -> list[Snapshot]:
    """Every page's snapshot; then the orphans of these specs, and if `is_whole` of deleted ones."""
    snapshots = {}
    for spec, case, suffix, prefix, body in pages:
        text = _marked(spec, case, prefix, folder) + body
        path = folder / f"{spec.stem}.{case}{suffix}"
        owner = _owner(old := _read(path), path)
        if owner and owner != spec and owner.is_file():
            message = f"{path} is the snapshot of {short_path(owner)}, another spec of that name"
            raise SpecError(f"{message}; rename one, or choose a folder with --dir")
        snapshots[path] = Snapshot(path, old, text)
    given = {page.path.stem: page.path for page in pages}
    for path in sorted(set(folder.glob("*")) - set(snapshots)):
        if name := spec_of(old := _read(path), path):
            owner = _owner(old, path)
            is_given = name in given and owner in (None, given[name])
            if is_given or ((is_whole or name in given) and not _exists(name, owner)):
                snapshots[path] = Snapshot(path, old, None)
    return list(snapshots.values())


def spec_of(text: str | None, path: Path) -> str | None:
    """The spec's name, if this is a snapshot under the name that it was given."""
    mark = MARK.match(text or "")
    return mark["spec"] if mark and path.stem == f"{mark['spec']}.{mark['case']}" else None


def _read(path: Path) -> str | None:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else None


def _marked(spec: Path, case: str, prefix: str, folder: Path) -> str:
    lines = [f"Snapshot {spec.stem}.{case}, kept by `tilegen snapshot`."]
    # Where tilegen is installed differs from one machine to the next.
    if not is_shipped(spec) or folder.resolve().is_relative_to(SHIPPED):
        lines.append(f"Spec: {Path(os.path.relpath(spec, folder.resolve())).as_posix()}")
    return escapes.comment("\n".join(map(escapes.printable, lines)), prefix) + "\n"


def _owner(text: str | None, path: Path) -> Path | None:
    if not ((mark := MARK.match(text or "")) and mark["path"]):
        return None
    return Path(os.path.normpath(path.parent.resolve() / mark["path"]))


def _exists(name: str, owner: Path | None) -> bool:
    """A snapshot that gives no path is of a shipped spec, or of any file of that name."""
    if owner:
        return owner.is_file()
    return name in shipped("block") or any(Path().rglob(f"{glob.escape(name)}.[yY]*[lL]"))
