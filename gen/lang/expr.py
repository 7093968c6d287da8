"""Expressions, and text that holds them, ready to evaluate.

A tree is compiled to Python that has no builtins and no attribute of the user's choosing: it can
only call what `values` and its scope offer.
"""

import re
import warnings
from collections.abc import Callable, Mapping
from functools import cached_property
from types import CodeType
from typing import Any, TypeVar

from gen import limits
from gen.errors import Loc, SpecError, unknown
from gen.lang import values
from gen.lang.tree import Node, fold, parse
from gen.source import Fractional, Map, Seq

Scope = dict[str, Any]
T = TypeVar("T")

HOLE = re.compile(r"\{\{(?!\{)(.*?)\}\}")

_HELPERS: Scope = {f"_{name}": f for name, f in (values.FUNCTIONS | values.OPERATIONS).items()}
# Python's own operator, where that can build nothing huge; or else one of `values`.
_PYTHON = {op: f"({{}} {op} {{}})" for op in ("-", "//", ">>", "&", "|", "^", "<", "<=", ">", ">=")}
_PYTHON |= {
    "+": "_add({}, {})", "*": "_multiply({}, {})", "/": "_divide({}, {})", "%": "_modulo({}, {})",
    "<<": "_shift({}, {})", "~": "_invert({})", "negate": "(-{})", "plus": "(+{})",
    "==": "_equal({}, {})", "!=": "(not _equal({}, {}))", "[]": "_index({}, {})",
    ":": "_range({}, {})",
}  # fmt: skip
_TYPE_WORDS = {
    "'int'": "an integer", "'Spelled'": "an integer", "'str'": "text", "'bool'": "a flag",
    "'NoneType'": "none", "'list'": "a list", "'Rows'": "a list", "'dict'": "a mapping",
}  # fmt: skip


def new_scope(names: Mapping[str, Any], **functions: Any) -> Scope:
    """The names that expressions see, and any functions such as `has` that they may call."""
    return {"__builtins__": _HELPERS, **{f"_{n}": f for n, f in functions.items()}, **names}


class Expr:
    """Something to evaluate in a scope. It knows where it was written and the names it reads."""

    def __init__(self, source: str, loc: Loc, tree: Node | None = None) -> None:
        self.source, self.loc = source, loc
        self.tree = tree or parse(source, loc)
        self.nodes = self.tree.nodes()
        self.names: set[str] = {node.value for node in self.nodes if node.op == "name"}
        self.may_be_none = Node("constant") in self.nodes
        self._locals = {"_here": loc}

    @cached_property
    def asks(self) -> set[str]:
        """The fields that it asks `given` about."""
        calls = (node for node in self.nodes if node.op == "given")
        return {str(arg.value) for call in calls for arg in call.args if arg.op == "constant"}

    @property
    def mentions(self) -> set[str]:
        return self.names | self.asks

    @cached_property
    def _code(self) -> CodeType:
        with warnings.catch_warnings(action="ignore"):
            return compile(fold(self.tree, _to_python), "<spec>", "eval")

    def __call__(self, scope: Scope) -> Any:
        try:
            return eval(self._code, scope, self._locals)
        except SpecError as error:
            raise error.within(self.loc) from None
        except NameError as error:
            raise self._unknown_name(error.name or "", scope) from None
        except AttributeError:
            reason = "only a register array takes several indices"
        except (ArithmeticError, LookupError, TypeError, ValueError, RecursionError) as error:
            reason = re.sub(r"'\w+'", lambda m: _TYPE_WORDS.get(m[0], m[0]), str(error))
            reason = re.sub(
                r".*'(Array|Register)'.*", f"it takes integers{values.AT_RUN_TIME}", reason
            )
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
        if self.tree.op in ("name", "list"):
            message += f". For the text itself write ('{name}'): YAML takes plain quotes away"
        return SpecError(message, self.loc.find(name))


def _to_python(node: Node, *args: str) -> str:
    match node.op:
        case op if op in _PYTHON:
            return _PYTHON[op].format(*args)
        case "name":
            return str(node.value)
        case "constant":
            return repr(node.value)
        case "not":
            return f"(not _truth({args[0]}))"
        case "and" | "or" as op:
            tests = [f"_truth({arg})" for arg in args[:-1]]
            return f"({f' {op} '.join([*tests, args[-1]])})"
        case "if":
            return f"({args[1]} if _truth({args[0]}) else {args[2]})"
        case "in" | "not in" as op:
            test = f"_among({args[0]}, {args[1]}, {node.args[0].op == 'constant'})"
            return test if op == "in" else f"(not {test})"
        case "list":
            return f"_list([{', '.join(args)}])"
        case ".":
            return f"_member({args[0]}, {node.value!r})"
        case "[,]":
            return f"{args[0]}[{', '.join(args[1:])},]"
        case "text":
            holes = "".join(f"{hole}, " for hole in map(_hole, node.args, args))
            return f"({node.value!r} % ({holes}))"
        case "where" | "callee" as name:
            named = ", ".join(map("{!r}: {}".format, node.value, args[1:]))
            return f"_{name}({args[0]}, {{{named}}}{', _here' * (name == 'callee')})"
    return f"_{node.op}({', '.join(args)})"


def _hole(node: Node, python: str) -> str:
    if node.op == "[,]" and node.args[0].op == "name":  # most holes: one lookup, and no call
        return python.replace("[", ".texts[", 1)
    return f"_text({python})"


class Text(Expr):
    """Literal text with {{ expressions }} in it."""

    def __init__(self, source: str, loc: Loc) -> None:
        if len(source) > limits.TEXT:
            raise SpecError(f"text is limited to {limits.TEXT:,} characters", loc)
        pieces = HOLE.split(source)
        if any("{{" in literal for literal in pieces[::2]):
            raise SpecError("this '{{' has no '}}' on its line", loc.find("{{"))
        if re.search(r"\{%-? *(for|if|set|end\w+|else)\b", source):
            raise SpecError("specs have no {% statements; use a step's 'for' or 'when'", loc)
        form = "%s".join(literal.replace("%", "%%") for literal in pieces[::2])
        holes = tuple(parse(hole, loc) for hole in pieces[1::2])
        super().__init__(source, loc, Node("text", holes, form))


def expression(value: Any, loc: Loc) -> Expr:
    """The expression for a YAML value: a string is parsed, and a number or a flag is itself."""
    if isinstance(value, Map):
        raise SpecError("expected an expression, not a mapping; data belongs in 'tables'", loc)
    if isinstance(value, Seq):
        items = tuple(item.tree for item in map(expression, value, value.locs))
        return Expr(values.show(value), loc, Node("list", items))
    if not isinstance(value, str) or isinstance(value, Fractional):
        return Expr(values.show(value), loc, Node("constant", (), value))
    if re.match(r"[>|][-+]?\s*(#|$)", loc.text[loc.column - 1 :]):  # it starts on the next line
        loc = Loc(loc.source, loc.line + 1).first_word()
    return Text(value, loc) if "{{" in value else Expr(value, loc)


def expr_at(data: Map, key: str) -> Expr | None:
    """The expression under a key, if the key is there."""
    return None if data.get(key) is None else expression(data[key], data.locs[key])


def expressions(data: Map) -> dict[str, Expr]:
    """The expression under each key."""
    return {name: expression(value, data.locs[name]) for name, value in data.items()}
