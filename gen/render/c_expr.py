"""A layout's expressions as C, on uint64_t. A template defines GET and LOG2."""

import ast

from gen.lang import Expr

SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "/", ast.Mod: "%",
    ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.And: "&&", ast.Or: "||", ast.Not: "!", ast.Invert: "~", ast.USub: "-", ast.UAdd: "+",
}  # fmt: skip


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
            case ast.BoolOp(op, items):
                return f"({f' {SYMBOLS[type(op)]} '.join(map(c, items))})"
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
