"""The steps of a pattern or a snippet, compiled."""

from __future__ import annotations

import re
from dataclasses import dataclass

from gen.data import Map, Seq
from gen.errors import Loc, SpecError
from gen.expr import Expr, Text, expr_at, expressions

ACTIONS = ("asm", "steps", "use", "interleave", "pack")


class AsmLine(Text):
    """One line of an `asm`."""

    def __init__(self, source: str, loc: Loc, first: bool) -> None:
        super().__init__(source, loc)
        self.first = first
        self.always_instruction = bool(re.match(r"\s*[A-Za-z_][\w.]*(\s+[^\s=]|$)", source))


@dataclass(frozen=True, eq=False)
class Step:
    data: Map
    loops: tuple[tuple[str, Expr], ...]
    lets: tuple[tuple[str, Expr], ...]
    when: Expr | None
    once: bool
    action: str
    asm: tuple[AsmLine, ...]
    children: tuple[Step, ...]
    arguments: dict[str, Expr]  # `with`, or the fields of a `pack`


def read_steps(items: Seq | None) -> tuple[Step, ...]:
    return tuple(map(_read_step, items or ()))


def read_snippets(data: Map) -> dict[str, tuple[Step, ...]]:
    return {name: read_steps(steps) for name, steps in data.section("snippets").items()}


def _read_step(data: Map) -> Step:
    actions = [key for key in data if key in ACTIONS]
    if len(actions) != 1:
        found = f"this has {' and '.join(actions) or 'none'}"
        loc = data.key_locs[actions[1]] if actions else data.loc
        raise SpecError(f"a step has one action, of {', '.join(ACTIONS)}; {found}", loc)
    if "with" in data and "use" not in data:
        raise SpecError("'with' goes with 'use'; here, write 'let'", data.key_locs["with"])
    arguments = data.section("with")
    if pack := data.get("pack"):
        if ("set" in pack) == ("update" in pack):
            raise SpecError("'pack' takes either 'set' or 'update'", pack.loc)
        arguments = pack.section("set" if "set" in pack else "update")
    return Step(
        data=data,
        loops=tuple(expressions(data.section("for")).items()),
        lets=tuple(expressions(data.section("let")).items()),
        when=expr_at(data, "when") if "when" in data else None,
        once=data.get("once", False),
        action=actions[0],
        asm=_asm_lines(data["asm"], data.locs["asm"]) if "asm" in data else (),
        children=read_steps(data.get("steps") or data.get("interleave")),
        arguments=expressions(arguments),
    )


def _asm_lines(asm: str, loc: Loc) -> tuple[AsmLine, ...]:
    is_block = re.match(r"(&\S+\s+)?\|", loc.text[loc.column - 1 :])
    lines = []
    for number, line in enumerate(asm.rstrip().split("\n")):
        where = loc
        if is_block:
            written = Loc(loc.source, loc.line + 1 + number).text
            where = Loc(loc.source, loc.line + 1 + number, len(written) - len(written.lstrip()) + 1)
        lines.append(AsmLine(line.rstrip(), where, first=number == 0))
    return tuple(lines)
