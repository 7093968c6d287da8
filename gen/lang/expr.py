"""Compiles expressions, and text that holds them, from a whitelist of Python's syntax.

The code that runs is rebuilt node by node from the whitelist. It has no builtins and no attribute
of the user's choosing: it can only call what `values` offers.
"""

import ast
import re
import warnings
from collections.abc import Callable, Mapping
from functools import cached_property
from types import CodeType
from typing import Any, TypeVar

from gen import limits
from gen.errors import Loc, SpecError, unknown
from gen.lang import values
from gen.source import Map, Seq, integer

Scope = dict[str, Any]
T = TypeVar("T")

CONSTANTS = {"true": True, "false": False, "none": None}
# Supplied by the scope, where they mean something: see new_scope.
CONTEXT_FUNCTIONS = ("has", "given", "conj", "overlap", "parts", "words")
HOLE = re.compile(r"\{\{(?!\{)(.*?)\}\}")

_HELPERS = {f"_{name}": helper for name, helper in (values.FUNCTIONS | values.OPERATIONS).items()}
_BINARY = {ast.Sub: "-", ast.FloorDiv: "//", ast.RShift: ">>"}
_BINARY |= {ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"}
_UNARY = {ast.Not: "not ", ast.USub: "-", ast.UAdd: "+"}
_COMPARE = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_COMPARE |= {ast.In: "in", ast.NotIn: "not in"}
_HINTS = [
    (r"&&", "write 'and' for '&&'"),
    (r"\|\|", "write 'or' for '||'"),
    (r"!(?!=)", "write 'not' for '!'"),
    (r"\?", "write 'x if c else y' for 'c ? x : y'"),
    (r"(?<![=!<>])=(?!=)", "write '==' to compare"),
    (r"\b0\d", "drop the leading zero"),
    (r"\*\*", "for a power of two write '1 << n'"),
    (r"\d\.\d", "there are no floats"),
    (r"\d\.\.", "write 'range(first, last + 1)'"),
]
_TYPE_WORDS = {"'int'": "an integer", "'str'": "text", "'bool'": "a flag", "'NoneType'": "none"}
_TYPE_WORDS |= {"'Spelled'": "an integer", "'list'": "a list", "'dict'": "a mapping"}


def new_scope(names: Mapping[str, Any], **functions: Any) -> Scope:
    return {"__builtins__": _HELPERS, **{f"_{n}": f for n, f in functions.items()}, **names}


class Expr:
    """Something to evaluate in a scope. It knows where it was written and the names it reads."""

    def __init__(self, source: str, loc: Loc) -> None:
        self.source = source
        self.loc = loc
        self.names: set[str] = set()
        self.asks: set[str] = set()  # the fields that it asks `given` about
        self.may_be_none = False
        self._python = self._translate()

    def _translate(self) -> str:
        return self._rebuild(self.tree, 0)

    @cached_property
    def tree(self) -> ast.expr:
        return self._parse(self.source)

    @property
    def mentions(self) -> set[str]:
        return self.names | self.asks

    @cached_property
    def code(self) -> CodeType:
        with warnings.catch_warnings(action="ignore"):
            return compile(self._python, "<spec>", "eval")

    def __call__(self, scope: Scope) -> Any:
        try:
            return eval(self.code, scope)
        except SpecError as error:
            raise error.within(self.loc) from None
        except NameError as error:
            raise self._unknown_name(error.name or "", scope) from None
        except AttributeError:
            reason = "only a register array takes several indices"
        except (ArithmeticError, LookupError, TypeError, ValueError, RecursionError) as error:
            reason = re.sub(r"'\w+'", lambda m: _TYPE_WORDS.get(m[0], m[0]), str(error))
        raise SpecError(f"cannot work out '{self.source}': {reason}", self.loc)

    def converted(self, scope: Scope, convert: Callable[[Any], T]) -> T:
        """Its value after `convert`, whose complaint is located here."""
        try:
            return convert(self(scope))
        except SpecError as error:
            raise error.within(self.loc) from None

    def holds(self, scope: Scope) -> bool:
        return self.converted(scope, values.condition)

    def integer(self, scope: Scope, what: str, least: int = 0) -> int:
        return self.converted(scope, lambda value: values.as_integer(value, what, least))

    def _unknown_name(self, name: str, scope: Scope) -> SpecError:
        if name.startswith("_"):
            return SpecError(f"{name[1:]}() has no meaning here", self.loc.find(name[1:]))
        message = unknown("name", name, (key for key in scope if not key.startswith("_")))
        if self.source == name or isinstance(self, _Literal):
            message += f". For the text itself write ('{name}'): YAML takes plain quotes away"
        return SpecError(message, self.loc.find(name))

    def _parse(self, source: str) -> ast.expr:
        if len(source) > limits.TEXT:
            raise SpecError(f"an expression is limited to {limits.TEXT:,} characters", self.loc)
        if "#" in re.sub(r"'[^']*'|\"[^\"]*\"", "", source):
            raise SpecError("'#' cannot stand in an expression; a comment needs ' #'", self.loc)
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(" ".join(source.strip().splitlines()), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self._refuse(source.strip(), "is not an expression") from None

    def _refuse(self, source: str, verdict: str) -> SpecError:
        hint = next((f"; {cure}" for sign, cure in _HINTS if re.search(sign, source)), "")
        return SpecError(f"'{source[:200]}' {verdict}{hint}", self.loc.find(source))

    def _rebuild(self, node: ast.AST, depth: int) -> str:
        if depth > limits.NESTING:
            raise SpecError(f"an expression is limited to {limits.NESTING} levels", self.loc)

        def sub(*nodes: ast.AST, separator: str = ", ") -> str:
            return separator.join(self._rebuild(item, depth + 1) for item in nodes)

        match node:
            case ast.Constant(bool() | str() as value):
                return repr(value)
            case ast.Constant(int(value)):
                try:
                    return str(+integer(hex(value)))
                except SpecError as error:
                    raise error.within(self.loc) from None
            case ast.Name(name) if name in CONSTANTS:
                self.may_be_none |= name == "none"
                return repr(CONSTANTS[name])
            case ast.Name(name) if not name.startswith("_"):
                self.names.add(name)
                return name
            case ast.BinOp(left, op, right) if type(op) in _BINARY:
                return f"({sub(left)} {_BINARY[type(op)]} {sub(right)})"
            case ast.BinOp(left, op, right) if type(op).__name__ in values.OPERATIONS:
                return f"_{type(op).__name__}({sub(left, right)})"
            case ast.UnaryOp(ast.Invert(), operand):
                return f"_Invert({sub(operand)})"
            case ast.UnaryOp(op, operand):
                return f"({_UNARY[type(op)]}{sub(operand)})"
            case ast.BoolOp(op, items):
                return f"({sub(*items, separator=' and ' if isinstance(op, ast.And) else ' or ')})"
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as equal], [ast.Constant(str(word))]):
                return f"(_beside_text({sub(left)}) {_COMPARE[type(equal)]} {word!r})"
            case ast.Compare(left, ops, items) if all(type(op) in _COMPARE for op in ops):
                tests = (f"{_COMPARE[type(o)]} {sub(x)}" for o, x in zip(ops, items, strict=True))
                return f"({sub(left)} {' '.join(tests)})"
            case ast.IfExp(test, body, otherwise):
                return f"({sub(body)} if {sub(test)} else {sub(otherwise)})"
            case ast.List(items):
                return f"_List([{sub(*items)}])"
            case ast.Attribute(owner, name) if not name.startswith("_"):
                return f"_Attribute({sub(owner)}, {name!r})"
            case ast.Subscript(owner, ast.Tuple(items)) if items:  # only register arrays take these
                return f"{sub(owner)}[{sub(*items)},]"
            case ast.Subscript(owner, key):
                return f"_Subscript({sub(owner, key)})"
            case ast.Slice(ast.expr() as start, ast.expr() as stop, None):
                return f"_Slice({sub(start, stop)})"
            case ast.Call(ast.Name(name), args, keywords):
                known = [*values.FUNCTIONS, *CONTEXT_FUNCTIONS]
                if name not in known:
                    raise SpecError(unknown("function", name, known), self.loc.find(name))
                if name == "given":
                    self.asks.update(str(a.value) for a in args if isinstance(a, ast.Constant))
                if not keywords or (name == "where" and all(k.arg for k in keywords)):
                    named = ", ".join(f"{k.arg!r}: {sub(k.value)}" for k in keywords)
                    return f"_{name}({sub(*args)}{f', **{{{named}}}' if named and args else ''})"
        raise self._refuse(ast.unparse(node), "is not allowed in an expression")


