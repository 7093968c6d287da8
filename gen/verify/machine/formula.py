"""Formulas: the expression language, applied to whole arrays of values."""

import operator
from collections.abc import Callable
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np

from gen.errors import SpecError
from gen.lang import Expr, Node, Scope, fold, index, split_off_fixed
from gen.lang.tree import FORMULA_FUNCTIONS
from gen.verify.machine.functions import OPERATORS, TAKE_TWO, UNSIGNED, fma
from gen.verify.machine.numbers import Numbers

Compiled = Callable[[Scope], Any]
Axes = tuple[int, ...]


class ArrayFormula:
    """An expression in which the names among `arrays` stand for numpy arrays.

    With `fused`, a product that is added to something is not rounded first, even in 64 bits.
    What orders or divides a name among `unsigned` takes its 64 bits as having no sign.
    """

    def __init__(
        self,
        expr: Expr,
        arrays: frozenset[str],
        text: str = "",
        fused: bool = False,
        unsigned: frozenset[str] = frozenset(),
    ) -> None:
        self.text, self.loc, self.fused = text or expr.source, expr.loc, fused
        self.arrays, self.unsigned = arrays, unsigned
        varying = arrays.union(FORMULA_FUNCTIONS, ("/", "fraction", "over"))
        tree = split_off_fixed(expr.tree, varying)
        self.factors = [fold(factor, self._compile) for factor in _factors(tree)]

    def _compile(self, node: Node, *args: Compiled) -> Compiled:
        function = OPERATORS.get(node.op)
        if node.op in UNSIGNED and any(Node("name", (), n) in node.nodes() for n in self.unsigned):
            function = UNSIGNED[node.op]
        match node:
            case Node("fixed"):
                return Expr(self.text, self.loc, node.value)
            case Node("name"):
                return operator.itemgetter(node.value)
            case Node("fraction"):
                return lambda _: node.value
            case Node("over"):
                factors = _factors(node.args[0]) if node.value[0] == "sum" else node.args
                return _reduction(node.value, [fold(factor, self._compile) for factor in factors])
            case Node("sum"):
                raise SpecError("sum() needs an index, as in sum(x, over=j)", self.loc)
            case Node("if"):
                return _choice(*args)
            case Node("."):
                function = partial(index, key=node.value)
            case Node("exp2"):  # a contract rounds its result, as an instruction would
                return lambda scope: scope.get("_rounded", np.asarray)(np.exp2(args[0](scope)))
            case Node("+", (Node("*", factors), addend) | (addend, Node("*", factors))) if (
                self.fused
            ):
                function, args = fma, tuple(fold(n, self._compile) for n in (*factors, addend))
        if not function or (node.value == () and len(args) != 1 + (node.op in TAKE_TWO)):
            message = f"in '{self.text}', '{node.op}' cannot be applied element by element"
            raise SpecError(message, self.loc)
        if len(args) == 2:  # most
            left, right = args
            return lambda scope: function(left(scope), right(scope))
        return lambda scope: function(*[argument(scope) for argument in args])

    def __call__(self, scope: Scope, grid: Axes = (), summed: Axes = (), start: Any = None) -> Any:
        """Its value at each point of `grid`, added up along the `summed` axes, and to `start`."""
        try:
            factors = [factor(scope) for factor in self.factors]
            if self.fused and start is not None and len(factors) == 2:
                return _fused_sum(factors, start, grid, summed)
            total = _summed(factors, grid, summed) if summed else reduce(operator.mul, factors)
            return total if start is None else total + start
        except SpecError as error:
            raise error.within(self.loc) from None
        except RecursionError:
            raise SpecError(f"'{self.text}' depends on itself", self.loc) from None
        except (TypeError, ValueError, ArithmeticError, LookupError):
            message = f"'{self.text}' does not suit the types of its values"
            raise SpecError(message, self.loc) from None


compiled = lru_cache(maxsize=4096)(ArrayFormula)


def _choice(test: Compiled, body: Compiled, otherwise: Compiled) -> Compiled:
    """A test that is the same everywhere spares the other side, which may then be meaningless."""

    def choose(scope: Scope) -> Any:
        if isinstance(holds := test(scope), np.ndarray) and holds.ndim:
            return np.where(holds, body(scope), otherwise(scope))
        return body(scope) if holds else otherwise(scope)

    return choose


def _reduction(how: tuple[str, ...], factors: list[Compiled]) -> Compiled:
    """It keeps each index as an axis of length 1."""

    def reduced(scope: Scope) -> Any:
        shape = np.broadcast_shapes(*(scope[name].shape for name in how[1:]))
        axes = tuple(axis for axis, extent in enumerate(shape) if extent > 1)
        values = [np.array(factor(scope), copy=None, ndmin=len(shape)) for factor in factors]
        if how[0] == "sum":
            return _summed(values, shape[:-2], axes)
        return getattr(values[0], how[0])(axis=axes, keepdims=True)

    return reduced


def _factors(node: Node) -> list[Node]:
    return [f for side in node.args for f in _factors(side)] if node.op == "*" else [node]


def _fused_sum(factors: list[Any], total: Any, grid: Axes, summed: Axes) -> Any:
    """One FMA for each term, in order."""
    a, b, _ = np.broadcast_arrays(*factors, np.empty((*grid, 1, 1)))
    for term in np.ndindex(*(grid[axis] for axis in summed)):
        at = dict(zip(summed, term, strict=True))
        key = tuple(slice(at[n], at[n] + 1) if n in at else slice(None) for n in range(len(grid)))
        total = fma(a[key], b[key], total)
    return total


def _summed(factors: list[Any], grid: Axes, summed: Axes) -> Numbers:
    """Sum a product without ever holding all of its terms: a matrix block has millions."""
    rank = len(grid) + 2  # then lanes and trials
    factors = [np.array(factor, copy=None, ndmin=rank) for factor in factors]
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
