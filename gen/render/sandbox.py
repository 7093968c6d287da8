"""Jinja's sandbox, with our filters, and with a bound on the work that a template can ask for."""

import json
import re
import zlib
from collections.abc import Callable, Iterable, Sized
from typing import Any, NoReturn

import jinja2
from jinja2 import nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from gen import work
from gen.errors import SpecError
from gen.lang import show
from gen.model import read_head
from gen.render import escapes

CALL_WORK = 50


def _prefixed(code: str, symbols: Iterable[str], prefix: str) -> str:
    names = set(symbols)
    return re.sub(r"[\w.$]+", lambda word: prefix * (word[0] in names) + word[0], code)


def _labels(code: str) -> list[str]:
    labels = (read_head(line).label for line in code.split("\n"))
    return [label for label in labels if label and not label[0].isdigit()]


def _json(data: Any, indent: int = 0) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False).replace("\n", "\n" + " " * indent)


def _fail(message: str) -> NoReturn:
    raise SpecError(message)


@jinja2.pass_context  # so that Jinja does not work it out while it compiles
def _counted(_: object, value: Any, each: int) -> Any:
    """Passes a value through, and counts its size. A loop's items count `each`."""
    value = list(value) if each > 1 else value
    size = len(value) if isinstance(value, Sized) and not isinstance(value, jinja2.Undefined) else 0
    work.spend(CALL_WORK + (size // 64 if isinstance(value, str) else size * each))
    return value


FILTERS: dict[str, Callable[..., Any]] = {
    **{name: getattr(escapes, name) for name in ("comment", "identifier", "markdown", "printable")},
    "ascii": escapes.ascii_only,
    "c_string": escapes.c_string,
    "columns": lambda text: escapes.columns([x.split("\t") for x in text.split("\n") if x]),
    "counted": _counted,
    "csv": escapes.csv_row,
    "digest": lambda text: f"0x{zlib.crc32(text.encode()):08x}",
    "json": _json,
    "labels": _labels,
    "prefixed": _prefixed,
    "show": show,
}


class Sandbox(ImmutableSandboxedEnvironment):
    """The environment of one template. With `escape`, what it writes is escaped as XML."""

    intercepted_binops = frozenset(["*", "**"])

    def __init__(self, escape: bool, loader: jinja2.BaseLoader | None = None) -> None:
        super().__init__(loader=loader, autoescape=escape, auto_reload=False, optimized=False)
        self.undefined = jinja2.StrictUndefined
        self.trim_blocks = self.lstrip_blocks = self.keep_trailing_newline = True
        self.filters.update(FILTERS)
        self.globals["fail"] = _fail

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        """These two can build something huge in one step, so they are counted beforehand."""
        match left, right:
            case int(), int():
                bits = left.bit_length() * right if operator == "**" else left.bit_length()
                work.spend(max(bits, right.bit_length()) ** 2 // 4096)
            case (Sized() as items, int(count)) | (int(count), Sized() as items):
                work.spend(len(items) * max(count, 0))
        return super().call_binop(context, operator, left, right)


class Metering(NodeTransformer):
    """Makes a user's template count whatever can repeat or grow."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _count(node.iter, 2 + sum(1 for _ in node.find_all(nodes.Node)))
        elif isinstance(node, nodes.Include | nodes.Import | nodes.FromImport):
            node.template = _count(node.template, 1)
        elif isinstance(node, nodes.Output):
            node.nodes = [_count(part, 1) for part in node.nodes]
        elif isinstance(node, nodes.Assign) or (isinstance(node, nodes.Filter) and node.node):
            node.node = _count(node.node, 1)
        elif isinstance(node, nodes.Call):
            node.args = [_count(argument, 1) for argument in node.args]
        return node


def _count(value: Any, each: int) -> nodes.Filter:
    return nodes.Filter(value, "counted", [nodes.Const(each)], [], None, None, lineno=value.lineno)
