"""The files of specs/isa/: number formats, rows, hazards and queues."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from gen.errors import Loc, SpecError, require_known, unknown
from gen.lang import Expr, Text
from gen.model.arithmetic import Home, read_homes
from gen.model.params import Requirement
from gen.model.reading import FALSE, NO_TEXT, ONE, TRUE, ZERO, key, read, read_each
from gen.model.row import Row, read_row
from gen.record import Record
from gen.source import Map, plain

# In a row's name, {x} stands for a number or for a word such as f16, and gives x its value.
# {x:table} stands for a key of that table. Words after a space only tell two rows apart.
PLACEHOLDER = re.compile(r"\\\{(\w+)(?::(\w+))?\\\}")


class Format(Record):
    """An integer; or a float that is the bits of `dtype` from `shift` up."""

    name: str
    bits: int
    signed: bool = True
    dtype: str = ""
    shift: int = 0
    ignored: int = 0  # low bits that are stored, but read as zero
    complex: bool = False  # it fills two slots
    mask: bool = False  # each lane has one bit of a register that the wave shares

    @property
    def parts(self) -> tuple[str, ...]:
        return ("re", "im") if self.complex else ("",)

    @property
    def width(self) -> int:
        return self.bits * len(self.parts)


INTEGERS = tuple(Format(f"{sign}{n}", n, sign == "i") for n in range(1, 65) for sign in "iu")


class Side(Record):
    """Which instructions a hazard is about, and how they use the register."""

    loc: Loc
    tags: tuple[str, ...] = key("is")
    roles: tuple[str, ...] = key("uses", ("read", "accumulate", "write"))
    but: tuple[str, ...] = key("is_not", ())
    files: tuple[str, ...] = ()
    operands: tuple[str, ...] = ()

    def takes(self, tags: frozenset[str]) -> bool:
        return not tags.isdisjoint(self.tags) and tags.isdisjoint(self.but)


class Padding(Record):
    """An instruction that passes some of the `missing` wait states."""

    insert: Text
    gives: Expr = ONE


class Earlier(Record):
    """Another instruction like a hazard's first, which shares another register with its second."""

    within: int  # fewer wait states than this lie between it and the first
    via: Side


class Hazard(Record):
    """So many wait states must lie between two instructions that share a register."""

    before: str
    first: Side
    then: Side
    wait: Expr
    counts: list[str]
    when: Expr = TRUE
    any_registers: bool = False
    skips: tuple[str, ...] = ()  # such instructions give no wait state
    via: tuple[str, ...] = ()  # such an instruction must lie between
    earlier: Earlier | None = None
    ends_after: Any = None  # by tag, how many such instructions end it early
    assumed: Expr = FALSE  # it holds only in a mode that may not be on
    padding: Padding | None = None
    fix_up: Text | None = None  # in words, for a rule that has no padding


class Queue(Record):
    """A counter, a pipe or a token: instructions that are in flight until a wait."""

    what: Text = NO_TEXT
    fix_up: Text = NO_TEXT
    drain: Text | None = None  # for all of its kind, if not the fix-up of each
    commit: str = ""  # the instruction that ends a group, where waits count those
    depth: Expr | None = None
    counted: bool = False
    holds_sources: bool = False
    holds_results: bool = True
    overtakes: Expr = FALSE  # two results for one register may arrive in either order
    most: int = 0  # in flight at once
    before_barrier: Expr = FALSE  # it must be empty there
    empty_before: tuple[str, ...] = ()  # tags: one that has it may follow only its like
    shares_order: Expr = FALSE  # a workgroup's waves see its global accesses in the order of issue
    files: tuple[str, ...] = ()  # the only ones that it holds
    stops: Side | None = None  # the only uses that must wait
    finished_by: Side | None = None  # a use that waits by itself
    armed_by: Side | None = None  # it holds a pair of registers only after such a use of one
    armed_once: bool = False  # and then only for each one's next write, by a later instruction
    on_after: str = ""  # a tag: it calls for waits only on paths from such an instruction
    off_after: str = ""  # and only as far as one with this tag
    in_order_by: tuple[str, ...] = ()  # instructions that differ in these tags may overtake
    until_done: bool = False  # one that its first queue has seen complete holds nothing here


