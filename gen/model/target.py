"""A chip: its register files, operand syntax, features and spellings."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

from gen.errors import Loc, SpecError, unknown
from gen.lang import Expr, Text, as_integer, new_scope
from gen.model.params import Param, Requirement, read_params
from gen.model.record import BUILT_IN, NO_TEXT, ONE, key, read, read_each
from gen.model.step import Step, read_snippets
from gen.source import TARGETS, Document, Map, Ref, plain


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
    cpu: str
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


def read_target(document: Document) -> Target:
    data, name = document.data, document.name
    if document.path.parent == TARGETS / "families":
        raise SpecError(f"{name} is a family; choose a chip, or extend it")
    facts = {"name": name, "cpu": name, "lanes": 1, "features": {}, "files": {}}
    facts |= data.only(*facts, "instruction_set")
    return read(
        Target,
        data,
        "a target",
        name=name,
        path=document.path,
        cpu=facts["cpu"],
        facts=plain(data.section("tables") | facts),
        params=read_params(data.section("params"), data.section("tables")),
        snippets=read_snippets(data),
        files=read_each(RegisterFile, data.section("files"), "register file"),
        own_rows=data.only("instructions", "types"),
    )
