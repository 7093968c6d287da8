"""Where files are looked for by name: among the shipped ones, and a project's own targets."""

import os
import re
from pathlib import Path

from gen.errors import unknown
from gen.source.schema import SHIPPED

SUFFIXES = (".yaml", ".yml")
SPECS, TARGETS = SHIPPED / "specs", SHIPPED / "specs/targets"
FOLDERS = {
    "block": (SPECS, SPECS / "common"),
    "layout": (SPECS, SPECS / "layouts"),
    "target": (TARGETS, TARGETS / "families"),
    "isa": (SPECS / "isa",),
}


def shipped(kind: str) -> dict[str, Path]:
    paths = sorted(FOLDERS[kind][0].glob("*.yaml"))
    if kind == "target":  # within a family, 900 comes before 1030
        paths.sort(key=lambda path: (re.split(r"\d", path.stem)[0], len(path.stem)))
    return {path.stem: path for path in paths}


def own_targets_folder(user: Path | None) -> Path | None:
    """The nearest specs/targets, from a user's file upwards, or else from where they stand."""
    starts = [user.parent] if user and not is_shipped(user) else []
    folders = (
        f / "specs/targets" for start in (*starts, Path.cwd()) for f in (start, *start.parents)
    )
    return next((folder for folder in folders if os.path.isdir(folder)), None)  # noqa: PTH112


def own_target_files(user: Path | None) -> list[Path]:
    """Without the plain copies of shipped ones."""
    folder, originals = own_targets_folder(user), shipped("target")
    paths = sorted(p for p in folder.glob("[!.]*") if p.suffix in SUFFIXES) if folder else []
    return [
        p
        for p in paths
        if p.is_file() and (p.stem not in originals or differ(p, originals[p.stem]))
    ]


def is_shipped(path: Path) -> bool:
    return path.is_relative_to(SPECS)


def unknown_target(name: str, known: list[str]) -> str:
    """A numbered chip's family is all but its last two characters: no other is suggested."""
    is_numbered = re.fullmatch(r"([a-z_]+)\d+\w\w", name.lower())
    if not is_numbered or not any(re.match(rf"{is_numbered[1]}\d", other) for other in known):
        return unknown("target", name, known)
    family = [k for k in known if k[:-2] == name.lower()[:-2] or k.startswith(name.lower())]
    shared = {k: [a == b for a, b in zip(k, name.lower(), strict=False)] for k in family}
    meant = (
        f"did you mean '{max(family, key=shared.__getitem__)}'? (known: " if family else "known: "
    )
    return f"unknown target '{name}'; {meant}{', '.join(family or known)}{')' * bool(family)}"


def differ(copy: Path, original: Path) -> bool:
    """Line ends aside."""
    return copy.read_bytes().splitlines() != original.read_bytes().splitlines()