class Preset(Record):
    """Registers that a launch sets. They follow the last ones of their file, unless `at`."""

    file: str
    when: Expr = TRUE
    at: Expr | None = None
    size: Expr = ONE
    value: Expr | None = None  # a formula, in which n counts the registers


class Launching(Record):
    """What a kernel's descriptor means. Its expressions see the descriptor's settings."""

    defaults: dict[str, int]
    lds_bytes: Expr
    arg_bytes: Expr
    counts: dict[str, Expr]  # the registers that a wave has, by file
    require: list[Requirement]
    registers: dict[str, Preset]
    special: dict[str, Expr]  # registers with a name of their own
    hidden: list[Expr]  # the words that the runtime puts after the arguments
    unprinted: dict[str, Expr]  # the settings that a disassembler leaves out, from `words`
    scratch_bytes: Expr = ZERO  # of each lane


class Merge(Record):
    """Waits for several queues that one instruction can do."""

    queues: list[str]
    into: Text  # sees what each queue's wait leaves, by the queue's name
    when: Expr = TRUE


class Banks(Record):
    """The banks of LDS. The lanes of one `phase` are served together."""

    count: Expr = ZERO  # where it is not known
    bytes: int = 4
    phase: Expr = ZERO


class Annotating(Record):
    """For an instruction set whose waits are written on the instructions."""

    carrier: str  # takes one that its instruction has no room for
    claim: Text  # gives a token to an instruction
    tokens: Expr


