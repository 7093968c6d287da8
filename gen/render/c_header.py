"""What the C header needs to know of a layout. templates/c.h.j2 lays it out."""

import ast
from collections.abc import Callable
from typing import Any

from gen.errors import Problem, SpecError
from gen.lang import Expr
from gen.model import Field, Layout
from gen.render.c_expr import CannotSay, Dialect
from gen.render.layout import Data, describe

SCALAR_BITS = 64


def for_header(layout: Layout, warn: Callable[[Problem], None]) -> Data:
    header = _Header(layout, warn)
    fields: dict[str, Data] = {}
    for field, data in zip(layout.present, describe(layout)["fields"], strict=True):
        try:
            fields[field.name] = data | header.field(field, data) | {"id": len(fields)}
        except CannotSay:
            raise SpecError(
                f"C cannot say an expression of the field {field.name}", field.loc
            ) from None
    kept = {name: data for name, data in fields.items() if not data["reserved"]}
    rules = [(rule, header.rule(rule.that)) for rule in layout.require if not rule.warn]
    return {
        "fields": list(kept.values()),
        "reading": [kept[field.name] for field in layout.reading_order if field.name in kept],
        "derived": [kept[field.name] for field in layout.derived if field.name in kept],
        "rules": [{"test": test, "that": rule.that.source} for rule, test in rules],
        "helpers": header.dialect.helpers,
    }


class _Header:
    def __init__(self, layout: Layout, warn: Callable[[Problem], None]) -> None:
        self.layout, self.warn, self.dialect = layout, warn, Dialect(layout)
        self.ids = {field.name: n for n, field in enumerate(layout.present)}
        exprs = [e for f in layout.present for e in (f.value, *f.conditions, f.item_bits) if e]
        self.read = {name for expr in exprs for name in expr.mentions}
        self.sizers = {n for f in layout.present if f.item_bits for n in f.item_bits.names}

    def field(self, field: Field, data: Data) -> Data:
        is_array = bool(field.item_bits) or field.width > SCALAR_BITS
        names = [name for name in field.codes or () if isinstance(name, str)]
        # How wide a list's items are is set before the list, which may be what enables it.
        is_early = field.name in self.sizers and field.only_if and not data["usual"]
        varying = [c for c in field.conditions if c.mentions - self.dialect.constants.keys()]
        settled = [c for c in field.conditions if not (is_early and c is field.only_if)]
        settled = settled if varying or field.only_if else []
        result = {
            "array": is_array,
            "item_bits": {},
            "named": bool(names),
            "type": "double" if field.fraction_bits else "uint64_t",
            "chunks": [
                part._asdict() | {"usual": data["usual"] >> part.start & part.mask}
                for span in field.spans
                for part in ([span] if span.width <= SCALAR_BITS else span.cut(32))
            ],
            "alone": not (settled or field.value or field.item_bits or field.name in self.read),
            "there": self._all(settled),
            "in_mode": self._all([field.when] if field.when and varying else []),
            "legal_when": self._all(field.conditions if varying or field.only_if else []),
            "has_default": field.default is not None,
            "derive": self._derivation(field),
            "asks": bool(field.value and field.value.asks),
        }
        if field.reserved:
            return result
        return result | (self._array(field) if is_array else self._scalar(field, bool(names)))

    def _scalar(self, field: Field, is_named: bool) -> Data:
        dialect, scale = self.dialect, field.fraction_bits
        encode = dialect.of_coder(field.encoder) if field.encoder else ""
        decode = dialect.of_coder(field.decoder) if field.decoder else ""
        tests = []
        if field.codes:
            encode = dialect.lookup("x", field.codes, "0")
            decode = dialect.lookup("x", {code: name for name, code in field.codes.items()}, "x")
        elif field.choices:
            tests.append(" && ".join(f"x != {dialect.constant(c, scale)}" for c in field.choices))
        for sign, end in {"<": field.min, ">": field.max}.items():
            if end is not None and not field.codes:
                tests.append(f"x {sign} {dialect.constant(end, scale)}")
        default = self.layout.defaults[field.name]
        result = {
            "to_stored": encode,
            "from_stored": decode,
            "illegal": tests,
            "least": dialect.constant(field.stored[0]),
            "most": dialect.constant(field.stored[-1]),
            "unset": dialect.constant(field.decode(0)[0] if default is None else default, scale),
        }
        return result | (
            {"type": "int64_t"} if field.may_be_negative and not (scale or is_named) else {}
        )

    def _array(self, field: Field) -> Data:
        """A list; or a number that is too wide for C, in 32-bit items."""
        if not field.item_bits:
            if field.encoder or field.choices or field.value or {field.min, field.max} != {None}:
                raise CannotSay
            return {"item_bits": {}, "length": "", "unset": "0"}
        bits = {v: self.dialect.of_fields(field.item_bits, v, {}).result() for v in ("v", "old")}
        length = field.length and self.dialect.of_fields(field.length, "v", {}).result()
        return {"item_bits": bits, "length": length or "", "unset": "0"}

    def _all(self, conditions: list[Expr]) -> str:
        tests = []
        for condition in conditions:
            if condition.asks:
                self._mind_given(condition)
            else:
                tests.append(self.dialect.of_fields(condition, "v", {}).condition())
        return " && ".join(tests)

    def _derivation(self, field: Field) -> str:
        if not (value := field.value) or field.reserved:
            return ""
        is_flag = len(value.asks) == 1 or (value.asks and _is_any_given(value.tree))
        if value.asks and (value.names or value.may_be_none or not is_flag):
            self._mind_given(value)
            earlier = {name: self._differs(name, self.layout.defaults[name]) for name in value.asks}
        elif value.asks:  # its own bits remember
            initial = value(self.layout.constants | {"_given": lambda _: False})
            earlier = dict.fromkeys(value.asks, self._differs(field.name, initial))
        else:
            earlier = {}
        given = {n: f"(set == {self.ids.get(n, -2)} || {test})" for n, test in earlier.items()}
        return self.dialect.of_fields(value, "v", given).result(field.fraction_bits)

    def _differs(self, name: str, value: Any) -> str:
        field = self.layout.fields[name]
        if name not in self.ids:
            return "0"
        usual = (
            0 if field.item_bits else field.decode(0)[0] if value is None else field.natural(value)
        )
        return f"v->f_{name} != {self.dialect.constant(usual, field.fraction_bits)}"

    def _mind_given(self, expr: Expr) -> None:
        message = "words do not record what was given, so here the C header may differ from encode"
        self.warn(
            Problem(f"{message}; let a flag of its own be given('name'), and read that", expr.loc)
        )

    def rule(self, that: Expr) -> str:
        """Empty for one that only the caller can keep."""
        try:
            return self.dialect.of_fields(that, "v", {}).condition()
        except CannotSay:
            if not that.asks:
                self.warn(
                    Problem("C cannot say this rule, so the header's check leaves it out", that.loc)
                )
            return ""


def _is_any_given(node: ast.expr) -> bool:
    match node:
        case ast.BoolOp(ast.Or(), items):
            return all(map(_is_any_given, items))
        case ast.Call(ast.Name("given")):
            return True
    return False
