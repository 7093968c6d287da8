"""What format 1 gives a template as `field.c`: C on uint64_t, in which it defines GET and LOG2.

That wraps and truncates where a layout would refuse, so the shipped header uses `c_header`.
"""

import ast
from typing import Any

from gen.lang import Expr
from gen.model import Layout

SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "/", ast.Mod: "%",
    ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Not: "!", ast.Invert: "~", ast.USub: "-", ast.UAdd: "+",
}  # fmt: skip


def expressions(layout: Layout) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for name, field in layout.fields.items():
        length = field.length.source if field.length else ""
        found[name] = {
            "encode": to_c(field.encoder) if field.encoder else "x",
            "decode": to_c(field.decoder) if field.decoder else "x",
            "item_bits": to_c(field.item_bits) if field.item_bits else "",
            "counted_by": length if length in layout.fields else "",
            "follows": {},
        }
    for name, field in layout.fields.items():
        for other in field.depends_on:
            if field.value and not (layout.fields[other].item_bits and other in field.value.names):
                found[other]["follows"][name] = to_c(field.value, given=other, otherwise=name)
    return found


def to_c(expr: Expr, given: str = "", otherwise: str = "") -> str | None:
    """None if C cannot say it. Only the field `given` is given, and `none` means `otherwise`."""

    def c(node: ast.AST) -> str:
        match node:
            case ast.Constant(int(value)) if value < 1 << 64:
                return f"UINT64_C({+value})"
            case ast.Name("x") if not given:
                return "x"
            case ast.Name("true" | "false" as flag):
                return str(int(flag == "true"))
            case ast.Name(name):
                return f"GET({otherwise if name == 'none' else name})"
            case ast.BinOp(a, op, b) | ast.Compare(a, [op], [b]) if type(op) in SYMBOLS:
                return f"({c(a)} {SYMBOLS[type(op)]} {c(b)})"
            case ast.BoolOp(op, [first, *rest]):
                test, other = c(first), c(ast.BoolOp(op, rest) if rest[1:] else rest[0])
                branches = (test, other) if isinstance(op, ast.Or) else (other, "0")
                return f"({test} ? {' : '.join(branches)})"
            case ast.UnaryOp(op, a):
                return f"({SYMBOLS[type(op)]}{c(a)})"
            case ast.IfExp(test, a, b):
                return f"({c(test)} ? {c(a)} : {c(b)})"
            case ast.Call(ast.Name("log2"), [a]):
                return f"LOG2({c(a)})"
            case ast.Call(ast.Name("min" | "max" as pick), [a, b]):
                return f"({c(a)} {'<' if pick == 'min' else '>'} {c(b)} ? {c(a)} : {c(b)})"
            case ast.Call(ast.Name("ceil_div"), [a, b]):
                return f"(({c(a)} + {c(b)} - 1) / {c(b)})"
            case ast.Call(ast.Name("given"), [ast.Constant(name)]):
                return str(int(name == given))
        raise LookupError

    try:
        return c(expr.tree)
    except LookupError:
        return None
