"""What the C header needs to know of a layout. templates/c.h.j2 lays it out."""

import re
from collections.abc import Callable
from functools import partial
from itertools import combinations

from gen.bits import encode, starting_point
from gen.errors import SpecError
from gen.lang import Expr
from gen.model import Field, Layout
from gen.render.c_expr import CannotSay, LayoutDialect
from gen.render.layout import Data, describe

SCALAR_BITS = 64
MOST_ASKED = 12  # by one flag, which is tried on every subset of them


def for_header(layout: Layout) -> Data:
    """The layout's fields and rules in C, and how its words can record what has been set."""
    header, fields = _Header(layout), {}
    for field, data in zip(layout.present, describe(layout)["fields"], strict=True):
        try:
            if not field.reserved:
                fields[field.name] = data | header.field(field)
        except CannotSay:
            message = f"C cannot hold the values of {field.name}; split it, or simplify its keys"
            raise SpecError(message, field.loc) from None
    return {
        "fields": list(fields.values()),
        "reading": [fields[field.name] for field in layout.reading_order if field.name in fields],
        "derived": [fields[field.name] for field in layout.derived if field.name in fields],
        "rules": [header.rule(that) for that in header.rules],
        "spare": _spare_bits(layout),
        "starts_whole": not _fails(lambda: encode(layout, {})),
        "forgotten": header.forgotten(),
        "helpers": header.dialect.helpers,
    }


