"""Finds files by path or by shipped name, validates them and applies `extends`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from gen import limits
from gen.errors import Loc, Problem, Source, SpecError, closest, short_path, unknown
from gen.source.data import Map
from gen.source.extends import dropped_rules, extend
from gen.source.folders import (
    FOLDERS,
    SPECS,
    SUFFIXES,
    TARGETS,
    differ,
    is_shipped,
    own_target_files,
    own_targets_folder,
    shipped,
    unknown_target,
)
from gen.source.reader import parse, parse_quickly, read_source
from gen.source.schema import SHIPPED, kind_of, validate

Stamp = tuple[int, int] | None
PARSED_QUICKLY = (SPECS / "isa", SPECS / "common", TARGETS, TARGETS / "families")


@dataclass(frozen=True)
class Ref:
    """A path or a bare name, and where a file gives it. One from the command line has no `loc`."""

    name: str
    loc: Loc | None = None


def ref_at(data: Map, key: str) -> Ref | None:
    return Ref(data[key], data.locs[key]) if key in data else None


@dataclass(frozen=True)
class Document:
    """A file with its parents merged in. Two are equal while none of those files has changed."""

    path: Path
    sources: tuple[Source, ...]
    data: Map = field(compare=False)
    warnings: tuple[Problem, ...] = field(compare=False)

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def kind(self) -> str:
        return str(self.data["kind"])


def stamp(path: Path) -> Stamp:
    """Changes whenever the file does."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_size


class Library:
    """The files of one run, and its warnings. A file is read once, so a run sees one version."""

    def __init__(self) -> None:
        self.files: dict[Path, Stamp] = {}  # read, or tried: what a build depends on
        self.warnings: dict[object, Problem] = {}
        self._documents: dict[object, Document] = {}

    def warn(self, *problems: Problem) -> None:
        """A place is warned of once, however many loop passes and variants come by it."""
        for problem in problems:
            if (key := problem.loc or problem.message) not in self.warnings:
                self.warnings[key] = problem.as_warning()

    @contextmanager
    def own_warnings(self) -> Iterator[dict[object, Problem]]:
        """Collects the warnings of one job, even those that an earlier job gave too."""
        earlier, self.warnings = self.warnings, {}
        try:
            yield self.warnings
        finally:
            own, self.warnings = self.warnings, earlier
            self.warn(*own.values())

    def read(self, path: Path, max_bytes: int = limits.FILE_BYTES) -> Source:
        self.files.setdefault(path, stamp(path))
        return read_source(path, max_bytes)

    def open(self, ref: Ref, kind: str | None = None, user: Path | None = None) -> Document:
        """A file of one kind, or else any spec. A copy beside the file `user` comes first."""
        key = (ref, kind, user)
        if key not in self._documents:
            path = self._locate(ref, kind or "block", user)
            self._documents[key] = self._with_parents(path, kind, ref.loc)
        self.warn(*self._documents[key].warnings)
        return self._documents[key]

    def _locate(self, ref: Ref, kind: str, user: Path | None = None) -> Path:
        """A path counts from the file that gives it. So does a bare name, if it is there."""
        name, loc = ref.name, ref.loc
        folder = loc.source.path.parent if loc else Path.cwd()
        if "\0" in name or len(name) > limits.TEXT:
            raise SpecError("this is not a file name", loc)
        if Path(name).name != name or Path(name).suffix:
            return self._existing(folder / name, kind, loc)
        for neighbour in filter(None, (user, loc.source.path if loc else None)):
            copy = neighbour.with_name(f"{name}.yaml")
            if copy != neighbour and copy.is_file():
                return self._existing(copy, kind, loc)
        for shipped_folder in FOLDERS[kind]:
            if (found := shipped_folder / f"{name}.yaml").is_file():
                self._mind_copies(found, loc)
                return found
        nearby = [path.name for path in folder.glob("*.yaml") if path.stem == name]
        if kind != "target":
            raise SpecError(unknown("spec", name, nearby or shipped(kind)), loc)
        user = loc.source.path if loc else None
        own = {path.stem: path for path in own_target_files(user)}
        if name in own:
            return self._existing(own[name], kind, loc)
        if (home := own_targets_folder(user)) and (
            family := home / f"families/{name}.yaml"
        ).is_file():
            return self._existing(family, kind, loc)
        raise SpecError(unknown_target(name, nearby or [*shipped(kind), *own]), loc)

    def _mind_copies(self, found: Path, loc: Loc | None) -> None:
        """The project has an edited copy, and yet its user's bare name means the shipped file."""
        if loc and is_shipped(loc.source.path):
            return
        for copy in (found.relative_to(SHIPPED), Path(found.name)):
            is_its_child = loc and loc.source.path == copy.resolve()
            if copy.is_file() and not is_its_child and differ(copy, found):
                message = f"'{found.stem}' means the shipped file, not {copy}, which differs"
                self.warn(Problem(f"{message}; to use yours, give its path", loc))

    def _existing(self, path: Path, kind: str, loc: Loc | None) -> Path:
        if not path.is_file():
            self.files[path] = None
            nearby = sorted(p.name for p in path.parent.glob("*.y*ml"))
            hint = f": {unknown('file', path.name, nearby)}" if nearby else ""
            if path.stem in shipped(kind) and not closest(path.name, nearby):
                hint = f"; for the shipped one, write just '{path.stem}'"
            raise SpecError(f"cannot find {short_path(path)}{hint}", loc)
        if path.resolve().suffix.lower() not in SUFFIXES:
            raise SpecError(f"{short_path(path)} is not a .yaml or .yml file", loc)
        return path.parent.resolve() / path.name

    def _with_parents(self, path: Path, kind: str | None, loc: Loc | None) -> Document:
        chain: dict[Path, Map] = {}
        link: Path | None = path
        while link:
            if link.resolve() in chain:
                names = " → ".join(p.name for p in [*chain, link])
                raise SpecError(f"'extends' goes round in a cycle: {names}", loc)
            if len(chain) == limits.EXTENDS:
                raise SpecError(f"'extends' is limited to {limits.EXTENDS} files in a chain", loc)
            data = chain[link.resolve()] = _valid(self.read(link))
            if data["kind"] != (kind := kind or data["kind"]):
                raise SpecError(f"{short_path(link)} is of kind {data['kind']}, not {kind}", loc)
            parent = ref_at(data, "extends")
            link, loc = (self._locate(parent, kind), parent.loc) if parent else (None, None)
        merged = Map(data.loc)
        warnings: list[Problem] = []
        for layer in reversed(chain.values()):
            warnings.extend(dropped_rules(merged, layer))
            merged = extend(merged, layer)
        for pattern in merged.section("patterns").values():
            warnings.extend(dropped_rules(merged, pattern))
        sources = tuple(layer.loc.source for layer in chain.values())
        return Document(path, sources, merged, tuple(warnings))


@lru_cache(maxsize=256)
def _valid(source: Source) -> Map:
    data, problems = (parse_quickly if source.path.parent in PARSED_QUICKLY else parse)(source)
    if problems and not {"version", "kind"} <= data.keys():
        raise SpecError(problems)
    kind_of(data)
    problems += validate(data)
    if problems:
        distinct = {(p.loc.line, p.loc.column, p.message): p for p in problems if p.loc}
        raise SpecError(distinct[key] for key in sorted(distinct))
    return data
