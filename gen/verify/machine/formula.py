"""Formulas: the expression language, applied to whole arrays of values."""

import ast
import operator
from collections.abc import Callable, Collection
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from gen.errors import SpecError
from gen.lang import Expr, Scope
from gen.model import Formula, Meaning
from gen.verify.machine.numbers import Numbers

Compiled = Callable[[Scope], Any]

OPERATORS: dict[type | str, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
    ast.LShift: operator.lshift, ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.And: np.logical_and, ast.Or: np.logical_or, ast.Not: np.logical_not,
    "abs": np.abs, "conj": np.conj, "min": np.minimum, "max": np.maximum,
    "log2": lambda x: np.frexp(x)[1] - 1,
}  # fmt: skip


class ArrayFormula:
    """A formula in which the names of its meaning's values and indices stand for numpy arrays."""

    def __init__(self, formula: Formula, meaning: Meaning) -> None:
        self.text, self.loc, self.tree = formula.text, formula.loc, formula.expr.tree
        self.arrays = {*meaning.values, *meaning.loops}
        self.factors = [self._compile(node) for node in _factors(self.tree)]

    def _compile(self, node: ast.expr) -> Compiled:
        if not any(isinstance(n, ast.Name) and n.id in self.arrays for n in ast.walk(node)):
            return Expr(ast.unparse(node), self.loc)
        match node:
            case ast.Name(name):
                return operator.itemgetter(name)
            case ast.IfExp(test, body, otherwise):
                return self._apply(np.where, test, body, otherwise)
            case ast.BinOp(a, op, b) | ast.Compare(a, [op], [b]) if type(op) in OPERATORS:
                return self._apply(OPERATORS[type(op)], a, b)
            case ast.UnaryOp(op, a):
                return self._apply(OPERATORS[type(op)], a)
            case ast.BoolOp(op, items):
                return self._apply(lambda *xs: reduce(OPERATORS[type(op)], xs), *items)
            case ast.Call(ast.Name("min" | "max" as name), [_, _] as args):
                return self._apply(OPERATORS[name], *args)
            case ast.Call(ast.Name("abs" | "conj" | "log2" as name), [a]):
                return self._apply(OPERATORS[name], a)
        raise SpecError(f"'{ast.unparse(node)}' cannot be applied element by element", self.loc)

    def _apply(self, function: Callable[..., Any], *nodes: ast.expr) -> Compiled:
        arguments = [self._compile(node) for node in nodes]
        return lambda scope: function(*[argument(scope) for argument in arguments])

    def evaluate(self, scope: Scope, grid: tuple[int, ...], summed: tuple[int, ...]) -> Numbers:
        """The right-hand side at each point of `grid`, added up along the `summed` axes."""
        try:
            factors = [np.asarray(factor(scope)) for factor in self.factors]
            return _contract(factors, grid, summed) if summed else reduce(operator.mul, factors)
        except (TypeError, ValueError, OverflowError):
            message = f"'{self.text}' does not suit the types of its values"
            raise SpecError(message, self.loc) from None

    def degree(self, names: Collection[str]) -> int:
        """The most of `names` that are multiplied together."""

        def walk(node: ast.AST) -> int:
            below = [walk(child) for child in ast.iter_child_nodes(node)]
            if isinstance(node, ast.Name):
                return int(node.id in names)
            is_product = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)
            return sum(below) if is_product else max(below, default=0)

        return walk(self.tree)

    @property
    def terms(self) -> int:
        """A bound on how many products the right-hand side adds at one point."""
        return 1 << sum(isinstance(node, ast.Add | ast.Sub) for node in ast.walk(self.tree))


compiled = lru_cache(maxsize=1024)(ArrayFormula)


def _factors(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return [*_factors(node.left), *_factors(node.right)]
    return [node]


def _contract(factors: list[Numbers], grid: tuple[int, ...], summed: tuple[int, ...]) -> Numbers:
    """Sum a product without ever holding all of its terms: a matrix block has millions."""
    rank = len(grid) + 2  # then lanes and trials
    factors = [f.reshape((1,) * (rank - f.ndim) + f.shape) for f in factors]
    shape = np.broadcast_shapes((*grid, 1, 1), *(f.shape for f in factors))
    kept = [1 if axis in summed else extent for axis, extent in enumerate(shape)]
    if np.prod(shape) < 20_000:
        product = np.broadcast_to(reduce(operator.mul, factors), shape)
        total: Numbers = product.sum(axis=summed, keepdims=True)
        return total
    arguments: list[Any] = []
    for factor in factors:
        arguments += [factor.squeeze(), [a for a in range(rank) if factor.shape[a] > 1]]
    for axis in range(rank):
        if shape[axis] > 1 and all(factor.shape[axis] == 1 for factor in factors):
            arguments += [np.ones(shape[axis], np.int64), [axis]]
    output = [axis for axis in range(rank) if kept[axis] > 1]
    return np.reshape(np.einsum(*arguments, output, optimize="greedy"), kept)
