"""A target's recipes for `set`: where integers can lie, and the instructions that make them."""

from typing import Any

from gen.errors import Loc, SpecError, require_known
from gen.lang import Expr, Text
from gen.model.reading import FALSE, ONE, TRUE, key, read
from gen.model.step import Asm, read_asm
from gen.record import Record
from gen.source import Map, Ref, Seq

RESULTS = ("d", "d_low", "d_high")  # what a recipe writes: all of it, or a half
CONSTANTS = ("m", "n")  # in a pattern, these names match only constants


class Recipe(Record, kw_only=True):
    """One way to work out `pattern`: with instructions, or as another expression."""

    pattern: Expr
    lines: tuple[Asm, ...]
    rewritten: Expr | None = key("as", None)
    when: Expr = TRUE
    allows: Expr | None = None  # in the stead of its home's
    takes: dict[str, Ref]  # the operands that must lie in one home
    temporaries: dict[str, Ref]
    apart: Expr = FALSE  # its result may overlap no operand


class Home(Record, kw_only=True):
    """Where an integer can lie: so many registers of one file."""

    name: str
    loc: Loc
    file: Text
    size: Expr = ONE
    is_predicate: bool = key("predicate", False)
    takes: list[Ref]  # where its recipes' operands are worked out
    reads: list[Ref]  # where else they may lie already
    inline: Expr = TRUE  # whether a constant is free as an operand
    literal: Expr = FALSE  # whether any other can be one
    allows: Expr = TRUE  # whether one instruction can have these `literals` and `scalars`
    recipes: list[Recipe]


def read_homes(section: Map) -> dict[str, Home]:
    """The model of an `arithmetic`."""
    homes = {}
    for name, data in section.items():
        rows = data.section("recipes")
        recipes = [_read_recipe(pattern, *way) for pattern, way in _ways(rows)]
        homes[name] = home = read(Home, data, f"'{name}'", name=name, recipes=recipes)
        named = [ref for it in recipes for ref in (*it.takes.values(), *it.temporaries.values())]
        for ref in [*home.takes, *home.reads, *named]:
            require_known("entry of 'arithmetic':", ref.name, section, ref.loc)
    return homes


def _ways(rows: Map) -> list[tuple[Expr, tuple[Any, Loc]]]:
    found = []
    for text, value in rows.items():
        pattern, is_list = Expr(str(text), rows.key_locs[text]), isinstance(value, Seq)
        ways = zip(value, value.locs, strict=True) if is_list else [(value, rows.locs[text])]
        found += [(pattern, way) for way in ways]
    return found


def _read_recipe(pattern: Expr, value: Any, loc: Loc) -> Recipe:
    data = value if isinstance(value, Map) else Map(loc)
    if data is not value:
        data.put("asm", value, loc, loc)
    if ("asm" in data) == ("as" in data):
        raise SpecError("a recipe takes either 'asm' or 'as'", loc)
    lines = read_asm(data["asm"], data.locs["asm"]) if "asm" in data else ()
    return read(Recipe, data, "a recipe", pattern=pattern, lines=lines)
