"""Compiles expressions, and text that holds them, from a whitelist of Python's syntax.

The code that runs is rebuilt node by node from the whitelist. It has no builtins and no attribute
of the user's choosing: it can only call what `values` and `monitor` offer.
"""

import ast
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import pairwise
from types import CodeType
from typing import Any, TypeVar

from gen import limits
from gen.errors import Loc, SpecError, unknown
from gen.lang import values
from gen.lang.monitor import Monitor
from gen.source import Fractional, Map, Seq, integer

Scope = dict[str, Any]
T = TypeVar("T")

CONSTANTS = {"true": True, "false": False, "none": None}
# Supplied by the scope, where they mean something: see new_scope.
CONTEXT_FUNCTIONS: tuple[str, ...] = (
    "has",
    "given",
    "conj",
    "overlap",
    "parts",
    "rewrites",
    "words",
)
CONTEXT_FUNCTIONS += ("at_lane", "count_bits", "exp2", "floor", "ln", "lsr", "round", "sqrt", "ult")
HOLE = re.compile(r"\{\{(?!\{)(.*?)\}\}")

_HELPERS: Scope = {f"_{name}": f for name, f in (values.FUNCTIONS | values.OPERATIONS).items()}
_HELPERS["_monitor"] = Monitor()  # one that says nothing, for a scope without its own
_COSTLY = ("distinct", "join", "max", "min", "sorted")  # they go through a list
_BINARY = {ast.Sub: "-", ast.FloorDiv: "//", ast.RShift: ">>"}
_BINARY |= {ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"}
_UNARY = {ast.USub: "-", ast.UAdd: "+"}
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
_TYPE_WORDS |= {
    "'Spelled'": "an integer",
    "'Rows'": "a list",
    "'list'": "a list",
    "'dict'": "a mapping",
}


def new_scope(names: Mapping[str, Any], **functions: Any) -> Scope:
    return {"__builtins__": _HELPERS, **{f"_{n}": f for n, f in functions.items()}, **names}


class Expr:
    """Something to evaluate in a scope. It knows where it was written and the names it reads."""

    def __init__(self, source: str, loc: Loc) -> None:
        self.source = source
        self.loc = loc
        self.names: set[str] = set()
        self.asks: set[str] = set()  # the fields that it asks `given` about
        self.columns: set[str] = set()  # those that `where` is asked about
        self.compares: list[tuple[str, Any]] = []  # a name, and a constant that it is tested for
        self.may_be_none = False
        self._own = {"_here": loc}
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
            return eval(self.code, scope, self._own)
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

        def sub(*nodes: ast.AST) -> str:
            return ", ".join(self._rebuild(item, depth + 1) for item in nodes)

        def tested(test: ast.expr, may_be_text: bool = False) -> str:
            if isinstance(test, ast.Compare | ast.UnaryOp):
                return sub(test)
            return f"_monitor.truth({sub(test)}, _here, {may_be_text})"

        if isinstance(node, ast.Compare):
            self.compares += (p for p in _constants_tested(node) if p[0] not in CONSTANTS)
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
            case ast.UnaryOp(ast.Not(), operand):
                return f"(not {tested(operand)})"
            case ast.UnaryOp(op, operand):
                return f"({_UNARY[type(op)]}{sub(operand)})"
            case ast.BoolOp(op, [*tests, last]):
                is_or = isinstance(op, ast.Or)
                parts = [*(tested(t, is_or or _reads_again(t, last)) for t in tests), sub(last)]
                return f"({(' or ' if is_or else ' and ').join(parts)})"
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as equal], [ast.Constant(str(word))]):
                return f"(_beside_text({sub(left)}) {_COMPARE[type(equal)]} {word!r})"
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as equal], [right]):
                negation = "not " if isinstance(equal, ast.NotEq) else ""
                return f"({negation}_monitor.equal({sub(left, right)}, _here))"
            case ast.Compare(left, ops, items) if all(type(op) in _COMPARE for op in ops):
                python = sub(left)
                for test, item in zip(ops, map(sub, items), strict=True):
                    if isinstance(test, ast.In | ast.NotIn):
                        item = f"_monitor.among({item}, _here, {isinstance(left, ast.Constant)})"
                    python += f" {_COMPARE[type(test)]} {item}"
                return f"({python})"
            case ast.IfExp(test, body, otherwise):
                flag = tested(test, _reads_again(test, body))
                return f"({sub(body)} if {flag} else {sub(otherwise)})"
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
            case ast.Call(ast.Name("where"), [table], keywords) if all(k.arg for k in keywords):
                self.columns.update(str(k.arg) for k in keywords)
                wanted = ", ".join(f"{k.arg!r}: {sub(k.value)}" for k in keywords)
                return f"_monitor.tick(_monitor.where(_here, {sub(table)}, **{{{wanted}}}))"
            case ast.Call(ast.Name("callee"), [block], keywords) if all(k.arg for k in keywords):
                given = ", ".join(f"{k.arg!r}: {sub(k.value)}" for k in keywords)
                return f"_monitor.tick(_callee({sub(block)}, _here, {{{given}}}))"
            case ast.Call(ast.Name(name), args, []) if name not in ("where", "callee"):
                known = [*values.FUNCTIONS, "where", "callee", *CONTEXT_FUNCTIONS]
                if name not in known:
                    raise SpecError(unknown("function", name, known), self.loc.find(name))
                if name == "given":
                    self.asks.update(str(a.value) for a in args if isinstance(a, ast.Constant))
                call = f"_{name}({sub(*args)})"
                return f"_monitor.tick({call})" if name in _COSTLY else call
        raise self._refuse(ast.unparse(node), "is not allowed in an expression")


def _reads_again(test: ast.expr, result: ast.expr) -> bool:
    """As `' ' + suffix if suffix else ''` does, where a text is rightly tested."""
    names = {node.id for node in ast.walk(test) if isinstance(node, ast.Name)}
    return any(isinstance(node, ast.Name) and node.id in names for node in ast.walk(result))


def _constants_tested(node: ast.Compare) -> Iterator[tuple[str, Any]]:
    for test, (a, b) in zip(node.ops, pairwise([node.left, *node.comparators]), strict=True):
        match test, a, b:
            case (ast.Eq() | ast.NotEq(), ast.Name(name), ast.Constant(value)) | (
                ast.Eq() | ast.NotEq(), ast.Constant(value), ast.Name(name)
            ):  # fmt: skip
                yield name, value
            case ast.In() | ast.NotIn(), ast.Name(name), ast.List(items):
                yield from ((name, item.value) for item in items if isinstance(item, ast.Constant))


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
        self.compares += [pair for item in items for pair in item.compares]
        return f"_List([{', '.join(item._python for item in items)}])"


def expression(value: Any, loc: Loc) -> Expr:
    if isinstance(value, Map):
        raise SpecError("expected an expression, not a mapping; data belongs in 'tables'", loc)
    if not isinstance(value, str) or isinstance(value, Fractional):
        return _Literal(value, loc)
    return Text(value, loc) if "{{" in value else Expr(value, loc)


def expr_at(data: Map, key: str) -> Expr | None:
    return None if data.get(key) is None else expression(data[key], data.locs[key])


def expressions(data: Map) -> dict[str, Expr]:
    return {name: expression(value, data.locs[name]) for name, value in data.items()}
