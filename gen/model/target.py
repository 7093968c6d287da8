"""A chip: its register files, operand syntax, features and spellings."""

from functools import cache, cached_property
from pathlib import Path
from typing import Any

from gen.errors import Loc, SpecError, require_known
from gen.lang import Expr, Scope, Text, index, new_scope
from gen.model.params import Param, Requirement, read_params
from gen.model.reading import BUILT_IN, FALSE, NO_TEXT, ONE, TRUE, ZERO, key, read, read_each
from gen.model.spans import WORD
from gen.model.step import Step, read_snippets
from gen.record import Record
from gen.source import TARGETS, Document, Map, Ref, merge, plain


class RegisterFile(Record):
    """An entry of a target's `files`."""

    name: str
    loc: Loc
    bits: int
    count: Expr | None = None
    align: Expr = ONE
    hint: Text = NO_TEXT
    shared: bool = False  # the lanes of a wave share one copy
    preset: Expr = ZERO  # how many a launch may set, from the first

    @cache  # noqa: B019
    def alignment(self, size: int) -> int:
        return self.align.integer(new_scope({"size": size}), "'align'", 1)


class Constants(Record):
    """How an instruction reads a constant operand."""

    integer_bits: Expr = Expr("value", BUILT_IN)
    float_type: Text = Text("f{{ bits }}", BUILT_IN)


class TensorMaps(Record):
    """The room that a tensor map takes as an argument, and the driver's rules for one."""

    bytes: int
    align: int
    require: list[Requirement]


class Mode(Record):
    """A way to run a chip. Its other keys lie over the target's."""

    attributes: list[Ref]
    when: Expr = TRUE
    auto: Expr = FALSE


class Packing(Record):
    """How a target builds one word of a layout."""

    steps: tuple[Step, ...]
    word_bits: Expr | None = None  # where a register holds several words; else it is one
    any_file: bool = False  # a run-time value may lie in another file than the descriptor


class Target(Record, kw_only=True):
    """A chip, in the modes that were chosen for it."""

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
    triple: Ref | None = None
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
    def scope(self) -> Scope:
        """For an expression about the chip alone."""
        return new_scope({"target": self.facts}, has=self.has)

    @cached_property
    def has_numbered_registers(self) -> bool:
        one = self.syntax.get("one_fixed") or self.syntax.get("one")
        return not (one and "symbol" in one.names)

    def register_bits(self, file: str) -> int:
        """At least a word. A register with a name of its own is like those of the first file."""
        return max(WORD, (self.files.get(file) or next(iter(self.files.values()))).bits)

    def is_shared(self, file: str) -> bool:
        """So is a register with a name of its own, where any file is."""
        known = self.files.get(file)
        return known.shared if known else any(other.shared for other in self.files.values())

    def has(self, feature: str) -> bool:
        # Families list every feature, so that a misspelt one is not quietly false.
        require_known("feature", feature, self.features)
        return self.features[feature]


def read_target(document: Document, named: tuple[str, ...] = (), loc: Loc | None = None) -> Target:
    """The model of a chip, in the modes `named` at `loc` and those that its facts imply."""
    data, name = document.data, document.path.stem
    if document.path.parent == TARGETS / "families":
        raise SpecError(f"{name} is a family; choose a chip, or extend it")
    section, modes = data.section("modes"), _modes(data, name, named, loc)
    for mode in modes:
        data = merge(data, section[mode].only("lanes", "features", "tables"))
    every_mode = read(Mode, data.only("attributes"), name), *modes.values()
    attributes = {item.name: item for mode in every_mode for item in mode.attributes}
    facts = _facts(data, name) | {"modes": sorted(modes), "attributes": list(attributes)}
    return read(
        Target,
        data,
        "a target",
        name=":".join([name, *sorted(named)]),
        path=document.path,
        cpu=facts["cpu"],
        locs=data.locs,
        attributes=list(attributes.values()),
        facts=facts,
        params=read_params(data.section("params"), data.section("tables")),
        snippets=read_snippets(data),
        files=read_each(RegisterFile, data.section("files"), "register file"),
        own_rows=data.only("instructions", "types"),
        essence=repr(plain(data.without("doc", "extends", "declares", "cpu", "tables"))),
    )


def _facts(data: Map, name: str) -> dict[str, Any]:
    facts = {"name": name, "cpu": name, "stand_in": "", "lanes": 1, "features": {}, "files": {}}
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
        require_known(f"mode of {name}:", mode, offered, loc)
    if len({key.rstrip("+-") for key in named}) < len(named):
        raise SpecError(f"a mode of {name} is given twice: {', '.join(named)}", loc)
    return {key: mode for key, mode in offered.items() if key in named or mode.auto.holds(scope)}