class Text(Expr):
    """Literal text with {{ expressions }} in it."""

    def _translate(self) -> str:
        if len(self.source) > limits.TEXT:
            raise SpecError(f"text is limited to {limits.TEXT:,} characters", self.loc)
        pieces = HOLE.split(self.source)
        if any("{{" in literal for literal in pieces[::2]):
            raise SpecError("this '{{' has no '}}' on its line", self.loc.find("{{"))
        if re.search(r"\{%-? *(for|if|set|end\w+|else)\b", self.source):
            raise SpecError("specs have no {% statements; use a step's 'for' or 'when'", self.loc)
        holes = "".join(f"{self._hole(self._parse(hole))}, " for hole in pieces[1::2])
        form = "%s".join(literal.replace("%", "%%") for literal in pieces[::2])
        return f"({form!r} % ({holes}))"

    def _hole(self, node: ast.expr) -> str:
        python = self._rebuild(node, 0)
        match node:
            case ast.Subscript(ast.Name(), ast.Tuple()):  # most holes: one lookup, and no call
                return python.replace("[", ".texts[", 1)
        return f"_text({python})"


class _Literal(Expr):
    """A YAML number, flag or list in the place of an expression."""

    def __init__(self, value: Any, loc: Loc) -> None:
        self.value = value
        super().__init__(values.show(value), loc)

    def _translate(self) -> str:
        if not isinstance(self.value, Seq):
            return repr(self.value)
        items = [expression(*pair) for pair in zip(self.value, self.value.locs, strict=True)]
        self.names.update(*(item.names for item in items))
        return f"_List([{', '.join(item._python for item in items)}])"


def expression(value: Any, loc: Loc) -> Expr:
    if isinstance(value, Map):
        raise SpecError("expected an expression, not a mapping; data belongs in 'tables'", loc)
    if not isinstance(value, str):
        return _Literal(value, loc)
    return Text(value, loc) if "{{" in value else Expr(value, loc)


def expr_at(data: Map, key: str) -> Expr | None:
    return None if data.get(key) is None else expression(data[key], data.locs[key])


def expressions(data: Map) -> dict[str, Expr]:
    return {name: expression(value, data.locs[name]) for name, value in data.items()}