class _Header:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.dialect = layout, LayoutDialect(layout)
        self.start = starting_point(layout)[0]
        self.rules = [rule.that for rule in layout.require if not rule.warn]
        between = (e for f in layout.present for e in (f.value, *f.conditions, f.item_bits) if e)
        self.read = {name for expr in (*between, *self.rules) for name in expr.mentions}
        self.settable = {f.name: f for f in layout.present if not f.always_derived}
        self.required = {name for name in self.settable if layout.defaults[name] is None}
        self.flags = {f: f.value for f in layout.present if f.value and self._is_flag(f, f.value)}
        self.witness = {min(e.asks): f.name for f, e in self.flags.items() if len(e.asks) == 1}

    def _is_flag(self, field: Field, value: Expr) -> bool:
        """Whether its bits always tell if any of the fields that it asks about was given."""
        if value.names or value.may_be_none or not 0 < len(value.asks) <= MOST_ASKED:
            return False
        modes = {(when := self.layout.fields[n].when) and when.source for n in value.asks}
        if field.only_if or (field.when and modes != {field.when.source}):
            return False
        subsets = (s for n in range(len(value.asks) + 1) for s in combinations(value.asks, n))
        none, *some = (value(self.start | {"_given": subset.__contains__}) for subset in subsets)
        return none not in some and len(set(some)) == 1

    def forgotten(self) -> list[str]:
        """The fields of which an expression asks whether they were given, and words cannot tell."""
        values = (f.value for f in self.layout.present if f.value and f not in self.flags)
        asked = {name for expr in (*values, *self.rules) for name in expr.asks}
        asked -= self.witness.keys() | {n for n in self.required if not self.settable[n].value}
        for field in self.layout.present:  # these are needed before any witness has been read
            asked.update(*(e.asks for e in (field.only_if, field.item_bits, field.length) if e))
        return sorted(asked & self.settable.keys())

    def field(self, field: Field) -> Data:
        """A list is an array, and so is a number that is too wide for C."""
        name, scale, witness = field.name, field.fraction_bits, self.witness.get(field.name)
        is_array = bool(field.item_bits) or field.width > SCALAR_BITS
        keys = (field.encoder, field.choices, field.value, field.min, field.max)
        if is_array and not field.item_bits and any(key is not None for key in keys):
            raise CannotSay
        mode = field.when if self.layout.has_a_mode(field) else None
        is_enabler = any(c.names == {witness} and not c(self.start) for c in field.conditions)
        illegal = (raw for raw in field.samples if not field.decode(raw)[1])
        return ({"unset": "0"} if is_array else self._coder(field)) | {
            "array": is_array,
            "tied": any((mode, field.only_if, field.value, field.item_bits, name in self.read)),
            "in_mode": self._c(mode),
            "enabled": self._c(field.only_if),
            "by_bits": bool(field.only_if and field.only_if.asks),
            "item_bits": self._c(field.item_bits, 0),
            "length": self._c(field.length, 0),
            "derive": self._c(field.value, scale, f"v->was_{name}" if field in self.flags else ""),
            "asks": bool(field.value and field.value.asks),
            "idle": self.dialect.constant(self.start[name], scale) if field in self.flags else "",
            "witness": witness,
            "may_be_missing": name in self.required and not is_enabler,
            "illegal_bits": next(illegal, None) if name in self.required and not is_array else None,
        }

    def _coder(self, field: Field) -> Data:
        """The way between a field's bits and its value."""
        dialect, scale = self.dialect, field.fraction_bits
        to_stored = dialect.of_coder(field.encoder) if field.encoder else ""
        from_stored = dialect.of_coder(field.decoder) if field.decoder else ""
        tests = []
        if field.codes:
            names = {code: name for name, code in field.codes.items()}
            to_stored = dialect.lookup("x", field.codes, "0")
            from_stored = dialect.lookup("x", names, "-1" if field.type == "text" else "x")
        elif field.choices:
            tests.append(" && ".join(f"x != {dialect.constant(c, scale)}" for c in field.choices))
        for sign, end in {"<": field.min, ">": field.max}.items():
            if end is not None and not field.codes:
                tests.append(f"x {sign} {dialect.constant(end, scale)}")
        return {
            "to_stored": to_stored,
            "from_stored": from_stored,
            "illegal": tests,
            "negative": field.may_be_negative,
            # Zero stands for `none`: a field has no default only where zero is illegal.
            "unset": dialect.constant(self.layout.defaults[field.name] or 0, scale),
        }

    def rule(self, that: Expr) -> Data:
        """`decode` skips a rule that asks, or while one of its `needs` has no value."""
        needs = sorted(n for n in that.names & self.required if self.settable[n].conditions)
        return {"test": self._c(that), "asks": bool(that.asks), "needs": needs}

    def _c(self, expr: Expr | None, scale: int | None = None, earlier: str = "") -> str:
        """A value; or without `scale`, a condition. It reads the struct `v`."""
        if not expr:
            return ""
        has = {n: f"v->has_{n}" if n in self.settable else "0" for n in expr.asks}
        given = {n: f"({test} || {earlier})" if earlier else test for n, test in has.items()}
        try:
            said = self.dialect.of_fields(expr, "v", given)
            code = said.condition() if scale is None else said.result(scale)
        except CannotSay:
            fix = "write it with integer arithmetic and given(), or give a rule 'warn: true'"
            raise SpecError(f"C cannot say '{expr.source}': {fix}", expr.loc) from None
        for name in filter(lambda n: self._insists(expr, n), expr.names & self.required):
            code = re.sub(rf"v->f_{name}\b", self.dialect.call("need", r"\g<0>"), code)
        return code

    def _insists(self, expr: Expr, name: str) -> bool:
        """Whether it fails on reading `none` there, as `<` does and `==` does not."""
        fields = [self.layout.fields[n] for n in expr.names if n not in self.layout.constants]
        tops = {f.name: [1] if f.item_bits else f.examples[-1] for f in fields}
        return any(
            _fails(partial(expr, s | {name: None})) > _fails(partial(expr, s | {name: tops[name]}))
            for s in (self.start, self.start | tops)
        )


def _fails(action: Callable[[], object]) -> bool:
    try:
        action()
    except SpecError:
        return True
    return False


def _spare_bits(layout: Layout) -> list[int]:
    """Those that are reserved in every mode."""
    spare = -1
    for mode in layout.modes:
        spare &= sum(span.mask << span.low for span, field in mode.parts if field.reserved)
    return [bit for bit in range(spare.bit_length()) if spare >> bit & 1]
