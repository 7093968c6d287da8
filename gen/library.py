"""Finds files by path or by shipped name, validates them and applies `extends`."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from gen import limits
from gen.data import Map, merge
from gen.errors import Loc, Source, SpecError, short_path, unknown
from gen.overlay_traps import overlay_traps
from gen.reader import read
from gen.schema import SHIPPED, kind_of, validate

SUFFIXES = (".yaml", ".yml")
FOLDERS = {
    "block": ("specs", "specs/common"),
    "layout": ("specs",),
    "target": ("specs/targets", "specs/targets/families"),
    "isa": ("specs/isa",),
}

# Every file that this process has read or tried to: what a build depends on, and what to watch.
files_read: dict[Path, None] = {}


@dataclass(frozen=True)
class Document:
    """A file with its parents merged in. Two are equal while none of those files has changed."""

    path: Path
    sources: tuple[Source, ...]
    data: Map = field(compare=False)

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def kind(self) -> str:
        return str(self.data["kind"])


def shipped(*folders: str) -> dict[str, Path]:
    paths = [path for folder in folders for path in (SHIPPED / folder).glob("*.yaml")]
    # Shorter first among equal prefixes, so that 900 sorts before 1030.
    paths.sort(key=lambda p: (p.stem[:2], len(p.stem) * p.stem[3:4].isdigit(), p.stem))
    return {path.stem: path for path in paths}


def locate(reference: str | Path, kind: str, loc: Loc | None = None) -> Path:
    """A path counts from the file that holds it, at `loc`.

    A bare name is a shipped file, unless the user keeps a copy beside the one that names it.
    """
    folder = loc.source.path.parent if loc else Path.cwd()
    path = folder / reference
    if "\0" in str(reference) or len(str(reference)) > limits.TEXT:
        raise SpecError("this is not a file name", loc)
    if Path(reference).name == str(reference) and not path.suffix:
        beside = folder / f"{reference}.yaml"
        if loc and beside != loc.source.path and beside.is_file():
            return locate(beside.name, kind, loc)
        for shipped_folder in FOLDERS[kind]:
            if (found := SHIPPED / shipped_folder / f"{reference}.yaml").is_file():
                return found
        nearby = [p.name for p in folder.glob("*.yaml") if p.stem == reference]
        what = "target" if kind == "target" else "spec"
        raise SpecError(unknown(what, reference, nearby or shipped(FOLDERS[kind][0])), loc)
    files_read[path] = None
    if not path.is_file():
        nearby = sorted(p.name for p in path.parent.glob("*.y*ml"))
        hint = f": {unknown('file', path.name, nearby)}" if nearby else ""
        raise SpecError(f"cannot find {short_path(path)}{hint}", loc)
    if path.resolve().suffix.lower() not in SUFFIXES:
        raise SpecError(f"{short_path(path)} is not a .yaml or .yml file", loc)
    return path.parent.resolve() / path.name


def open_document(path: Path, kind: str | None = None, loc: Loc | None = None) -> Document:
    """Read `path` and its parents. `loc` is where a file of this `kind` was asked for."""
    chain: dict[Path, Map] = {}
    link: Path | None = path
    while link:
        if link.resolve() in chain:
            names = " → ".join(p.name for p in [*chain, link])
            raise SpecError(f"'extends' goes round in a cycle: {names}", loc)
        if len(chain) == limits.EXTENDS:
            raise SpecError(f"'extends' is limited to {limits.EXTENDS} files in a chain", loc)
        files_read[link] = None
        stat = link.stat()
        data = chain[link.resolve()] = _read_valid(link, stat.st_mtime_ns, stat.st_size)
        if data["kind"] != (kind := kind or data["kind"]):
            raise SpecError(f"{short_path(link)} is of kind {data['kind']}, not {kind}", loc)
        loc = data.locs.get("extends")
        link = locate(data["extends"], kind, loc) if loc else None
    merged = Map(data.loc)
    for layer in reversed(chain.values()):
        if traps := list(overlay_traps(merged, layer)):
            raise SpecError(traps)
        merged = merge(merged, layer)
    return Document(path, tuple(layer.loc.source for layer in chain.values()), merged)


def open_named(reference: str | Path, kind: str, loc: Loc | None = None) -> Document:
    return open_document(locate(reference, kind, loc), kind, loc)


@lru_cache(maxsize=256)
def _read_valid(path: Path, _modified: int, _size: int) -> Map:
    data, problems = read(path)
    if problems and not {"version", "kind"} <= data.keys():
        raise SpecError(problems)
    kind_of(data)
    problems += validate(data)
    if problems:
        distinct = {(p.loc.line, p.loc.column, p.message): p for p in problems if p.loc}
        raise SpecError(distinct[key] for key in sorted(distinct))
    return data
