"""The parser of expressions, and the one walker of what it gives.

Python's parser reads the text, and a whitelist rebuilds that as a small tree of our own. Whatever
gives an expression a meaning (a value, a numpy formula, C) is a function that `fold` applies.
"""

import ast
import re
import warnings
from collections.abc import Callable, Collection
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from gen import limits
from gen.errors import Loc, SpecError, located, unknown
from gen.lang.values import FUNCTIONS
from gen.source import integer

T = TypeVar("T")

CONSTANTS = {"true": True, "false": False, "none": None}
# A scope supplies these where they mean something: see new_scope.
SCOPE_FUNCTIONS = ("callee", "given", "has", "overlap", "parts", "rewrites", "words")
# These exist only in `set` and its recipes.
SET_FUNCTIONS = ("ballot", "compare", "first_lane", "high", "low", "mul_hi", "pair", "signed")
# These exist only in formulas, which work on arrays.
FORMULA_FUNCTIONS = {"conj", "erf", "exp", "exp2", "floor", "ln", "log", "round", "rsqrt", "sqrt"}
FORMULA_FUNCTIONS |= {"cos", "sin", "sum", "tanh"}
FORMULA_FUNCTIONS |= {"at_lane", "count_bits", "lsr", "odd_sum", "udiv", "ult"}

_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.In: "in", ast.NotIn: "not in", ast.And: "and", ast.Or: "or",
    ast.Not: "not", ast.Invert: "~", ast.USub: "negate", ast.UAdd: "plus",
}  # fmt: skip
_HINTS = [
    (r"&&", "write 'and' for '&&'"),
    (r"\|\|", "write 'or' for '||'"),
    (r"!(?!=)", "write 'not' for '!'"),
    (r"\?", "write 'x if c else y' for 'c ? x : y'"),
    (r"(?<![=!<>])(?<!over)=(?!=)", "write '==' to compare"),
    (r"\b0\d", "drop the leading zero"),
    (r"\*\*", "for a power of two write '1 << n', and for a square 'x * x'"),
    (r"\bover *=", "in a formula, write 'sum(x, over=j)' or 'max(x, over=[j, k])'"),
    (r"\d\.\d", "there are no floats"),
    (r"\d\.\.", "write 'range(first, last + 1)'"),
]


class Node(NamedTuple):
    """An operation on the results of `args`.

    `op` is an operator as it is written, or a function's name, or one of: "constant" and "name",
    with their `value`; "if" (test, then, else); "list"; "." with the member's name as `value`;
    "[]"; "[,]" for several indices; and ":". A call's `value` names its keyword arguments.
    Only a formula has "fraction", with its `value`; and "over", whose `value` is a function's name
    and then the indices that it reduces.
    """

    op: str
    args: tuple["Node", ...] = ()
    value: Any = None

    def nodes(self) -> list["Node"]:
        """Itself, and all that lie under it."""
        found = [self]
        for node in found:
            found += node.args
        return found


def fold(node: Node, apply: Callable[..., T]) -> T:
    """Walk a tree from its leaves up: `apply` gets each node, and the results for its `args`."""
    return apply(node, *[fold(arg, apply) for arg in node.args])


def split_off_fixed(tree: Node, varying: Collection[str]) -> Node:
    """Wrap in a "fixed" leaf each largest part with none of the `varying` names and functions."""

    def apply(node: Node, *args: Node) -> Node:
        varies = (node.value if node.op == "name" else node.op) in varying
        if not varies and all(arg.op == "fixed" for arg in args):
            return Node("fixed", (), node)
        return node._replace(args=args)

    return fold(tree, apply)


