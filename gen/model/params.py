"""Parameters, and the `let` and `require` that follow from them."""

from collections.abc import Iterator, Mapping
from typing import Any

from gen.errors import Loc, Problem, Refused, SpecError, unknown
from gen.lang import Expr, Scope, Text, describe, expr_at, show
from gen.model.reading import read
from gen.record import Record
from gen.source import Map, plain

TYPES: dict[str, type] = {"flag": bool, "integer": int, "text": str, "list": list}
WANTED = {"flag": "true or false", "integer": "an integer", "text": "a name", "list": "a list"}


def type_of(value: Any) -> str:
    """The name in TYPES of a value's type."""
    return next((name for name, cls in TYPES.items() if isinstance(value, cls)), "other")


def within(value: Any, least: int | None, most: int | None) -> bool:
    """Whether a value lies between two ends, either of which may be open."""
    return (least is None or least <= value) and (most is None or value <= most)


class Param(Record):
    """An entry of `params`."""

    name: str
    loc: Loc
    type: str
    choices: list[Any] | None
    auto: Expr | None
    doc: str = ""
    default: Any = None  # None for a parameter that is optional, or has `auto`
    min: int | None = None
    max: int | None = None
    choices_loc: Loc | None = None
    default_loc: Loc | None = None  # or that of `auto`

    @property
    def legal(self) -> str:
        if self.choices is not None:
            return ", ".join(map(show, self.choices))
        if self.min is None:
            return WANTED[self.type] if self.max is None else f"at most {self.max}"
        return f"at least {self.min}" if self.max is None else f"{self.min} to {self.max}"

    def allows(self, value: Any) -> bool:
        is_listed = self.choices is None or value in self.choices
        return is_listed and (type_of(value) != "integer" or within(value, self.min, self.max))

    def accept(self, value: Any, loc: Loc | None = None) -> Any:
        """`value` in this parameter's type, if it is legal."""
        if self.type == "flag" and isinstance(value, int) and value in (0, 1):
            value = bool(value)
        elif self.type == "text" and type_of(value) == "integer":
            value = str(value)
        elif self.type == "integer" and type_of(value) == "integer":
            value = int(value)
        if type_of(value) != self.type:
            message = f"{self.name} must be {WANTED[self.type]}, not {describe(value)}"
        elif self.choices is not None and value not in self.choices:
            message = f"{self.name} must be one of {self.legal}, not {show(value)}"
            if self.type == "text":
                message = unknown(self.name, value, self.choices)
        elif not within(value, self.min, self.max):
            message = f"{self.name} must be {self.legal}, not {value}"
        else:
            return value
        raise SpecError(message, loc or self.loc)


def misused_choices(expr: Expr, named: Mapping[str, Any]) -> Iterator[tuple[str, Problem]]:
    """Tests that always come out alike. Each of `named` has its `choices` and its `default`."""
    for node in expr.nodes:
        pairs = [node.args, node.args[::-1]] if node.op in ("==", "!=") else []
        if node.op in ("in", "not in") and node.args[1].op == "list":
            pairs = [(node.args[0], item) for item in node.args[1].args]
        for name, other in ((a.value, b) for a, b in pairs if a.op == "name" and a.value in named):
            if other.op == "constant" and other.value not in [None, *named[name].choices]:
                choices = unknown("choice", show(other.value), map(show, named[name].choices))
                message = f"{name} is never {show(other.value)}: {choices}"
                yield name, Problem(message, expr.loc.find(str(other.value)))
        test = node.args[0] if node.op in ("if", "not", "and") else node
        it = named.get(test.value) if test is not node and test.op == "name" else None
        if it and it.default and all(choice and type(choice) is str for choice in it.choices):
            message = f"{test.value} is used as a flag, and any text is true"
            yield test.value, Problem(f"{message}; compare it with one of its choices", expr.loc)


def read_params(section: Map, tables: Map) -> dict[str, Param]:
    """The model of `params`. A parameter's `choices` may name one of `tables`."""
    return {name: _read_param(name, section, tables) for name in section}


def _read_param(name: str, section: Map, tables: Map) -> Param:
    data: Map = section[name]
    choices, default = data.get("choices"), data.get("default")
    if isinstance(choices, str):
        if not isinstance(tables.get(choices), dict | list):
            raise SpecError(unknown("table", choices, tables), data.locs["choices"])
        choices = list(tables[choices])
    if choices is None and str(default).lower() in ("yes", "no", "on", "off"):
        message = f"YAML reads '{default}' as text; write true or false"
        raise SpecError(message, data.locs["default"])
    if default is None and "type" not in data and not choices:
        raise SpecError(f"'{name}' needs a 'default', or else a 'type'", section.key_locs[name])
    kind = data.get("type") or type_of(choices[0] if default is None and choices else default)
    auto = expr_at(data, "auto") if default is None else None
    locs = {"loc": section.key_locs[name], "choices_loc": data.locs.get("choices")}
    locs["default_loc"] = data.locs.get("auto" if auto else "default")
    param = read(Param, data, name, name=name, type=kind, choices=plain(choices), auto=auto, **locs)
    if param.type != "integer" and (param.min, param.max) != (None, None):
        message = f"'{name}' has 'min' or 'max', so it must be an integer, not {describe(default)}"
        raise SpecError(message, data.locs.get("default", param.loc))
    if default is not None:
        param.accept(default, data.locs["default"])
    return param


def bind_params(params: Mapping[str, Param], given: Mapping[str, Any], scope: Scope) -> None:
    """Put each parameter's value in `scope`. An `auto` sees all the others before it."""
    for name, param in sorted(params.items(), key=lambda item: bool(item[1].auto)):
        if name in given:
            scope[name] = param.accept(given[name])
        else:
            scope[name] = param.auto(scope) if param.auto else param.default


class Requirement(Record):
    """An entry of `require`."""

    that: Expr
    message: Text
    warn: bool = False  # breaking it cannot make the output wrong

    def enforce(self, scope: Scope) -> None:
        if self.that.holds(scope):
            return
        if not self.warn:
            raise Refused(self.message(scope), self.that.loc)
        if warn := scope.get("_warn"):
            warn(Problem(self.message(scope), self.that.loc))


def read_requirements(data: Map) -> list[Requirement]:
    """The entries of a mapping's `require`."""
    return [read(Requirement, entry, "a requirement") for entry in data.get("require", ()) if entry]


def schedule(require: list[Requirement], order: list[str]) -> dict[str | None, list[Requirement]]:
    """Group requirements by the last name in `order` that each needs.

    Enforced that early, a requirement guards the expressions that come after it.
    """
    after: dict[str | None, list[Requirement]] = {}
    for requirement in require:
        names = requirement.that.names | requirement.message.names
        last = next((name for name in reversed(order) if name in names), None)
        after.setdefault(last, []).append(requirement)
    return after
