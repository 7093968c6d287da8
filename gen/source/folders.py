"""Where a bare name is looked for: in the user's project, and then among the shipped files."""

import os
import re
from pathlib import Path

from gen.errors import unknown

# A wheel holds the data folders inside the package; a checkout holds them beside it.
_PACKAGE = Path(__file__).resolve().parent.parent
SHIPPED = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent
SPECS, TARGETS = SHIPPED / "specs", SHIPPED / "specs/targets"
SUFFIXES = (".yaml", ".yml")
# Under specs/, by kind. Those in the first folder are offered to users.
FOLDERS = {
    "block": ("", "common", "layouts"),
    "layout": ("", "layouts"),
    "target": ("targets", "targets/families"),
    "isa": ("isa",),
}


def shipped(kind: str) -> dict[str, Path]:
    """The shipped files of a kind, by name. Blocks and layouts share a folder."""
    paths = sorted((SPECS / FOLDERS[kind][0]).glob("*.yaml"))
    if kind == "target":  # within a family, 900 comes before 1030
        paths.sort(key=lambda path: (re.split(r"\d", path.stem)[0], len(path.stem)))
    return {path.stem: path for path in paths}


def is_shipped(path: Path) -> bool:
    """Whether a file is one of tilegen's own specs."""
    return path.parts[: len(SPECS.parts)] == SPECS.parts


def project_of(*starts: Path) -> Path | None:
    """The nearest specs/ folder at or above one of these folders, within its repository."""
    for start in starts:
        for folder in (start, *start.parents):
            if os.path.isdir(folder / "specs"):  # noqa: PTH112 (it may not be readable)
                return folder / "specs"
            if os.path.lexists(folder / ".git"):
                break
    return None


def places_for(name: str, kind: str, project: Path | None) -> list[Path]:
    """Where a name may lie: the project's copy of a shipped file comes before the original."""
    paths = [f"{folder or '.'}/{name}{suffix}" for folder in FOLDERS[kind] for suffix in SUFFIXES]
    return [root / path for root in (project, SPECS) if root for path in paths]


def unknown_target(name: str, known: list[str]) -> str:
    """Word the message. A numbered chip's family is all but its last two characters."""
    typed = name.lower()
    numbered = re.fullmatch(r"([a-z_]+)\d+\w\w", typed)
    if not numbered or not any(re.match(rf"{numbered[1]}\d", other) for other in known):
        return unknown("target", name, known)
    if not (family := [k for k in known if k[:-2] == typed[:-2] or k.startswith(typed)]):
        return f"unknown target '{name}'; known: {', '.join(known)}"
    meant = max(family, key=lambda other: list(map(str.__eq__, other, typed)))
    return f"unknown target '{name}'; did you mean '{meant}'? (known: {', '.join(family)})"
