"""The snapshots as a git commit has them."""

import shutil
import subprocess
from pathlib import Path

from gen.errors import SpecError
from gen.review.snapshots import Snapshot, spec_of


def against(revision: str, snapshots: list[Snapshot], folder: Path) -> list[Snapshot]:
    """The same snapshots with that commit's text as their old one, and those removed since."""
    then, now = _committed(revision, folder), {s.path: s.new for s in snapshots}
    for path, text in then.items():
        if spec_of(text, path) and not path.exists():
            now.setdefault(path, None)
    return [Snapshot(path, then.get(path), new) for path, new in now.items() if new or path in then]


def _committed(revision: str, folder: Path) -> dict[Path, str]:
    if not shutil.which("git"):
        raise SpecError("--against needs git")
    try:
        tree = _git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}").strip()
    except SpecError as error:
        fix = "In CI, fetch it first: a checkout there may hold only one commit"
        raise SpecError(f"cannot find the commit '{revision}' ({error.reason}). {fix}") from None
    texts = {}
    for entry in _git("ls-tree", "-z", tree, "--", f"{folder}/").split("\0")[:-1]:
        about, _, name = entry.partition("\t")
        _, kind, blob = about.split()
        if kind == "blob":
            texts[folder / Path(name).name] = _git("cat-file", "blob", blob)
    return texts


def _git(*words: str) -> str:
    command = ["git", "--literal-pathspecs", *words]
    result = subprocess.run(command, capture_output=True, encoding="utf-8-sig", errors="replace")
    if result.returncode:
        raise SpecError(f"git: {result.stderr.strip()}")
    return result.stdout
