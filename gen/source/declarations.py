"""Refuses a name that nothing knows, where a typo would otherwise be a new entry without effect."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

from gen.errors import Loc, Problem, SpecError, closest, misspelling_of
from gen.source.data import Map, Seq
from gen.source.folders import is_shipped

# By kind of file, the mappings whose keys are such names.
SECTIONS = {
    "target": ("costs", "features", "files", "isa", "layouts", "rename", "snippets", "tables"),
    "isa": ("queues", "tables"),
}
NOUNS = {"files": "register file", "isa": "key of 'isa':", "let": "mark", "rename": "mnemonic"}
# The keys of rows and of their rules that name tags.
NAMING_TAGS = {"tags", "units", "is", "is_not", "counts", "skips", "via", "ends_after", "unless"}
NAMING_TAGS |= {"on_after", "off_after", "in_order_by", "empty_before"}


class Name(NamedTuple):
    """One use of a name. `section` is its key under `declares`."""

    section: str
    name: str
    loc: Loc


class Declarations:
    """The names that a chain of files knows, from its first parent on."""

    def __init__(self, shipped: Callable[[str], list[str]]) -> None:
        self.shipped = shipped
        self.known = defaultdict[str, set[str]](set)

    def new_in(self, data: Map) -> Iterator[Name]:
        """Those that neither a parent, the shipped vocabulary nor this file declares."""
        for use in _names(data):
            declared = data.section("declares").get(use.section) or ()
            is_known = use.name in self.known[use.section] or use.name in declared
            if not is_known and use.name not in self.shipped(use.section):
                yield use

    def meant_by(self, use: Name) -> str | None:
        """The known name that a new one seems to misspell. A table that its file reads is meant."""
        meant = misspelling_of(use.name, {*self.known[use.section], *self.shipped(use.section)})
        if meant and use.section == "tables":
            code = re.sub(r"#.*", "", use.loc.source.text)
            return None if len(re.findall(rf"\b{re.escape(use.name)}\b", code)) > 1 else meant
        return meant

    def needs_declaring(self, use: Name, data: Map) -> bool:
        """A file with no parent has only new entries, and rows and their `let`s are mostly new."""
        is_entry = use.name.partition(".")[0] in data.section(use.section)
        is_own = is_entry and "extends" not in data and use.section not in ("rename", "layouts")
        return not is_own and use.section not in ("let", "instructions")

    def check(self, data: Map) -> None:
        """Refuse a file's undeclared names, and add the others to those that are known."""
        problems = []
        for use in self.new_in(data):
            if (meant := self.meant_by(use)) or self.needs_declaring(use, data):
                what = f"unknown {NOUNS.get(use.section, use.section[:-1])} '{use.name}'"
                meant = meant or closest(use.name, self.known[use.section])
                fix = f"If it is new, write `declares: {{{use.section}: [{use.name}]}}`"
                hint = f"; did you mean '{meant}'?" if meant else "."
                problems.append(Problem(f"{what}{hint} {fix}", use.loc))
        if problems:
            raise SpecError(problems)
        for section, name, _ in _names(data):
            self.known[section].add(name)
        for section, names in data.section("declares").items():
            self.known[section].update(names or ())
        self.known["rename"].update(map(str, data.section("instructions")))


def mnemonics(data: Map) -> Iterator[str]:
    """Those that a file has rows for. A family stands for each key of the tables in its name."""
    for name in data.section("instructions"):
        parts = re.split(r"\{\w+:(\w+)\}", str(name).split()[0])
        tables = data.section("tables")
        options = [tables.get(part) or () if n % 2 else [part] for n, part in enumerate(parts)]
        yield from ("".join(map(str, each)) for each in product(*options))


def _names(data: Map) -> Iterator[Name]:
    for layer in (data, *filter(None, data.section("modes").values())):
        for section in SECTIONS.get(data["kind"], ()):
            yield from _listed(section, layer.section(section), layer.loc)
        for table, entries in layer.section("tables").items():
            if data["kind"] == "target" and isinstance(entries, Map):
                for key, loc in entries.key_locs.items():
                    yield Name("tables", f"{table}.{key}", loc)
    yield from _in_rules(data.only("instructions", "forms", "hazards", "queues", "units"), "")
    for name, row in (
        () if is_shipped(data.loc.source.path) else data.section("instructions").items()
    ):
        if row and not row.keys() & {"like", "operands"}:  # so it seems to change another
            yield Name("instructions", name, data["instructions"].key_locs[name])
    for tags in data.section("kinds").values():
        yield from _listed("tags", tags, data.loc)


def _in_rules(data: Map, parent: str) -> Iterator[Name]:
    for key, value in data.items():
        if parent == "let" and value is True:
            yield Name("let", key, data.key_locs[key])
        elif parent == "implicit" and value:
            yield from _listed("files", re.split(r"[-\d\[]", value)[0], data.locs[key])
        elif parent in ("let", "modifiers", "with", "for"):  # their keys are the row's own
            continue
        elif key in NAMING_TAGS and not (key == "via" and isinstance(value, Map)):
            yield from _listed("tags", value, data.locs[key])
        elif isinstance(value, Map):
            yield from _in_rules(value, key)
        elif key == "files":
            yield from _listed("files", value, data.locs[key])


def _listed(section: str, value: Any, loc: Loc) -> list[Name]:
    if isinstance(value, Map):
        return [Name(section, str(key), place) for key, place in value.key_locs.items()]
    items = zip(value, value.locs, strict=True) if isinstance(value, Seq) else [(value, loc)]
    return [Name(section, item, place) for item, place in items if item]
