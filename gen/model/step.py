"""The steps of a pattern or a snippet, as a tree. Each key of a step becomes one node."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import field
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

from gen.errors import Loc, SpecError
from gen.lang import Expr, Text, expr_at, expression, expressions
from gen.model.reading import exprs_in, read, read_each
from gen.model.spec import ArrayDecl
from gen.record import Record
from gen.source import Map, Ref, Seq

ACTIONS = ("asm", "steps", "use", "interleave", "set", "pack", "call", "drain")

# A label, a guard such as (W), and a mnemonic. A comment, a directive or an assignment has none.
HEAD = re.compile(
    r"(?P<lead>\s*+(?:(?P<label>[\w.$]++):(?!:)\s*+)?+"
    r"(?:\([^(){}]*\)\s*(?=\w)|@\S+\s+(?=\w))?+)"
    r"(?:(?![/;#.]|[\w$]+\s*=)(?P<mnemonic>[\w.]+|\S))?"
)


class Head(NamedTuple):
    """The start of a line of assembly, up to its operands."""

    lead: str  # all that stands before the mnemonic, as it was written
    label: str
    mnemonic: str


def read_head(text: str) -> Head:
    """Find a line's label and mnemonic, in any instruction set."""
    head = HEAD.match(text)
    assert head
    return Head(*head.groups(""))


class Step(Record):
    """A node of the tree. It acts on the steps of its `body`."""

    method: ClassVar[str]  # of the walker
    loc: Loc
    body: tuple["Step", ...]
    used_at: tuple[Loc, ...] = field(default=(), kw_only=True)  # each `use` that put it here

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.method = f"_{cls.__name__.lower()}"

    @cached_property
    def work(self) -> int:
        """The units that running it once counts for, without its body."""
        own = (value for name, value in vars(self).items() if name != "body")
        return 4 + sum(len(expr.nodes) for expr in exprs_in(*own))


class For(Step):
    """One index of a `for`."""

    name: str
    over: Expr


class Let(Step):
    """A `let`, or the `with` of a `use`."""

    names: dict[str, Expr]
    at_once: bool = False  # as in `with`, where no value sees another


class Local(Step):
    """A step's own `registers`."""

    arrays: dict[str, ArrayDecl]


class When(Step):
    """A `when`, a `once`, or both."""

    condition: Expr | None
    once: object  # None, or a token that is the same wherever a snippet is used


class Asm(Step):
    """One line of an `asm`."""

    text: Expr
    head: Head | None  # None where an expression could change it
    first: bool


class Use(Step):
    """A snippet, until `inline` writes it out."""

    name: str
    given: dict[str, Loc]  # the names of its `with`


class Interleave(Step):
    """Each step of its body is one of the strands."""


class Set(Step):
    """Integers to work out at run time: each destination, and its value."""

    entries: list[tuple[Expr, Expr]]


class Pack(Step):
    """Code that builds a descriptor, or changes some of its fields."""

    layout: Ref
    into: Expr
    fields: dict[str, Expr]
    whole: bool  # `set`, not `update`
    scratch: Expr | None = None
    with_params: bool = False


class Call(Step):
    """Another block, written out in place."""

    block: Text
    params: dict[str, Expr]
    bind: dict[str, Expr]
    pattern: Text | None


class Drain(Step):
    """Waits for what is still owed: everything, or a list of queues."""

    what: Expr


class Mark(Step):
    """Says something of the lines of its body, for a later pass."""

    kind: Literal["waits", "touches", "labels", "drain", "pack", "set", "local", "launch"]
    value: Expr | None = None


def with_waits(steps: tuple[Step, ...], data: Map) -> tuple[Step, ...]:
    """A pattern's steps, under the `waits` and `drain` of its spec."""
    if drain := expr_at(data, "drain"):
        steps += (Drain(drain.loc, (), drain),)
    return (Mark(data.locs["waits"], steps, "waits"),) if data.get("waits") == "auto" else steps


def walk(steps: Iterable[Step]) -> Iterator[Step]:
    """Every step, however deep. A `use` is not followed."""
    for step in steps:
        yield step
        yield from walk(step.body)


