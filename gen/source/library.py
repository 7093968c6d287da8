"""Finds files by path or by shipped name, validates them and applies `extends`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

from gen import limits
from gen.errors import Loc, Problem, Source, SpecError, closest, short_path, unknown
from gen.source import folders, migrate
from gen.source.data import Map
from gen.source.declarations import Declarations, mnemonics
from gen.source.extends import extend
from gen.source.folders import SPECS, SUFFIXES, is_shipped, shipped
from gen.source.reader import parse, read_source
from gen.source.schema import VERSION, kind_of, validate

Stamp = tuple[int, int] | None


@dataclass(frozen=True)
class Ref:
    """A path or a bare name, and where a file gives it. One from the command line has no `loc`."""

    name: str
    loc: Loc | None = None


def refs_in(section: Map) -> dict[str, Ref]:
    """The file that each key names."""
    return {key: Ref(name, section.locs[key]) for key, name in section.items()}


def ref_at(data: Map, key: str) -> Ref | None:
    """The file that a key names, if the key is there."""
    return Ref(data[key], data.locs[key]) if key in data else None


@dataclass(frozen=True)
class Document:
    """A file with its parents merged in. Two are equal while none of those files has changed."""

    path: Path
    sources: tuple[Source, ...]
    data: Map = field(compare=False)
    own: Map = field(compare=False)  # the file alone, in the current format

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

    def __init__(self, spec: str | Path = "") -> None:
        """The run's project is the one round `spec`, or else round the current folder."""
        path = Path(spec).absolute()
        self.starts = [path, Path.cwd()] if not is_shipped(path) else [Path.cwd()]
        self.files: dict[Path, Stamp] = {}  # read, or tried: what a build depends on
        self.warnings: dict[object, Problem] = {}
        self._documents: dict[object, Document] = {}
        self._project_of = cache(folders.project_of)

    @cached_property
    def scout(self) -> "Library":
        """Another one for the same project. What only that reads, the run does not depend on."""
        return Library(self.starts[0])

    def warn(self, *problems: Problem) -> None:
        """A place is warned of once, however many loop passes and variants come by it."""
        for problem in problems:
            if (key := problem.loc or problem.message) not in self.warnings:
                self.warnings[key] = replace(problem, severity="warning")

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
        if (key := (ref, kind, user)) not in self._documents:
            path = self._locate(ref, kind or "block", [user] if user else [], is_parent=False)
            self._documents[key] = self._with_parents(path, kind, ref.loc)
        return self._documents[key]

    def own_targets(self, user: Path | None = None) -> dict[str, Path]:
        """The files in the project's specs/targets that are no copies of shipped ones."""
        project = self._project([user] if user else [])
        paths = sorted(project.glob("targets/[!.]*")) if project else []
        own = {path.stem: path for path in paths if path.suffix in SUFFIXES and path.is_file()}
        return {name: own[name] for name in sorted(own.keys() - shipped("target").keys())}

    def _project(self, files: list[Path]) -> Path | None:
        return self._project_of(*(f.parent for f in files if not is_shipped(f)), *self.starts)

    def _locate(self, ref: Ref, kind: str, users: list[Path], is_parent: bool) -> Path:
        """A path counts from the file that gives it. `users` are the files that led here."""
        name, loc = ref.name, ref.loc
        folder = loc.source.path.parent if loc else Path.cwd()
        if "\0" in name or len(name) > limits.TEXT:
            raise SpecError("this is not a file name", loc)
        if Path(name).name != name or Path(name).suffix:
            return self._existing(folder / name, kind, loc)
        files = [*users, loc.source.path] if loc else users
        beside = [*(user.parent for user in users if not is_parent), folder]
        places = [each / f"{name}.yaml" for each in beside if not is_shipped(each)]
        for path in places + folders.places_for(name, kind, self._project(files)):
            if path.is_file() and path.resolve() not in map(Path.resolve, files):
                return self._existing(path, kind, loc)
        if itself := [file for file in files if file.stem == name]:
            return itself[0]  # a cycle, which the caller names
        if kind == "target":
            known = [*shipped(kind), *self.own_targets(files[-1] if files else None)]
            raise SpecError(folders.unknown_target(name, known), loc)
        raise SpecError(unknown("spec", name, shipped(kind)), loc)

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
        chain: dict[Path, Map] = {}  # the file, and then its parents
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
            link = self._locate(parent, kind, list(chain), is_parent=True) if parent else None
            loc = parent.loc if parent else None
        return _merged(path, tuple(layer.loc.source for layer in chain.values()))


@lru_cache(maxsize=256)
def _merged(path: Path, sources: tuple[Source, ...]) -> Document:
    merged, names = Map(Loc(sources[0], 1)), Declarations(_shipped_names)
    for layer in map(_valid, reversed(sources)):
        if layer["version"] < VERSION:
            layer, merged = migrate.upgrade_over(layer, merged, names)
        names.check(layer)
        merged = extend(merged, layer)
    return Document(path, sources, merged, layer)


@lru_cache(maxsize=256)
def _valid(source: Source) -> Map:
    data, problems = parse(source, quickly=is_shipped(source.path))
    if problems and not {"version", "kind"} <= data.keys():
        raise SpecError(problems)
    kind = kind_of(data)
    data = migrate.upgrade_alone(data) if data["version"] < VERSION else data
    if problems := problems + validate(data, kind):
        distinct = {(p.loc.line, p.loc.column, p.message): p for p in problems if p.loc}
        raise SpecError(distinct[key] for key in sorted(distinct))
    return data


@cache
def _shipped_names(section: str) -> list[str]:
    """The names that any file may use in a section."""
    if section == "layouts":
        return [
            path.stem
            for folder in folders.FOLDERS["layout"]
            for path in (SPECS / folder).glob("*.yaml")
        ]
    if section in ("instructions", "rename"):
        files = [_valid(read_source(path)) for path in shipped("isa").values()]
        return [name for data in files for name in mnemonics(data)]
    vocabulary = _valid(read_source(SPECS / "isa/vocabulary.yaml"))
    return list(vocabulary["declares"].get(section, ()))
