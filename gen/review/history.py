"""Snapshots and specs as a git commit has them."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gen.errors import SpecError, short_path
from gen.review.snapshots import Snapshot, spec_of
from gen.source import SUFFIXES


def against(revision: str, snapshots: list[Snapshot], folder: Path) -> list[Snapshot]:
    """The same snapshots with that commit's text as their old one, and those removed since."""
    then, now = _committed(revision, folder), {s.path: s.new for s in snapshots}
    for path, text in then.items():
        if spec_of(text, path) and not path.exists():
            now.setdefault(path, None)
    return [Snapshot(path, then.get(path), new) for path, new in now.items() if new or path in then]


@contextmanager
def checked_out(revision: str, file: Path) -> Iterator[Path]:
    """A file as it was, in a temporary folder with every other YAML file of that commit."""
    tree, top = _tree(revision), Path(_git("rev-parse", "--show-toplevel").strip()).resolve()
    with tempfile.TemporaryDirectory(prefix="tilegen-") as folder:
        for name, blob in _blobs("-r", "--full-tree", tree):
            if name.suffix.lower() in SUFFIXES and ".." not in name.parts:
                (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
                path.write_text(_git("cat-file", "blob", blob), encoding="utf-8")
        Path(folder, "specs").mkdir(exist_ok=True)  # or today's project would stand in for it
        if not (file.is_relative_to(top) and Path(folder, file.relative_to(top)).is_file()):
            raise SpecError(f"{revision} has no {short_path(file)}")
        yield Path(folder, file.relative_to(top))


def _committed(revision: str, folder: Path) -> dict[Path, str]:
    blobs = _blobs(_tree(revision), "--", f"{folder}/")
    return {folder / name.name: _git("cat-file", "blob", blob) for name, blob in blobs}


def _tree(revision: str) -> str:
    if not shutil.which("git"):
        raise SpecError("--against needs git")
    try:
        return _git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}").strip()
    except SpecError as error:
        fix = "In CI, fetch it first: a checkout there may hold only one commit"
        raise SpecError(f"cannot find the commit '{revision}' ({error.reason}). {fix}") from None


def _blobs(*arguments: str) -> Iterator[tuple[Path, str]]:
    for entry in _git("ls-tree", "-z", *arguments).split("\0")[:-1]:
        about, _, name = entry.partition("\t")
        _, kind, blob = about.split()
        if kind == "blob":
            yield Path(name), blob


def _git(*words: str) -> str:
    command = ["git", "--literal-pathspecs", *words]
    result = subprocess.run(command, capture_output=True, encoding="utf-8-sig", errors="replace")
    if result.returncode:
        raise SpecError(f"git: {result.stderr.strip()}")
    return result.stdout
