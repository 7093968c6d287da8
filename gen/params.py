"""Parameters, and the `let` and `require` that follow from them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gen.data import Map
from gen.errors import Loc, Refused, SpecError, unknown
from gen.expr import Expr, Scope, Text, expr_at, text_at
from gen.values import describe, show

TYPES: dict[str, type] = {"flag": bool, "integer": int, "text": str, "list": list}
WANTED = {"flag": "true or false", "integer": "an integer", "text": "a name", "list": "a list"}


def type_of(value: Any) -> str:
    return next((name for name, cls in TYPES.items() if isinstance(value, cls)), "other")


@dataclass(frozen=True)
class Param:
    name: str
    loc: Loc
    doc: str
    type: str
    default: Any  # None for a parameter that is optional, or has `auto`
    auto: Expr | None
    min: int | None
    max: int | None
    choices: list[Any] | None

    @property
    def legal(self) -> str:
        if self.choices is not None:
            return ", ".join(map(show, self.choices))
        if self.min is None:
            return WANTED[self.type] if self.max is None else f"at most {self.max}"
        return f"at least {self.min}" if self.max is None else f"{self.min} to {self.max}"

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
        elif (self.min is not None and value < self.min) or (
            self.max is not None and value > self.max
        ):
            message = f"{self.name} must be {self.legal}, not {value}"
        else:
            return value
        raise SpecError(message, loc or self.loc)


def read_params(section: Map, tables: Map) -> dict[str, Param]:
    return {name: _read_param(name, section, tables) for name in section}


def _read_param(name: str, section: Map, tables: Map) -> Param:
    data: Map = section[name]
    choices, default = data.get("choices"), data.get("default")
    if isinstance(choices, str):
        if not isinstance(tables.get(choices), dict | list):
            raise SpecError(unknown("table", choices, tables), data.locs["choices"])
        choices = list(tables[choices])
    if choices is None and str(default).lower() in ("yes", "no", "on", "off"):
        raise SpecError(
            f"YAML reads '{default}' as text; write true or false", data.locs["default"]
        )
    if default is None and "type" not in data and not choices:
        raise SpecError(f"'{name}' needs a 'default', or else a 'type'", section.key_locs[name])
    param = Param(
        name=name,
        loc=section.key_locs[name],
        doc=data.get("doc", ""),
        type=data.get("type") or type_of(choices[0] if default is None else default),  # type: ignore[index]
        default=default,
        auto=expr_at(data, "auto") if "auto" in data and default is None else None,
        min=data.get("min"),
        max=data.get("max"),
        choices=choices,
    )
    if param.type != "integer" and (param.min, param.max) != (None, None):
        message = f"'{name}' has 'min' or 'max', so it must be an integer, not {describe(default)}"
        raise SpecError(message, data.locs.get("default", param.loc))
    if default is not None:
        param.accept(default, data.locs["default"])
    return param


def bind_params(params: Mapping[str, Param], given: Mapping[str, Any], scope: Scope) -> None:
    for name, param in params.items():
        if name in given:
            scope[name] = param.accept(given[name])
        else:
            scope[name] = param.auto(scope) if param.auto else param.default


@dataclass(frozen=True)
class Requirement:
    that: Expr
    message: Text

    @property
    def names(self) -> set[str]:
        return self.that.names | self.message.names

    def enforce(self, scope: Scope) -> None:
        if not self.that.holds(scope):
            raise Refused(self.message(scope), self.that.loc)


def read_requirements(data: Map) -> list[Requirement]:
    return [Requirement(expr_at(r, "that"), text_at(r, "message")) for r in data.get("require", ())]


def schedule(
    requirements: Iterable[Requirement], order: list[str]
) -> dict[str | None, list[Requirement]]:
    """Group requirements by the last name in `order` that each needs.

    Enforced that early, a requirement guards the expressions that come after it.
    """
    after: dict[str | None, list[Requirement]] = {}
    for requirement in requirements:
        last = next((name for name in reversed(order) if name in requirement.names), None)
        after.setdefault(last, []).append(requirement)
    return after
