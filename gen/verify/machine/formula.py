"""Formulas: the expression language, applied to whole arrays of values."""

import ast
import operator
from collections.abc import Callable, Collection
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from gen.errors import SpecError
from gen.lang import CONTEXT_FUNCTIONS, Expr, Scope, index
from gen.verify.machine.functions import OPERATORS, TAKE_TWO, subscript
from gen.verify.machine.numbers import Numbers

Compiled = Callable[[Scope], Any]


class ArrayFormula:
    """An expression in which the names among `arrays` stand for numpy arrays."""

    def __init__(self, expr: Expr, arrays: frozenset[str], text: str = "") -> None:
        self.text, self.loc, self.tree = text or expr.source, expr.loc, expr.tree
        self.arrays = arrays
        self.factors = [self._compile(node) for node in _factors(self.tree)]

    def _compile(self, node: ast.expr) -> Compiled:
        if not any(self._needs_numpy(part) for part in ast.walk(node)):
            return Expr(ast.unparse(node), self.loc)
        match node:
            case ast.Name(name):
                return operator.itemgetter(name)
            case ast.IfExp(test, body, otherwise):
                return _choice(*map(self._compile, (test, body, otherwise)))
            case ast.BinOp(a, op, b) | ast.Compare(a, [op], [b]) if type(op) in OPERATORS:
                return self._apply(OPERATORS[type(op)], a, b)
            case ast.UnaryOp(op, a):
                return self._apply(OPERATORS[type(op)], a)
            case ast.BoolOp(op, items):
                return self._apply(lambda *xs: reduce(OPERATORS[type(op)], xs), *items)
            case ast.Call(ast.Name(name), args) if name in OPERATORS:
                if len(args) == 1 + (name in TAKE_TWO):
                    return self._apply(OPERATORS[name], *args)
            case ast.Attribute(owner, name):
                return self._apply(lambda fields: index(fields, name), owner)
            case ast.Subscript(owner, ast.Tuple(items)):
                return self._apply(lambda array, *key: array[key], owner, *items)
            case ast.Subscript(owner, key):
                return self._apply(subscript, owner, key)
        raise SpecError(f"'{ast.unparse(node)}' cannot be applied element by element", self.loc)

    def _needs_numpy(self, node: ast.AST) -> bool:
        match node:
            case ast.Call(ast.Name(name)):
                return name in OPERATORS and name in CONTEXT_FUNCTIONS
            case ast.Name(name):
                return name in self.arrays
        return False

    def _apply(self, function: Callable[..., Any], *nodes: ast.expr) -> Compiled:
        arguments = [self._compile(node) for node in nodes]
        return lambda scope: function(*[argument(scope) for argument in arguments])

    def __call__(
        self, scope: Scope, grid: tuple[int, ...] = (), summed: tuple[int, ...] = ()
    ) -> Any:
        """Its value at each point of `grid`, added up along the `summed` axes."""
        try:
            factors = [factor(scope) for factor in self.factors]
            if summed:
                return _contract(list(map(np.asarray, factors)), grid, summed)
            return reduce(operator.mul, factors)
        except SpecError as error:
            raise error.within(self.loc) from None
        except RecursionError:
            raise SpecError(f"'{self.text}' depends on itself", self.loc) from None
        except (TypeError, ValueError, ArithmeticError, LookupError):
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


compiled = lru_cache(maxsize=4096)(ArrayFormula)


def _choice(test: Compiled, body: Compiled, otherwise: Compiled) -> Compiled:
    """A test that is the same everywhere spares the other side, which may then be meaningless."""

    def choose(scope: Scope) -> Any:
        if isinstance(holds := test(scope), np.ndarray) and holds.ndim:
            return np.where(holds, body(scope), otherwise(scope))
        return body(scope) if holds else otherwise(scope)

    return choose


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
