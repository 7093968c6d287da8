"""A layout's expressions as C that means the same.

They work on one wide signed type. An operation that could fail or overflow is a helper of the
header, which then sets `bad`. A name from `choices` becomes a number of its own.
"""

from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from gen import limits
from gen.errors import SpecError
from gen.lang import Expr, Node, fold, split_off_fixed
from gen.model import Layout
from gen.render.escapes import identifier

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
HELPERS = {"*": "mul", "/": "div", "//": "floor_div", "%": "mod", "<<": "shl", ">>": "shr"}
NONE = "(bad = bad ? bad : 2, 0)"
WIDEST = 120  # bits, which leaves sums room in 128


class CannotSay(Exception):
    """An expression has no equivalent in the header's C."""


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
        cells = ((self.constant(name), self.constant(cell, scale)) for name, cell in table.items())
        cases = "".join(f"{key} == {name} ? {cell} : " for name, cell in cells)
        return f"({cases}{self.call('fail', otherwise)})"

    def of_coder(self, expr: Expr) -> str:
        return _Translation(self, expr, {"x": _Term("x")}, {}).result()

    def of_fields(self, expr: Expr, values: str, given: dict[str, str]) -> "_Translation":
        """`values` points to the struct that has them. For a list it has the length."""
        fields = [self.layout.fields[name] for name in expr.names if name not in self.constants]
        if any(field.width > 64 and not field.item_bits for field in fields):
            raise CannotSay
        kinds = {field: "length" if field.item_bits else "number" for field in fields}
        terms = {f.name: _Term(f"{values}->f_{f.name}", f.fraction_bits, kinds[f]) for f in fields}
        return _Translation(self, expr, terms, given)


class _Term(NamedTuple):
    """C for a part of an expression, whose value it gives times 2 ** scale."""

    code: str = ""
    scale: int = 0
    kind: str = "number"  # or flag; optional; length; or, with a `value`: known, list, lookup
    value: Any = None