def read_steps(items: Seq | None) -> tuple[Step, ...]:
    """The tree for a list of steps."""
    return tuple(node for item in items or () for node in _read_step(item))


def read_snippets(data: Map) -> dict[str, tuple[Step, ...]]:
    """The steps of each of a file's `snippets`, which is a list of them, or just one."""
    return {
        name: _read_step(steps) if isinstance(steps, Map) else read_steps(steps)
        for name, steps in data.section("snippets").items()
    }


def _read_step(data: Map) -> tuple[Step, ...]:
    nodes = _read_action(data)
    if arrays := read_each(ArrayDecl, data.section("registers"), "array"):
        nodes = (Local(data.loc, nodes, arrays),)
    if touches := expr_at(data, "touches"):
        nodes = (Mark(touches.loc, nodes, "touches", touches),)
    if "waits" in data:
        nodes = (Mark(data.locs["waits"], nodes, "waits"),)
    if "when" in data or data.get("once"):
        once = object() if data.get("once") else None
        nodes = (When(data.loc, nodes, expr_at(data, "when"), once),)
    if data.get("let"):
        nodes = (Let(data.loc, nodes, expressions(data["let"])),)
    for name, over in reversed(expressions(data.section("for")).items()):
        nodes = (For(data["for"].key_locs[name], nodes, name, over),)
    return nodes


def _read_action(data: Map) -> tuple[Step, ...]:
    actions = [key for key in data if key in ACTIONS]
    if len(actions) != 1:
        found = f"this has {' and '.join(actions) or 'none'}"
        loc = data.key_locs[actions[1]] if actions else data.loc
        raise SpecError(f"a step has one action, of {', '.join(ACTIONS)}; {found}", loc)
    if "with" in data and actions[0] not in ("use", "call"):
        message = "'with' goes with 'use' or 'call'; here, write 'let'"
        raise SpecError(message, data.key_locs["with"])
    for key in data.only("bind", "pattern") if actions[0] != "call" else ():
        raise SpecError(f"'{key}' goes with 'call'", data.key_locs[key])
    value, loc = data[actions[0]], data.locs[actions[0]]
    match actions[0]:
        case "asm":
            return read_asm(value, loc)
        case "use":
            names = expressions(data.section("with"))
            use = Use(loc, (), value, data.section("with").key_locs)
            return (Let(loc, (use,), names, at_once=True) if names else use,)
        case "interleave":
            return (Interleave(loc, tuple(Step(item.loc, _read_step(item)) for item in value)),)
        case "set":
            keys = (Expr(str(key), value.key_locs[key]) for key in value)
            return (Set(loc, (), list(zip(keys, expressions(value).values(), strict=True))),)
        case "pack":
            return (_read_pack(value),)
        case "call":
            params, bind = (expressions(data.section(key)) for key in ("with", "bind"))
            pattern = Text(data["pattern"], data.locs["pattern"]) if "pattern" in data else None
            return (Call(loc, (), Text(value, loc), params, bind, pattern),)
        case "drain":
            return (Drain(loc, (), expression(value, loc)),)
    return read_steps(value)


def read_asm(asm: str, loc: Loc) -> tuple[Asm, ...]:
    """A step for each line of an `asm`."""
    is_block = re.match(r"(&\S+\s+)?\|", loc.text[loc.column - 1 :])
    lines = []
    for number, line in enumerate(asm.rstrip().split("\n")):
        where = Loc(loc.source, loc.line + 1 + number).first_word() if is_block else loc
        starts_with_mnemonic = re.match(r"\s*[A-Za-z_][\w.]*(\s+[^\s=]|$)", line)
        head = read_head(line) if starts_with_mnemonic or "{{" not in line else None
        lines.append(Asm(where, (), Text(line.rstrip(), where), head, first=number == 0))
    return tuple(lines)


def _read_pack(data: Map) -> Pack:
    if ("set" in data) == ("update" in data):
        raise SpecError("'pack' takes either 'set' or 'update'", data.loc)
    fields = expressions(data.section("set") or data.section("update"))
    return read(Pack, data, "'pack'", body=(), fields=fields, whole="set" in data)
