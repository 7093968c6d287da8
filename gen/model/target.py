"""A chip: its register files, operand syntax, features and spellings."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

from gen.errors import Loc, SpecError, unknown
from gen.lang import Expr, Text, as_integer, index, new_scope
from gen.model.params import Param, Requirement, read_params
from gen.model.record import BUILT_IN, FALSE, NO_TEXT, ONE, TRUE, key, read, read_each
from gen.model.step import Step, read_snippets
from gen.source import TARGETS, Document, Map, Ref, merge, plain


@dataclass(frozen=True, eq=False)
class RegisterFile:
    name: str
    loc: Loc
    bits: int
    count: Expr | None = None
    align: Expr = ONE
    hint: Text = NO_TEXT
    shared: bool = False  # the lanes of a wave share one copy

    @cache  # noqa: B019
    def alignment(self, size: int) -> int:
        return self.align.integer(new_scope({"size": size}), "'align'", 1)


@dataclass(frozen=True)
class Constants:
    """How an instruction reads a constant operand."""

    integer_bits: Expr = Expr("value", BUILT_IN)
    float_type: Text = Text("f{{ bits }}", BUILT_IN)


@dataclass(frozen=True)
class TensorMaps:
    """What one takes as an argument, and the driver's rules for it."""

    bytes: int
    align: int
    require: list[Requirement]


@dataclass(frozen=True)
class Mode:
    """A way to run a chip. Its other keys lie over the target's."""

    attributes: list[Ref]
    when: Expr = TRUE
    auto: Expr = FALSE


@dataclass(frozen=True)
class Packing:
    """How a target builds one word of a layout."""

    steps: tuple[Step, ...]
    word_bits: int | None  # where a register holds several words; else it is one
    any_file: bool  # a run-time value may lie in another file than the descriptor

    @classmethod
    def of(cls, snippets: dict[str, tuple[Step, ...]], tables: dict[str, Any]) -> Self:
        bits = tables.get("word_bits")
        bits = None if bits is None else as_integer(bits, "'word_bits'", 1)
        return cls(snippets["word"], bits, bool(tables.get("any_file")))


@dataclass(frozen=True, eq=False, kw_only=True)
class Target:
    name: str
    path: Path
    loc: Loc
    doc: str = ""
    instruction_set: str
    lanes: int = 1
    features: dict[str, bool]
    facts: dict[str, Any]  # what `target.NAME` reads
    params: dict[str, Param]
    lets: dict[str, Expr] = key("let")
    snippets: dict[str, tuple[Step, ...]]
    files: dict[str, RegisterFile]
    syntax: dict[str, Text] = key("operand")
    renames: dict[str, str] = key("rename")
    comment: str = "//"
    template: Ref = Ref("plain")
    kernel_template: Ref | None = None
    costs: dict[str, Expr]
    layouts: dict[str, Ref]
    packing: Ref | None = None
    flags: dict[str, Any]  # mnemonics, or a key of `isa`
    assembler: str | None = None
    triple: Ref = Ref("amdgcn-amd-amdhsa")  # format 1 had no other
    cpu: str
    locs: dict[str, Loc]  # of its keys
    attributes: list[Ref]
    require: list[Requirement]
    essence: str  # all that it says, but for its names, its tables and the assembler's cpu
    stand_in: str = ""
    isa: dict[str, Ref]
    own_rows: Map  # its `instructions` and `types`, for `load_isa`
    named_registers: dict[str, str]
    constants: Constants = Constants()
    tensor_maps: TensorMaps | None = None

    @cached_property
    def has_numbered_registers(self) -> bool:
        one = self.syntax.get("one_fixed") or self.syntax.get("one")
        return not (one and "symbol" in one.names)

    def register_bits(self, file: str) -> int:
        """A register with a name of its own is as wide as those of the first file."""
        return (self.files.get(file) or next(iter(self.files.values()))).bits

    def is_shared(self, file: str) -> bool:
        """So is a register with a name of its own, where any file is."""
        known = self.files.get(file)
        return known.shared if known else any(other.shared for other in self.files.values())

    def has(self, feature: str) -> bool:
        # Families list every feature, so that a misspelt one is not quietly false.
        if feature not in self.features:
            raise SpecError(unknown("feature", feature, self.features))
        return self.features[feature]


def read_target(document: Document, named: tuple[str, ...] = (), loc: Loc | None = None) -> Target:
    """In the modes that are `named` at `loc`, and those that follow from its facts."""
    data, name = document.data, document.name
    if document.path.parent == TARGETS / "families":
        raise SpecError(f"{name} is a family; choose a chip, or extend it")
    section, modes = data.section("modes"), _modes(data, name, named, loc)
    for mode in modes:
        data = merge(data, section[mode].only("lanes", "features", "tables"))
    plain_mode = read(Mode, data.only("attributes"), name)
    by_name = {
        item.name: item for mode in (plain_mode, *modes.values()) for item in mode.attributes
    }
    attributes = list(by_name.values())
    facts = _facts(data, name) | {
        "modes": sorted(modes),
        "attributes": [a.name for a in attributes],
    }
    return read(
        Target,
        data,
        "a target",
        name=":".join([name, *sorted(named)]),
        path=document.path,
        cpu=facts["cpu"],
        locs=data.locs,
        attributes=attributes,
        facts=facts,
        params=read_params(data.section("params"), data.section("tables")),
        snippets=read_snippets(data),
        files=read_each(RegisterFile, data.section("files"), "register file"),
        own_rows=data.only("instructions", "types"),
        essence=repr(plain(data.without("doc", "extends", "cpu", "tables"))),
    )


def _facts(data: Map, name: str) -> dict[str, Any]:
    facts = {"name": name, "cpu": name, "lanes": 1, "features": {}, "files": {}}
    return dict(plain(data.section("tables") | facts | data.only(*facts, "instruction_set")))


def _modes(data: Map, name: str, named: tuple[str, ...], loc: Loc | None) -> dict[str, Mode]:
    facts = _facts(data, name)
    scope = new_scope({"target": facts}, has=lambda feature: index(facts["features"], feature))
    every = {key: read(Mode, mode, key) for key, mode in data.section("modes").items()}
    offered = {key: mode for key, mode in every.items() if mode.when.holds(scope)}
    for title, offer in offered.items():  # its attributes, given by hand, are as good as its name
        if offer.attributes and {a.name for a in offer.attributes} <= {*data.get("attributes", ())}:
            named = tuple(dict.fromkeys([*named, title]))
    for mode in named:
        if mode not in offered:
            raise SpecError(unknown(f"mode of {name}:", mode, offered), loc)
    if len({key.rstrip("+-") for key in named}) < len(named):
        raise SpecError(f"a mode of {name} is given twice: {', '.join(named)}", loc)
    return {key: mode for key, mode in offered.items() if key in named or mode.auto.holds(scope)}