def parse(source: str, loc: Loc, is_formula: bool = False) -> Node:
    """The tree of an expression that is written at `loc`."""
    if len(source) > limits.TEXT:
        raise SpecError(f"an expression is limited to {limits.TEXT:,} characters", loc)
    if "#" in source and "#" in re.sub(r"'[^']*'|\"[^\"]*\"", "", source):
        raise SpecError("'#' cannot stand in an expression; a comment needs ' #'", loc)
    try:
        with warnings.catch_warnings(action="ignore"):
            python = ast.parse(" ".join(source.strip().splitlines()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise _refusal(source.strip(), "is not an expression", loc) from None
    with located(loc):
        return _whitelisted(python, loc, limits.NESTING, is_formula)


def _whitelisted(python: ast.expr, loc: Loc, levels: int, is_formula: bool) -> Node:
    if levels < 0:
        raise SpecError(f"an expression is limited to {limits.NESTING} levels")

    def node(op: str, *parts: ast.expr, value: Any = None) -> Node:
        args = [_whitelisted(part, loc, levels - 1, is_formula) for part in parts]
        return Node(op, tuple(args), value)

    match python:
        case ast.Name(name) if name in CONSTANTS:
            return node("constant", value=CONSTANTS[name])
        case ast.Name(name) if not name.startswith("_"):
            return node("name", value=name)
        case ast.Constant(bool() | str() as value):
            return node("constant", value=value)
        case ast.Constant(int(value)):
            return node("constant", value=+integer(hex(value)))
        case ast.Constant(float(value)) if is_formula:
            if value == float("inf"):
                raise SpecError("this number is too large; for a mask, write -1e30")
            return node("fraction", value=value)
        case ast.Call(ast.Name("sum" | "max" | "min" as name), [x], [ast.keyword("over", over)]):
            indices = over.elts if isinstance(over, ast.List) else [over]
            names = [it.id for it in indices if isinstance(it, ast.Name)]
            if is_formula and 0 < len({*names}) == len(indices):
                return node("over", x, value=(name, *names))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return node(_OPERATORS[type(op)], left, right)
        case ast.UnaryOp(op, operand):
            return node(_OPERATORS[type(op)], operand)
        case ast.BoolOp(op, items):
            return node(_OPERATORS[type(op)], *items)
        case ast.Compare(left, ops, items) if all(type(op) in _OPERATORS for op in ops):
            pairs = pairwise(node("list", left, *items).args)
            tests = [Node(_OPERATORS[type(op)], pair) for op, pair in zip(ops, pairs, strict=True)]
            chain = Node("and", tuple(tests)) if tests[1:] else tests[0]
            if tests[1:] and len(chain.nodes()) > limits.TEXT:  # each middle operand is doubled
                raise SpecError("this chain of comparisons is too long; join them with 'and'")
            return chain
        case ast.IfExp(test, body, otherwise):
            return node("if", test, body, otherwise)
        case ast.List(items):
            return node("list", *items)
        case ast.Attribute(owner, name) if not name.startswith("_"):
            return node(".", owner, value=name)
        case ast.Subscript(owner, ast.Tuple(items)) if items:
            return node("[,]", owner, *items)
        case ast.Subscript(owner, key):
            return node("[]", owner, key)
        case ast.Slice(ast.expr() as start, ast.expr() as stop, None):
            return node(":", start, stop)
        case ast.Call(ast.Name(name), args, named) if all(keyword.arg for keyword in named):
            known = [*FUNCTIONS, *SCOPE_FUNCTIONS, *sorted(FORMULA_FUNCTIONS), *SET_FUNCTIONS]
            if name not in known:
                raise SpecError(unknown("function", name, known), loc.find(name))
            if len(args) == 1 if name in ("where", "callee") else not named:
                keywords = tuple(keyword.arg for keyword in named)
                return node(name, *args, *(keyword.value for keyword in named), value=keywords)
    raise _refusal(ast.unparse(python), "is not allowed in an expression", loc)


def _refusal(source: str, verdict: str, loc: Loc) -> SpecError:
    hint = next((f"; {fix}" for sign, fix in _HINTS if re.search(sign, source)), "")
    return SpecError(f"'{source[:200]}' {verdict}{hint}", loc.find(source))
