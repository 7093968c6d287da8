"""Turns one entry of a `set` into a term. What names no register is worked out as anywhere else."""

from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any, NoReturn

from gen.errors import Loc, SpecError
from gen.expand.arithmetic import terms
from gen.expand.arithmetic.division import absolute, divide
from gen.expand.arithmetic.terms import Term, apply, constant, resized, truth
from gen.expand.memory import MemoryArray
from gen.expand.registers import Array, Register
from gen.lang import Expr, Node, Scope, Value, as_integer, describe
from gen.lang.values import condition
from gen.model import WORD
from gen.record import Record

WRAPPING = ("+", "-", "*", "&", "|", "^")
DIVISIONS = ("//", "%", "ceil_div")
BY_ORDER = ("<", "<=", ">", ">=", "min", "max", ">>", *DIVISIONS)
UNARY = ("~", "negate", "plus", "not", "abs", "first_lane", "ballot")
OPERATIONS = (*WRAPPING, *BY_ORDER, *UNARY, "==", "!=", "<<")


class RunTime(Record, Value):
    """A part of an expression that names a register."""

    term: Term
    signed: bool
    label = "a value that is known only at run time"

    @property
    def text(self) -> str:  # type: ignore[override]
        raise SpecError(f"{self.label} has no text")

    def __getitem__(self, _: object) -> NoReturn:
        raise SpecError(f"{self.label} takes no index")


class Reader:
    """Reads an expression at the width of its destination, or of its widest register."""

    def __init__(self, scope: Scope, into: Register, leaf: Callable[[Register], Term]) -> None:
        self.scope, self.leaf, self.signed = scope, leaf, into.array.signed
        self.bits, self.lanes = max(WORD, into.bits), into.array.target.lanes

    def read(self, expr: Expr) -> Term:
        self.expr, bits, self.divides_by_zero = expr, self.bits, False
        term = self._run_time(self._value(expr.tree)).term
        if self.bits == bits and self.divides_by_zero:
            raise SpecError("this divides by zero")
        return term if self.bits == bits else self.read(expr)

    def _value(self, node: Node) -> Any:
        if node.op in ("if", "and", "or"):
            return self._choice(node)
        args = [self._value(arg) for arg in node.args]
        if node.op in ("min", "max") and len(args) == 1 and isinstance(args[0], list):
            args = args[0] * 2 if len(args[0]) == 1 else args[0] or args
        if node.op in ("[]", "[,]") and any(map(_is_run_time, args[1:])):
            return self._element(*args)
        if node.op == "~" and isinstance(args[0], Array | Register) and _whole(args[0]).bits == 1:
            raise SpecError("'~' inverts bits, so it is never false of a predicate; write 'not'")
        if node.op in ("first_lane", "ballot") or (
            node.op in OPERATIONS and any(map(_is_run_time, args))
        ):
            return self._operation(node.op, args)
        if node.op in (*OPERATIONS, "/", "log2", "in", "not in") and _holds_run_time(args):
            fix = "; write //" if node.op == "/" else " on a list" * (node.op != "log2")
            raise SpecError(f"'{node.op}' cannot be worked out at run time{fix}")
        expr = _on_values(self.expr.source, self.expr.loc, node._replace(args=()), len(args))
        return expr(self.scope | {f"_{n}": arg for n, arg in enumerate(args)})

    def _choice(self, node: Node) -> Any:
        """A test that is known now spares the other side, which may then be meaningless."""
        test, (_, *rest) = self._value(node.args[0]), node.args
        others = rest[0] if len(rest) == 1 else node._replace(args=tuple(rest))
        if not _is_run_time(test):
            holds = bool(test) if node.op != "if" else condition(test)
            if node.op == "if":
                return self._value(rest[not holds])
            return self._value(others) if holds == (node.op == "and") else test
        first = self._run_time(test)
        sides = [self._run_time(self._value(n)) for n in (rest if node.op == "if" else [others])]
        if node.op != "if":
            if max(first.term.most, sides[0].term.most) <= 1:
                both = apply("&" if node.op == "and" else "|", first.term, sides[0].term)
                return RunTime(both, first.signed or sides[0].signed)
            sides = [sides[0], first] if node.op == "and" else [first, sides[0]]
        chosen = apply("if", truth(first.term), *(side.term for side in sides))
        return RunTime(chosen, any(side.signed for side in sides))

    def _element(self, array: Any, *key: Any) -> RunTime:
        if not isinstance(array, MemoryArray):
            raise SpecError(f"only an LDS array takes an index at run time, not {describe(array)}")
        indices = [self._run_time(it).term if _is_run_time(it) else it for it in key]
        return RunTime(array.offset_of(indices), False)

    def _run_time(self, value: Any) -> RunTime:
        if isinstance(value, RunTime):
            return value
        if not _is_run_time(value):
            number = +value if isinstance(value, bool) else value
            number = as_integer(number, "a value in 'set'", -1 << 1024)
            return RunTime(constant(number, self.bits), False)
        register = _whole(value)
        term, signed = self.leaf(register), register.array.signed
        if signed and 1 < register.bits < WORD:
            term = (term ^ (sign := 1 << register.bits - 1)) - sign
        self.bits = max(self.bits, term.bits)  # if that grows, `read` starts again
        return RunTime(resized(term, self.bits, signed), signed)

    def _operation(self, op: str, args: list[Any]) -> RunTime:
        if len(args) != 2 - (op in UNARY) and not (op in ("min", "max") and len(args) > 2):
            raise SpecError(f"{op}() takes {'one value' if op in UNARY else 'two values'}")
        values = list(map(self._run_time, args))
        operands = [resized(value.term, self.bits) for value in values]
        if op == "ballot":
            self.bits = max(self.bits, self.lanes)
            return RunTime(resized(terms.ballot(operands[0], self.lanes), self.bits), False)
        is_signed = any(value.signed for value in values[: 1 if op in terms.SHIFTS else None])
        signed = is_signed or self.signed
        if op in terms.SHIFTS and isinstance(args[1], int):
            operands[1] = constant(
                min(as_integer(+args[1], "a shift's count"), self.bits), self.bits
            )
        elif op not in (*WRAPPING, *UNARY, "<<") and (large := self._too_large(args, op, signed)):
            if self.bits > WORD or abs(large) >> 2 * WORD - 1:
                raise SpecError(f"{large} does not fit {2 * WORD} bits")
            wide = (resized(term, 2 * WORD, signed) for term in operands)
            operands = [constant(a, 2 * WORD) if isinstance(a, int) else next(wide) for a in args]
        if op in DIVISIONS and operands[1].most == 0:
            self.divides_by_zero, operands[1] = True, constant(1, operands[1].bits)
        term = resized(_applied(op, operands, signed), self.bits)
        return RunTime(term, is_signed and op not in ("<", "<=", ">", ">=", "==", "!=", "not"))

    def _too_large(self, args: list[Any], op: str, signed: bool) -> int:
        """A constant that would mean something else once it has wrapped; or 0."""
        fitting = range(-1 << self.bits - 1, 1 << self.bits - (signed and op in BY_ORDER))
        return next((+n for n in args if isinstance(n, int) and +n not in fitting), 0)


