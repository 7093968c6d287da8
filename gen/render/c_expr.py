"""The expressions of a layout or a launch, as C that means the same.

They work on one wide signed type. An operation that could fail or overflow is a helper of the
header, which then sets `bad`. A name from `choices` becomes a number of its own.
"""

from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple, cast

from gen import limits
from gen.errors import SpecError
from gen.lang import Expr, Node, Scope, fold, index, split_off_fixed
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

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.helpers: set[str] = set()

    def call(self, helper: str, *arguments: str) -> str:
        self.helpers.add(helper)
        return f"{self.prefix}_{helper}({', '.join(arguments)}, &bad)"

    def sum(self, code: str) -> str:
        return self.call("fit", code)

    def constant(self, value: Any, scale: int = 0) -> str:
        """A fraction is given times 2 ** scale."""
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


class LayoutDialect(Dialect):
    """The C of a layout's header, whose values may be names."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(identifier(layout.name))
        self.layout = layout
        absent = layout.fields.keys() - {field.name for field in layout.present}
        self.constants = layout.constants | {name: layout.defaults[name] for name in absent}
        mixed = [f.choices for f in layout.present if f.codes and str in map(type, f.codes)]
        numbers = [c for choices in mixed for c in choices or () if isinstance(c, int)]
        self._first_name = max([0, *numbers]) + 1
        self._names: dict[str, int] = {}

    def sum(self, code: str) -> str:
        return f"({code})"  # fields are narrow, and no chain of `let` can add them up

    def constant(self, value: Any, scale: int = 0) -> str:
        if isinstance(value, str):
            number = self._names.setdefault(value, self._first_name + len(self._names))
            return f"{self.constant(number)} /* {identifier(value)} */"
        return super().constant(value, scale)

    def of_coder(self, expr: Expr) -> str:
        return Translation(self, expr, self.constants, {"x": Term("x")}, {}).result()

    def of_fields(self, expr: Expr, values: str, given: dict[str, str]) -> "Translation":
        """`values` points to the struct that has them. For a list it has the length."""
        fields = [self.layout.fields[name] for name in expr.names if name not in self.constants]
        if any(field.width > 64 and not field.item_bits for field in fields):
            raise CannotSay
        kinds = {field: "length" if field.item_bits else "number" for field in fields}
        terms = {f.name: Term(f"{values}->f_{f.name}", f.fraction_bits, kinds[f]) for f in fields}
        return Translation(self, expr, self.constants, terms, given)


class Term(NamedTuple):
    """C for a part of an expression, whose value it gives times 2 ** scale."""

    code: str = ""
    scale: int = 0
    # Or flag, real, optional, length or unsayable; or, with a `value`: known, list or lookup.
    kind: str = "number"
    value: Any = None


class Translation:
    """One expression. Its `names` come at run time, and the rest are `constants`."""

    def __init__(
        self,
        dialect: Dialect,
        expr: Expr,
        constants: Scope,
        names: dict[str, Term],
        given: dict[str, str],
    ) -> None:
        self.dialect, self.expr, self.constants = dialect, expr, constants
        self.names, self.given = names, given
        self.term = fold(split_off_fixed(expr.tree, {*names, "given"}), self._attempt)

    def result(self, scale: int = 0) -> str:
        """Times 2 ** scale. Only this may be `none`."""
        if scale and self.term.kind == "known" and isinstance(self.term.value, str):
            return self.dialect.constant(Fraction(self.term.value), scale)
        return self._c(self.term, scale, may_be_none=True)

    def condition(self) -> str:
        return self._test(self.term)

    def items(self) -> list[str]:
        """Those of a list; or else the one value."""
        is_list = self.term.kind == "list" or isinstance(self.term.value, list)
        return list(map(self._c, _items(self.term) if is_list else [self.term]))

    def _c(self, term: Term, scale: int = 0, may_be_none: bool = False) -> str:
        if term.kind == "known":
            is_none = term.value is None and may_be_none
            return NONE if is_none else self.dialect.constant(term.value, scale)
        if term.kind == "lookup":
            return self.dialect.lookup(term.code, term.value, "0", scale)
        if scale < term.scale or term.kind not in ("number", "flag", *["optional"] * may_be_none):
            raise CannotSay
        shift = scale - term.scale
        return self.dialect.call("shl", term.code, str(shift)) if shift else term.code

    def _test(self, term: Term) -> str:
        is_plain = term.kind == "flag" or (term.kind == "number" and term in self.names.values())
        return term.code if is_plain else f"({self._compared(term, term.scale)} != 0)"

    def _compared(self, term: Term, scale: int) -> str:
        """A real number can only be compared."""
        return term.code if term.kind == "real" else self._c(term, scale)

    def _attempt(self, node: Node, *args: Term) -> Term:
        """What C cannot say does no harm in a branch that a constant rules out."""
        try:
            return self._apply(node, *args)
        except (CannotSay, SpecError):
            return Term(kind="unsayable")

    def _apply(self, node: Node, *args: Term) -> Term:
        dialect, scale = self.dialect, max((arg.scale for arg in args), default=0)
        match node.op, args:
            case "fixed", _:
                known = Expr(self.expr.source, self.expr.loc, node.value)(self.constants)
                return Term(kind="known", value=known)
            case "name", _:
                return self.names[node.value]
            case "given", [name] if name.kind == "known" and name.value in self.given:
                return Term(self.given[name.value], kind="flag")
            case "len", [items] if items.kind == "length":
                return Term(items.code)
            case "len", [items] if items.kind == "list":
                return Term(kind="known", value=len(items.value))
            case "not", [items] if items.kind == "list":
                return Term(kind="known", value=not items.value)
            case "list", _:
                return Term("", scale, "list", args)
            case "[]", [table, key] if table.kind == "known":
                keys = table.value if isinstance(table.value, dict) else range(len(_listed(table)))
                return Term(self._c(key), 0, "lookup", {k: table.value[k] for k in keys})
            case "[]", [items, key] if items.kind == "list":
                if key.kind == "known":
                    return cast(Term, index(list(items.value), key.value))
                at = self._c(key)
                cases = "".join(f"{at} == {n} ? {self._c(x)} : " for n, x in enumerate(items.value))
                return Term(f"({cases}{dialect.call('fail', '0')})")
            case ".", [rows] if rows.kind == "lookup":
                full = {k: row for k, row in rows.value.items() if isinstance(row, dict)}
                cells = {k: row[node.value] for k, row in full.items() if node.value in row}
                return rows._replace(value=cells)
            case "if", [test, a, b] if test.kind == "known":
                return a if test.value else b
            case "if", [test, a, b]:
                scale = max(a.scale, b.scale)
                sides = (self._c(side, scale, may_be_none=True) for side in (a, b))
                code = f"({self._test(test)} ? {' : '.join(sides)})"
                return Term(code, scale, "optional" if NONE in code else "number")
            case "and" | "or", _:
                return reduce(lambda a, b: self._logic(node.op, a, b), args)
            case "not", [a]:
                return Term(f"(!{self._test(a)})", kind="flag")
            case "in" | "not in", [item, items]:
                negation = "!" if node.op == "not in" else ""
                return Term(f"({negation}({self._among(item, items, scale)}))", kind="flag")
            case op, [a, b] if op in COMPARISONS:
                left, right = self._compared(a, scale), self._compared(b, scale)
                return Term(f"({left} {op} {right})", kind="flag")
            case "+", [a, b] if "list" in (a.kind, b.kind):
                return Term("", scale, "list", [*_items(a), *_items(b)])
            case "+" | "-", [a, b]:
                return Term(
                    dialect.sum(f"{self._c(a, scale)} {node.op} {self._c(b, scale)}"), scale
                )
            case "negate" | "plus", [a]:
                return Term(f"({'-' * (node.op == 'negate')}{self._c(a, scale)})", scale)
            case "abs", [a]:
                return Term(dialect.call("abs", self._c(a, scale)), scale)
            case "min" | "max", [first, *_]:
                codes = [self._c(a, scale) for a in (first.value if first.kind == "list" else args)]
                return Term(reduce(lambda a, b: dialect.call(node.op, a, b), codes), scale)
            case "&" | "|" | "^", [a, b]:
                return Term(f"({self._c(a)} {node.op} {self._c(b)})")
            case "~", [a]:
                return Term(f"(~{self._c(a)})")
            case "log2", [a]:
                return Term(dialect.call("log2", self._c(a)))
            case "ceil_div", [a, b]:
                return Term(f"(-{dialect.call('floor_div', f'-{self._c(a)}', self._c(b))})")
            case op, _ if op in HELPERS:
                return Term(dialect.call(HELPERS[op], *map(self._c, args)))
        raise CannotSay

    def _logic(self, op: str, a: Term, b: Term) -> Term:
        """As in Python, `x or 256` is a value, and not a flag."""
        if a.kind == "known":
            return b if bool(a.value) == (op == "and") else a
        if a.kind == b.kind == "flag":
            return Term(f"({a.code} {'&&' if op == 'and' else '||'} {b.code})", kind="flag")
        scale = max(a.scale, b.scale)
        x, y = self._c(a, scale), self._c(b, scale)
        return Term(f"({self._test(a)} ? {f'{y} : 0' if op == 'and' else f'{x} : {y}'})", scale)

    def _among(self, item: Term, items: Term, scale: int) -> str:
        x, constant = self._c(item, scale), self.dialect.constant
        if isinstance(span := items.value, range) and span.step > 0:
            low, end, step = (constant(n, scale) for n in (span.start, span.stop, span.step))
            return f"{x} >= {low} && {x} < {end} && ({x} - {low}) % {step} == 0"
        return " || ".join(f"{x} == {self._c(term, scale)}" for term in _items(items)) or "0"


def _items(items: Term) -> list[Term]:
    if items.kind == "list":
        return list(items.value)
    return [Term(kind="known", value=value) for value in _listed(items)]


def _listed(items: Term) -> list[Any]:
    is_list = items.kind == "known" and isinstance(items.value, list | dict | range)
    if not is_list or len(items.value) > limits.ITEMS:
        raise CannotSay
    return list(items.value)
