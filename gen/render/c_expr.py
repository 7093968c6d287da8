"""A layout's expressions as C that means the same.

They work on one wide signed type. An operation that could fail or overflow is a helper of the
header, which then sets `bad`. A name from `choices` becomes a number of its own.
"""

import ast
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from typing import Any

from gen import limits
from gen.errors import SpecError
from gen.lang import Expr
from gen.model import Field, Layout
from gen.render.escapes import identifier

SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Not: "!", ast.Invert: "~", ast.USub: "-", ast.UAdd: "+",
}  # fmt: skip
HELPERS: dict[type, str] = {
    ast.Mult: "mul", ast.Div: "div", ast.FloorDiv: "floor_div", ast.Mod: "mod",
    ast.LShift: "shl", ast.RShift: "shr",
}  # fmt: skip
WIDEST = 120  # bits, which leaves sums room in 128


class CannotSay(Exception):
    pass


class Dialect:
    """The C of one header."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.prefix = layout, identifier(layout.name)
        absent = layout.fields.keys() - {field.name for field in layout.present}
        self.constants = layout.constants | {name: layout.defaults[name] for name in absent}
        self.helpers: set[str] = set()
        mixed = [f.choices for f in layout.present if f.codes and str in map(type, f.codes)]
        numbers = [c for choices in mixed for c in choices or () if isinstance(c, int)]
        self._first_name = max([0, *numbers]) + 1
        self._names: dict[str, int] = {}

    def call(self, helper: str, *arguments: str) -> str:
        self.helpers.add(helper)
        return f"{self.prefix}_{helper}({', '.join(arguments)}, &bad)"

    def constant(self, value: Any, scale: int = 0) -> str:
        """A fraction is given times 2 ** scale."""
        if isinstance(value, str):
            number = self._names.setdefault(value, self._first_name + len(self._names))
            return f"{self.constant(number)} /* {identifier(value)} */"
        if not isinstance(value, int | Fraction) or (value * (1 << scale)) % 1:
            raise CannotSay
        if abs(value := int(value * (1 << scale))) < 1 << 15:
            return str(value) if value >= 0 else f"({value})"
        if abs(value) < 1 << 63:
            return f"INT64_C({value})"
        if abs(value) >> WIDEST:
            raise CannotSay
        high, low = map(self.constant, divmod(value, 1 << 32))
        return f"(({self.prefix}_int){high} * INT64_C({1 << 32}) + {low})"

    def lookup(self, key: str, table: dict[Any, Any], otherwise: str, scale: int = 0) -> str:
        cases = (
            f"{key} == {self.constant(k)} ? {self.constant(v, scale)} : " for k, v in table.items()
        )
        return f"({''.join(cases)}{self.call('fail', otherwise)})"

    def of_coder(self, expr: Expr) -> str:
        return _Translation(self, expr, {"x": "x"}, {}).c(expr.tree)

    def of_fields(self, expr: Expr, values: str, given: dict[str, str]) -> "_Translation":
        """`values` points to the struct that has them. For a list it has the length."""
        fields = {n: self.layout.fields[n] for n in expr.names if n not in self.constants}
        if any(field.width > 64 and not field.item_bits for field in fields.values()):
            raise CannotSay
        return _Translation(self, expr, {n: f"{values}->f_{n}" for n in fields}, fields, given)


class _Translation:
    def __init__(
        self,
        dialect: Dialect,
        expr: Expr,
        names: dict[str, str],
        fields: dict[str, Field],
        given: dict[str, str] | None = None,
    ) -> None:
        self.dialect, self.expr, self.names, self.fields = dialect, expr, names, fields
        self.given = given or {}

    def result(self, scale: int = 0) -> str:
        if self.expr.mentions or self.expr.may_be_none:
            return self.value(self.expr.tree, scale)
        value = self.expr(self.dialect.constants)
        return self.dialect.constant(Fraction(value) if scale else value, scale)

    def condition(self) -> str:
        return self.test(self.expr.tree)

    def value(self, node: ast.expr, scale: int) -> str:
        """Times 2 ** scale. Only here may an expression give `none`."""
        match node:
            case ast.Name("none"):
                return "(bad = bad ? bad : 2, 0)"
            case ast.IfExp(test, a, b):
                return f"({self.test(test)} ? {self.value(a, scale)} : {self.value(b, scale)})"
        return self.c(node, scale)

    def test(self, node: ast.expr) -> str:
        match node:
            case ast.BoolOp(op, items):
                symbol = " || " if isinstance(op, ast.Or) else " && "
                return f"({symbol.join(map(self.test, items))})"
        code = self.c(node, self._scale(node))
        return code if _is_flag(node) or isinstance(node, ast.Name) else f"({code} != 0)"

    def c(self, node: ast.expr, scale: int = 0) -> str:
        dialect = self.dialect
        if not self._varies(node):
            return dialect.constant(self._evaluate(node), scale)
        match node:
            case ast.Name(name) if name in self.names and not self._is_list(name):
                return self._times(self.names[name], scale - self._scale(node))
            case ast.BinOp(a, ast.Add() | ast.Sub() as op, b):
                return f"({self.c(a, scale)} {SYMBOLS[type(op)]} {self.c(b, scale)})"
            case ast.UnaryOp(ast.USub() | ast.UAdd() as op, a):
                return f"({SYMBOLS[type(op)]}{self.c(a, scale)})"
            case ast.IfExp(test, a, b):
                return f"({self.test(test)} ? {self.c(a, scale)} : {self.c(b, scale)})"
            case ast.BoolOp(op, [first, *rest]) if not _is_flag(node):
                other = self.c(ast.BoolOp(op, rest) if rest[1:] else rest[0], scale)
                if isinstance(op, ast.And):
                    return f"({self.test(first)} ? {other} : 0)"
                return f"({self.test(first)} ? {self.c(first, scale)} : {other})"
            case ast.Call(ast.Name("min" | "max" as pick), args):
                items = args[0].elts if isinstance(args[0], ast.List) else args
                return reduce(
                    lambda x, y: dialect.call(pick, x, y), [self.c(i, scale) for i in items]
                )
            case ast.Call(ast.Name("abs"), [a]):
                return dialect.call("abs", self.c(a, scale))
        return self._times(self._whole(node), scale)

    def _whole(self, node: ast.expr) -> str:
        """An operation on integers."""
        dialect = self.dialect
        match node:
            case ast.BinOp(a, op, b) if type(op) in HELPERS:
                return dialect.call(HELPERS[type(op)], self.c(a), self.c(b))
            case ast.BinOp(a, op, b):
                return f"({self.c(a)} {SYMBOLS[type(op)]} {self.c(b)})"
            case ast.UnaryOp(ast.Not(), a):
                return f"(!{self.test(a)})"
            case ast.UnaryOp(op, a):
                return f"({SYMBOLS[type(op)]}{self.c(a)})"
            case ast.BoolOp():
                return self.test(node)
            case ast.Compare(left, ops, rest):
                pairs = zip(ops, pairwise([left, *rest]), strict=True)
                return f"({' && '.join(self._compare(op, a, b) for op, (a, b) in pairs)})"
            case ast.Call(ast.Name("log2"), [a]):
                return dialect.call("log2", self.c(a))
            case ast.Call(ast.Name("ceil_div"), [a, b]):
                return f"(-{dialect.call('floor_div', f'-{self.c(a)}', self.c(b))})"
            case ast.Call(ast.Name("len"), [ast.Name(name)]) if self._is_list(name):
                return self.names[name]
            case ast.Call(ast.Name("given"), [ast.Constant(str(name))]) if name in self.given:
                return self.given[name]
            case ast.Subscript(table, key) if not self._varies(table):
                return dialect.lookup(self.c(key), self._rows(table), "0")
            case ast.Attribute(ast.Subscript(table, key), column) if not self._varies(table):
                rows = self._rows(table).items()
                cells = {
                    k: row[column] for k, row in rows if isinstance(row, dict) and column in row
                }
                return dialect.lookup(self.c(key), cells, "0")
        raise CannotSay

    def _compare(self, op: ast.cmpop, a: ast.expr, b: ast.expr) -> str:
        scale = max(self._scale(a), self._scale(b))
        x = self.c(a, scale)
        if type(op) in SYMBOLS:
            return f"{x} {SYMBOLS[type(op)]} {self.c(b, scale)}"
        if isinstance(b, ast.List):
            tests = [f"{x} == {self.c(item, scale)}" for item in b.elts]
        elif self._varies(b):
            raise CannotSay
        elif isinstance(items := self._evaluate(b), range) and items.step > 0:
            low, end, step = (
                self.dialect.constant(n, scale) for n in (items.start, items.stop, items.step)
            )
            tests = [f"({x} >= {low} && {x} < {end} && ({x} - {low}) % {step} == 0)"]
        else:
            tests = [f"{x} == {self.dialect.constant(item, scale)}" for item in self._listed(items)]
        return f"{'!' * isinstance(op, ast.NotIn)}({' || '.join(tests) or 0})"

    def _rows(self, table: ast.expr) -> dict[Any, Any]:
        rows = self._evaluate(table)
        return rows if isinstance(rows, dict) else dict(enumerate(self._listed(rows)))

    def _listed(self, items: Any) -> list[Any]:
        if not isinstance(items, list | dict | range) or len(items) > limits.ITEMS:
            raise CannotSay
        return list(items)

    def _times(self, code: str, shift: int) -> str:
        if shift < 0:
            raise CannotSay
        return self.dialect.call("shl", code, str(shift)) if shift else code

    def _is_list(self, name: str) -> bool:
        return name in self.fields and bool(self.fields[name].item_bits)

    def _scale(self, node: ast.expr) -> int:
        """The most fraction bits among its fields."""
        names = [n.id for n in ast.walk(node) if isinstance(n, ast.Name) and n.id in self.fields]
        return 0 if _is_flag(node) else max([0, *(self.fields[n].fraction_bits for n in names)])

    def _varies(self, node: ast.expr) -> bool:
        names = {n.id for n in ast.walk(node) if isinstance(n, ast.Name)}
        return any(n == "given" or n in self.names for n in names)

    def _evaluate(self, node: ast.expr) -> Any:
        try:
            return Expr(ast.unparse(node), self.expr.loc)(self.dialect.constants)
        except SpecError:
            raise CannotSay from None


def _is_flag(node: ast.expr) -> bool:
    match node:
        case ast.Compare() | ast.UnaryOp(ast.Not()) | ast.Call(ast.Name("given")):
            return True
        case ast.BoolOp(_, items):
            return all(map(_is_flag, items))
    return False