class _Translation:
    def __init__(
        self, dialect: Dialect, expr: Expr, names: dict[str, _Term], given: dict[str, str]
    ) -> None:
        self.dialect, self.expr, self.names, self.given = dialect, expr, names, given
        self.term = fold(split_off_fixed(expr.tree, {*names, "given"}), self._apply)

    def result(self, scale: int = 0) -> str:
        """Times 2 ** scale. Only this may be `none`."""
        if scale and self.term.kind == "known" and isinstance(self.term.value, str):
            return self.dialect.constant(Fraction(self.term.value), scale)
        return self._c(self.term, scale, may_be_none=True)

    def condition(self) -> str:
        return self._test(self.term)

    def _c(self, term: _Term, scale: int = 0, may_be_none: bool = False) -> str:
        if term.kind == "known":
            is_none = term.value is None and may_be_none
            return NONE if is_none else self.dialect.constant(term.value, scale)
        if term.kind == "lookup":
            return self.dialect.lookup(term.code, term.value, "0", scale)
        if scale < term.scale or term.kind not in ("number", "flag", *["optional"] * may_be_none):
            raise CannotSay
        shift = scale - term.scale
        return self.dialect.call("shl", term.code, str(shift)) if shift else term.code

    def _test(self, term: _Term) -> str:
        is_plain = term.kind == "flag" or (term.kind == "number" and term in self.names.values())
        return term.code if is_plain else f"({self._c(term, term.scale)} != 0)"

    def _apply(self, node: Node, *args: _Term) -> _Term:
        dialect, scale = self.dialect, max((arg.scale for arg in args), default=0)
        match node.op, args:
            case "fixed", _:
                try:
                    known = Expr(self.expr.source, self.expr.loc, node.value)(dialect.constants)
                except SpecError:
                    raise CannotSay from None
                return _Term(kind="known", value=known)
            case "name", _:
                return self.names[node.value]
            case "given", [name] if name.kind == "known" and name.value in self.given:
                return _Term(self.given[name.value], kind="flag")
            case "len", [items] if items.kind == "length":
                return _Term(items.code)
            case "list", _:
                return _Term("", scale, "list", args)
            case "[]", [table, key] if table.kind == "known":
                keys = table.value if isinstance(table.value, dict) else range(len(_listed(table)))
                return _Term(self._c(key), 0, "lookup", {k: table.value[k] for k in keys})
            case ".", [rows] if rows.kind == "lookup":
                full = {k: row for k, row in rows.value.items() if isinstance(row, dict)}
                cells = {k: row[node.value] for k, row in full.items() if node.value in row}
                return rows._replace(value=cells)
            case "if", [test, a, b]:
                scale = max(a.scale, b.scale)
                sides = (self._c(side, scale, may_be_none=True) for side in (a, b))
                code = f"({self._test(test)} ? {' : '.join(sides)})"
                return _Term(code, scale, "optional" if NONE in code else "number")
            case "and" | "or", _:
                return reduce(lambda a, b: self._logic(node.op, a, b), args)
            case "not", [a]:
                return _Term(f"(!{self._test(a)})", kind="flag")
            case "in" | "not in", [item, items]:
                negation = "!" if node.op == "not in" else ""
                return _Term(f"({negation}({self._among(item, items, scale)}))", kind="flag")
            case op, [a, b] if op in COMPARISONS:
                return _Term(f"({self._c(a, scale)} {op} {self._c(b, scale)})", kind="flag")
            case "+" | "-", [a, b]:
                return _Term(f"({self._c(a, scale)} {node.op} {self._c(b, scale)})", scale)
            case "negate" | "plus", [a]:
                return _Term(f"({'-' * (node.op == 'negate')}{self._c(a, scale)})", scale)
            case "abs", [a]:
                return _Term(dialect.call("abs", self._c(a, scale)), scale)
            case "min" | "max", [first, *_]:
                codes = [self._c(a, scale) for a in (first.value if first.kind == "list" else args)]
                return _Term(reduce(lambda a, b: dialect.call(node.op, a, b), codes), scale)
            case "&" | "|" | "^", [a, b]:
                return _Term(f"({self._c(a)} {node.op} {self._c(b)})")
            case "~", [a]:
                return _Term(f"(~{self._c(a)})")
            case "log2", [a]:
                return _Term(dialect.call("log2", self._c(a)))
            case "ceil_div", [a, b]:
                return _Term(f"(-{dialect.call('floor_div', f'-{self._c(a)}', self._c(b))})")
            case op, _ if op in HELPERS:
                return _Term(dialect.call(HELPERS[op], *map(self._c, args)))
        raise CannotSay

    def _logic(self, op: str, a: _Term, b: _Term) -> _Term:
        """As in Python, `x or 256` is a value, and not a flag."""
        if a.kind == b.kind == "flag":
            return _Term(f"({a.code} {'&&' if op == 'and' else '||'} {b.code})", kind="flag")
        scale = max(a.scale, b.scale)
        x, y = self._c(a, scale), self._c(b, scale)
        return _Term(f"({self._test(a)} ? {f'{y} : 0' if op == 'and' else f'{x} : {y}'})", scale)

    def _among(self, item: _Term, items: _Term, scale: int) -> str:
        x, constant = self._c(item, scale), self.dialect.constant
        if isinstance(span := items.value, range) and span.step > 0:
            low, end, step = (constant(n, scale) for n in (span.start, span.stop, span.step))
            return f"{x} >= {low} && {x} < {end} && ({x} - {low}) % {step} == 0"
        terms = items.value
        if items.kind != "list":
            terms = [_Term(kind="known", value=value) for value in _listed(items)]
        return " || ".join(f"{x} == {self._c(term, scale)}" for term in terms) or "0"


def _listed(items: _Term) -> list[Any]:
    is_list = items.kind == "known" and isinstance(items.value, list | dict | range)
    if not is_list or len(items.value) > limits.ITEMS:
        raise CannotSay
    return list(items.value)