class Isa(Record):
    """A target's files of rows, merged. Parts are read on first use: a block needs few of them."""

    flags: list[str]  # registers that code may change without saying so
    units: list[str]  # each row has one of these tags, or else no rule can know of it
    kinds: dict[str, list[str]]  # for counts: the first that lists one of an instruction's tags
    _data: Map
    merges: list[Merge]
    advice: dict[str, str]  # the instruction that mends each kind of fault between threads
    enables: str = ""  # the register that has a bit for each lane that runs
    independent_threads: bool = False  # each lane branches, and is ordered, on its own
    padding: Padding | None = None
    banks: Banks = Banks()
    annotating: Annotating | None = None

    @cached_property
    def launching(self) -> Launching | None:
        return read(Launching, data, "'launch'") if (data := self._data.get("launch")) else None

    @cached_property
    def homes(self) -> dict[str, Home]:
        return read_homes(self._data.section("arithmetic"))

    @cached_property
    def suffixes(self) -> list[str]:
        return list(self._data.section("forms"))

    @cached_property
    def qualifiers(self) -> dict[str, str]:
        """The modifier that each optional part of a mnemonic sets."""
        return {
            part: kind for kind, parts in self._data.section("qualifiers").items() for part in parts
        }

    def read_all(self, of: Map) -> None:
        """Read each part of the file `of`, so that a mistake shows before any code needs it."""
        likes = [row.get("like") or [] for row in self._data.section("instructions").values()]
        bases = {name for like in likes for name in ([like] if isinstance(like, str) else like)}
        for name in of.section("instructions").keys() - bases:  # a base is read with its children
            self._row(name, "")
            self._pattern(name)
        for section, cls in {"hazards": Hazard, "queues": Queue}.items():
            read_each(cls, self._data.section(section).only(*of.section(section)), section[:-1])
        _ = self.launching, self.homes

    @cached_property
    def tables(self) -> dict[str, Any]:
        """Those written, and the width and the dtype of each type."""
        bits = {name: form.width for name, form in self._formats.items()}
        widths = {"bits": bits, "bytes": {name: -(-n // 8) for name, n in bits.items()}}
        dtypes = {name: data.get("dtype") for name, data in self._data.section("types").items()}
        return {**widths, "dtypes": dtypes, **plain(self._data.section("tables"))}

    @cached_property
    def hazards(self) -> list[Hazard]:
        rules = read_each(Hazard, self._data.section("hazards"), "hazard").values()
        rows = self._data.section("instructions").values()
        names = {
            name for row in rows for key in ("operands", "implicit") for name in row.get(key, ())
        }
        for side in (side for rule in rules for side in (rule.first, rule.then)):
            for name in side.operands:
                require_known("operand", name, sorted(names), side.loc)
        return list(rules)

    @cache  # noqa: B019
    def hazards_after(self, tags: frozenset[str]) -> list[Hazard]:
        """Those that an instruction with these tags may start."""
        return [rule for rule in self.hazards if rule.first.takes(tags)]

    @cached_property
    def queues(self) -> dict[str, Queue]:
        return read_each(Queue, self._data.section("queues"), "queue")

    def format(self, name: str) -> Format:
        if name not in self._formats:
            usual = [f"{sign}{1 << n}" for n in range(7) for sign in "iu"]
            raise SpecError(unknown("type", name, [*self._data.section("types"), *usual]))
        return self._formats[name]

    @cache  # noqa: B019
    def rows_for(self, *spellings: str) -> list[tuple[Row, dict[str, int | str]]]:
        """The rows whose name fits a mnemonic, with the values of their placeholders."""
        found = [pair for spelling in spellings for pair in self._named(spelling, "")]
        for suffix in self.suffixes:
            stems = [name.removesuffix(suffix) for name in spellings if name.endswith(suffix)]
            found += [pair for stem in stems for pair in self._named(stem, suffix)]
        return found

    def _named(self, spelling: str, form: str) -> Iterator[tuple[Row, dict[str, int | str]]]:
        if spelling in self._data.section("instructions"):
            yield self._row(spelling, form), {}
        for name, (start, *rest) in self._families.items():
            may_fit = spelling.startswith(start) and all(part in spelling for part in rest)
            if may_fit and (match := self._pattern(name).fullmatch(spelling)):
                parts = match.groupdict().items()
                yield self._row(name, form), {k: int(v) if v.isdigit() else v for k, v in parts}

    @cache  # noqa: B019
    def _row(self, name: str, form: str) -> Row:
        return read_row(name, self._data["instructions"], self._data.section("forms").get(form))

    @cached_property
    def _families(self) -> dict[str, list[str]]:
        """The names that are more than a mnemonic, and the text round their placeholders."""
        return {
            name: re.split(r"\{.*?\}", name.partition(" ")[0])
            for name in map(str, self._data.section("instructions"))
            if ("{" in name or " " in name)
            and len(set(found := re.findall(r"\{(\w+)", name))) == len(found)
        }

    @cache  # noqa: B019
    def _pattern(self, name: str) -> re.Pattern[str]:
        def group(placeholder: re.Match[str]) -> str:
            if not (table := placeholder[2]):
                return f"(?P<{placeholder[1]}>[a-z]*[0-9]+)"
            if not isinstance(self.tables.get(table), dict | list):
                loc = self._data["instructions"].key_locs[name]
                raise SpecError(unknown("table", table, self.tables), loc)
            keys = "|".join(re.escape(str(key)) for key in self.tables[table])
            return f"(?P<{placeholder[1]}>{keys})"

        return re.compile(PLACEHOLDER.sub(group, re.escape(name.split()[0])))

    @cached_property
    def _formats(self) -> dict[str, Format]:
        """A file may only add to another's type, so one without `bits` is not a type yet."""
        types = self._data.section("types").items()
        own = [read(Format, data, name, name=name) for name, data in types if "bits" in data]
        return {form.name: form for form in [*INTEGERS, *own]}
