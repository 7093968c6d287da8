"""The one notation for meaning, which a spec's `computes` and an instruction's row share.

At every point of `for`, apply `formula` to the `values`.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import field, replace
from functools import cached_property

from gen import limits
from gen.errors import Loc, SpecError, require_known, unknown
from gen.lang import Expr, Node, Text, expressions, fold, parse
from gen.model.reading import FALSE, ZERO, exprs_in, key, read
from gen.record import Record
from gen.source import Map


class Formula(Record):
    """`output = expr`; or `output += expr`, which accumulates."""

    text: str
    loc: Loc
    output: str
    accumulates: bool
    expr: Expr


class Tolerance(Record):
    """An element is right within `absolute + relative * abs(reference)`."""

    loc: Loc
    relative: Expr = ZERO
    absolute: Expr = ZERO


class ValueDecl(Record):
    """An entry of `values`: the type of a name in a formula, and where it lies."""

    name: str
    loc: Loc
    type: Text | None = None
    at: Expr | None = None
    slot: Expr = ZERO
    lane: Expr | None = None
    copy: Expr = ZERO
    start: Expr | None = key("from", None)
    negate: Expr | None = None
    clears: Expr = FALSE
    tolerance: Tolerance | None = None  # of a contract's output
    bounds: Expr | None = key("range", None)  # of its input
    # The rest are formulas, for a row.
    through: Expr | None = None  # changes its register's bits, `x`, on their way in or out
    index: Expr | None = None  # it lies this many registers further on
    memory: str = ""
    address: Expr | None = None
    valid: Expr | None = None  # elsewhere it reads as 0, and is not written

    member: Expr | None = None  # of the cluster, whose LDS it is in; below 0 for its own
    serves: int = 1  # so many waves in a row, with one access

    @property
    def names(self) -> set[str]:
        """What its place depends on."""
        return {name for expr in (self.at, self.slot, self.lane) if expr for name in expr.names}

    @property
    def limits(self) -> str:
        """Its range and its tolerance, as they are written."""
        text = f", in {self.bounds.source}" if self.bounds else ""
        if within := self.tolerance:
            text += f", within {within.absolute.source} + {within.relative.source} of its size"
        return text


class Meaning(Record):
    """Formulas, the indices that they hold for, and where their values lie."""

    loops: dict[str, Expr]
    values: dict[str, ValueDecl]
    formulas: tuple[Formula, ...]  # with their temporaries written out
    text: str
    names: dict[str, Expr] = field(default_factory=dict)  # a row's `with`
    others: tuple[Expr, ...] = ()  # its further formulas, such as a branch's condition

    @cached_property
    def inputs(self) -> list[str]:
        return [name for name in self.values if name in self.names_read]

    @cached_property
    def nodes(self) -> list[Node]:
        return [node for formula in self.formulas for node in formula.expr.nodes]

    @cached_property
    def reduced(self) -> set[str]:
        """The indices that some `over` names."""
        return {name for node in self.nodes if node.op == "over" for name in node.value[1:]}

    @cached_property
    def free(self) -> list[str]:
        """The indices for which any one value can be checked without the others."""
        outputs = list(map(self.output, self.formulas))
        own = [name for name in self.loops if all(name in output.names for output in outputs)]
        return [name for name in own if name not in self.reduced]

    @cached_property
    def names_read(self) -> set[str]:
        exprs = [*(formula.expr for formula in self.formulas), *self.names.values(), *self.others]
        for value in self.values.values():
            exprs += exprs_in(value.through, value.index, value.address, value.valid, value.member)
        return {name for expr in exprs for name in expr.names}

    @cached_property
    def placed_by(self) -> tuple[list[str], list[str]]:
        """The names that decide where its values lie, and the attributes that are read of them."""
        keys = [(v.type, v.slot, v.lane, v.copy, v.negate) for v in self.values.values()]
        nodes = [node for expr in exprs_in(keys, self.loops) for node in expr.nodes]
        attributes = {node.value for node in nodes if node.op == "."}
        attributes |= {"text" for node in nodes if node.op == "overlap"}
        return sorted({node.value for node in nodes if node.op == "name"}), sorted(attributes)

    def output(self, formula: Formula) -> ValueDecl:
        return self.values[require_known("value", formula.output, self.values, formula.loc)]


def read_meaning(data: Map, owner: str, others: tuple[Expr, ...] = ()) -> Meaning:
    """The model of a `computes`, or of a row's formulas. `owner` is for messages."""
    texts = [] if others and "formula" not in data else data.need("formula", owner).split(";")
    section = data.section("values")
    loops = expressions(data.section("for"))
    written = [_read_formula(text.strip(), data.locs["formula"]) for text in texts]
    for formula in written:
        for node in (node for node in formula.expr.nodes if node.op == "over"):
            for name in node.value[1:]:
                require_known("index", name, loops, formula.loc)
    return Meaning(
        loops=loops,
        values={name: read(ValueDecl, value, name, name=name) for name, value in section.items()},
        formulas=tuple(_without_temporaries(written, section)),
        text="; ".join(formula.text for formula in written),
        names=expressions(data.section("with")),
        others=others,
    )


def _read_formula(text: str, loc: Loc) -> Formula:
    if not (parts := re.fullmatch(r"(\w+)\s*(\+?)=(?!=)(.+)", text, re.DOTALL)):
        raise SpecError("a formula has the form 'c += …' or 'c = …'", loc)
    expr = Expr(parts[3], loc, parse(parts[3], loc, is_formula=True))
    return Formula(text, loc, parts[1], bool(parts[2]), expr)


def _without_temporaries(formulas: list[Formula], values: Collection[str]) -> Iterator[Formula]:
    """A name that is assigned and is no value stands for its expression."""
    meant: dict[str, Node] = {}

    def apply(node: Node, *args: Node) -> Node:
        return meant.get(node.value, node) if node.op == "name" else node._replace(args=args)

    for n, formula in enumerate(formulas):
        name, loc, tree = formula.output, formula.loc, fold(formula.expr.tree, apply)
        expr = Expr(formula.expr.source, loc, tree) if meant else formula.expr
        later = {other for each in formulas[n + 1 :] for other in each.expr.names}
        if len(expr.nodes) > limits.TEXT:
            message = f"with its temporaries, a formula is limited to {limits.TEXT:,} terms"
            raise SpecError(message, loc)
        if name in values:
            for used in sorted(meant.keys() & later):
                if Node("name", (), name) in meant[used].nodes():
                    raise SpecError(f"'{used}' reads '{name}', which changes before its use", loc)
            yield replace(formula, expr=expr)
        elif name not in later:
            message = f"nothing reads it, so it is no temporary: {unknown('value', name, values)}"
            raise SpecError(message, loc)
        elif formula.accumulates:
            message = f"the temporary '{name}' takes '='; to add up, write sum(…, over=k)"
            raise SpecError(message, loc)
        else:
            meant[name] = tree
