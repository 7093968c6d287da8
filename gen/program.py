"""Turns steps into one Python function, once for each pattern and target.

Snippets are inlined, loop and `let` names become locals, and the spec's own names are the
function's globals. Every expression has a line to itself, so a failure leads back to its place.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from types import CodeType

from gen import limits
from gen.block import Body
from gen.errors import Loc, SpecError, unknown
from gen.expr import Expr, expr_at
from gen.steps import Step
from gen.target import Target

FILE_NAME = "<steps>"


@dataclass(frozen=True)
class Place:
    """Where in the function a step stands."""

    names: Mapping[str, str] = field(default_factory=dict)  # the spec's name: the local's
    point: str = "None"  # the local that holds the loop values
    indent: int = 1
    loops: int = 0
    snippets: tuple[str, ...] = ()

    def inside(self) -> Place:
        return replace(self, indent=self.indent + 1)


class Program:
    """`code` is a function of the Runner. `origins` tells, for each of its lines, what wrote it."""

    def __init__(self, steps: Iterable[Step], body: Body, target: Target) -> None:
        self.own_snippets, self.target = body.snippets, target
        self.origins: list[tuple[Expr | Loc, Place]] = []
        self.constants: list[object] = []
        self._lines = ["def block(_run, _emit, _constants):"]
        self._steps(steps, Place(), 0)
        with warnings.catch_warnings(action="ignore"):
            module = compile("\n".join([*self._lines, " pass"]), FILE_NAME, "exec")
        self.code = next(item for item in module.co_consts if isinstance(item, CodeType))

    def _add(self, line: str, origin: Expr | Loc, place: Place) -> None:
        self._lines.append(" " * place.indent + line)
        self.origins.append((origin, place))

    def _constant(self, value: object) -> str:
        self.constants.append(value)
        return f"_constants[{len(self.constants) - 1}]"

    def _steps(self, steps: Iterable[Step], place: Place, depth: int) -> None:
        for step in steps:
            if depth > limits.NESTING:
                message = f"steps and snippets are limited to {limits.NESTING} levels"
                raise SpecError(message, step.data.loc)
            if len(self._lines) > limits.STEPS:
                message = (
                    f"a pattern is limited to {limits.STEPS:,} lines, with snippets written out"
                )
                raise SpecError(message, step.data.loc)
            self._step(step, place, depth)

    def _step(self, step: Step, place: Place, depth: int) -> None:
        for name, over in step.loops:
            place = self._loop(name, over, place)
        place = self._bind(step.lets, place)
        key = id(step)  # the same wherever a snippet is used
        tests = [f"{key} not in _run.reached"] if step.once else []
        tests += [f"_condition({step.when.python(place.names)})"] if step.when else []
        if tests:
            self._add(f"if {' and '.join(tests)}:", step.when or step.data.loc, place)
            place = place.inside()
        if step.once:
            self._add(f"_run.reached.add({key})", step.data.loc, place)
        self._add("pass", step.data.loc, place)
        self._action(step, place, depth + 1)

    def _loop(self, name: str, over: Expr, place: Place) -> Place:
        if place.loops == limits.LOOPS:
            raise SpecError(f"loops are limited to {limits.LOOPS} levels", over.loc)
        local = f"_{len(self._lines)}"
        self._add(f"for {local} in _run.passes({over.python(place.names)}):", over, place)
        inner = replace(place.inside(), names={**place.names, name: local}, loops=place.loops + 1)
        self._add(f"{local}_point = {place.point}, {name!r}, {local}", over, inner)
        return replace(inner, point=f"{local}_point")

    def _bind(self, lets: Iterable[tuple[str, Expr]], place: Place) -> Place:
        for name, value in lets:
            local = f"_{len(self._lines)}"
            self._add(f"{local} = {value.python(place.names)}", value, place)
            place = replace(place, names={**place.names, name: local})
        return place

    def _action(self, step: Step, place: Place, depth: int) -> None:
        if step.action == "asm":
            for source in step.asm:
                text, origin = source.python(place.names), self._constant(source)
                self._add(f"_emit({text}, {origin}, {place.point})", source, place)
        elif step.action == "steps":
            self._steps(step.children, place, depth)
        elif step.action == "use":
            self._use(step, self._bind(step.arguments.items(), place), depth)
        elif step.action == "interleave" and step.children:
            starts = f"_{len(self._lines)}"
            self._add(f"{starts} = []", step.data.loc, place)
            for child in step.children:
                self._add(f"{starts}.append(_len(_run.lines))", step.data.loc, place)
                self._steps([child], place, depth)
            self._add(f"_run.interleave({starts})", step.data.loc, place)
        elif step.action == "pack":
            self._pack(step, place)

    def _pack(self, step: Step, place: Place) -> None:
        def local(value: Expr) -> str:
            return self._bind([("value", value)], place).names["value"]

        data = step.data["pack"]
        into, scratch = (local(expr_at(data, key)) for key in ("into", "scratch"))
        fields = ", ".join(f"{name!r}: {local(value)}" for name, value in step.arguments.items())
        self._add(
            f"_run.pack({self._constant(data)}, {into}, {scratch}, {{{fields}}})", data.loc, place
        )

    def _use(self, step: Step, place: Place, depth: int) -> None:
        name, loc = step.data["use"], step.data.locs["use"]
        if name in place.snippets:
            raise SpecError(
                f"'use' goes round in a cycle: {' → '.join([*place.snippets, name])}", loc
            )
        snippets = self.own_snippets if name in self.own_snippets else self.target.snippets
        if name in snippets:
            self._steps(snippets[name], replace(place, snippets=(*place.snippets, name)), depth)
        else:  # an error only if reached: under a `when`, it may be a snippet of another chip
            message = unknown("snippet", name, [*self.own_snippets, *snippets])
            self._add(f"_run.fail({self._constant(message)})", loc, place)


compile_steps = lru_cache(maxsize=256)(Program)