def _is_run_time(value: Any) -> bool:
    return isinstance(value, RunTime | Register | Array)


def _holds_run_time(value: Any) -> bool:
    return any(map(_holds_run_time, value)) if isinstance(value, list) else _is_run_time(value)


def _whole(value: Array | Register) -> Register:
    return value.whole() if isinstance(value, Array) else value


@lru_cache(maxsize=4096)
def _on_values(source: str, loc: Loc, node: Node, count: int) -> Expr:
    """One operation of an expression, on the names _0, _1 and so on."""
    return Expr(
        source, loc, node._replace(args=tuple(Node("name", (), f"_{n}") for n in range(count)))
    )


def _applied(op: str, operands: list[Term], signed: bool) -> Term:
    x, y = operands[0], operands[-1]
    match op:
        case "//" | "%" | "ceil_div":
            return divide(op, x, y, signed)
        case ">>" if signed:
            return apply(op, x, resized(apply("min", y, x.bits - 1), WORD), signed=True)
        case "<<" | ">>":
            return apply("if", apply("<", y, x.bits), apply(op, x, resized(y, WORD)), 0)
        case "~":
            return x ^ -1
        case "negate":
            return apply("-", 0, x)
        case "not":
            return apply("==", x, 0)
        case "abs" | "plus":
            return absolute(x) if signed and op == "abs" else x
        case "first_lane":
            return apply(op, x)
    return reduce(lambda a, b: apply(op, a, b, signed=signed and op in BY_ORDER), operands)
