"""Expands one variant of a block: bind the names, choose a pattern, run its steps."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from gen.block import Block, Body, Pattern, Selection
from gen.errors import Refused, SpecError, assignments, unknown
from gen.expr import Scope, new_scope
from gen.listing import Listing
from gen.params import bind_params
from gen.placement import place
from gen.registers import Array
from gen.runner import Runner
from gen.target import Target, shipped_targets
from gen.values import show


def expand(block: Block, selection: Selection) -> Listing:
    target = block.choose_target(selection.target)
    pattern = choose_pattern(block, target, selection)
    listing = bind(block, target, pattern, selection)
    Runner(listing).run(pattern.steps, listing.scope)
    return listing


def bind(block: Block, target: Target, pattern: Pattern | None, selection: Selection) -> Listing:
    """A listing with its parameters bound and its registers placed, and no lines yet."""
    body = pattern.body if pattern else block.body
    params = [*body.params, *(name for name in target.params if name not in body.params)]
    for name in selection.params:
        if name not in params:
            raise SpecError(unknown("parameter", name, params))
    for name in selection.bases:
        if name not in body.arrays:
            raise SpecError(unknown("array", name, body.arrays))
    scope = _bind_names(block, body, target, selection)
    arrays = _bind_arrays(body, target, selection, scope)
    values = {name: scope[name] for name in params if scope[name] is not None}
    return Listing(
        block, target, pattern, body, scope, values, [a for a in arrays if a.span], selection
    )


def _enforce(body: Body, after: str | None, scope: Scope) -> None:
    for requirement in body.require_after.get(after, ()):
        requirement.enforce(scope)


def _bind_names(block: Block, body: Body, target: Target, selection: Selection) -> Scope:
    scope = new_scope(
        {"target": target, **body.data.section("tables")}, has=partial(block.has, target)
    )
    bind_params(target.params, selection.params, scope)
    for name, value in target.lets.items():
        scope[name] = value(scope)
    bind_params(body.params, selection.params, scope)
    _enforce(body, None, scope)
    for name, value in body.lets.items():
        scope[name] = value(scope)
        _enforce(body, name, scope)
    return scope


def _bind_arrays(body: Body, target: Target, selection: Selection, scope: Scope) -> list[Array]:
    arrays = [Array(decl, target, scope) for decl in body.arrays.values()]
    place(arrays, selection.bases, scope)
    for array in arrays:
        scope[array.name] = array
        _enforce(body, array.name, scope)
    return arrays


def choose_pattern(
    block: Block, target: Target, selection: Selection, explain: bool = True
) -> Pattern:
    name = selection.pattern or block.default_pattern
    if not block.patterns:
        raise SpecError(f"{block.name} has no 'patterns'", block.data.loc)
    if name != "best" and name not in block.patterns:
        loc = None if selection.pattern else block.data.locs["default_pattern"]
        raise SpecError(unknown("pattern", name, [*block.patterns, "best"]), loc)
    candidates = list(block.patterns.values()) if name == "best" else [block.patterns[name]]
    pattern, scope = _first_applying(block, candidates, target, selection)
    if pattern is None:
        raise _refusal(block, candidates, target, selection, scope) if explain else Refused(name)
    return pattern


def _first_applying(
    block: Block, patterns: Iterable[Pattern], target: Target, selection: Selection
) -> tuple[Pattern | None, Scope]:
    """Each `when` sees the unmerged spec, of which only as much is bound as it needs."""
    body = block.body
    if any("require" in pattern.overrides for pattern in block.patterns.values()):
        body = replace(body, require_after={})  # left to the pattern that is chosen
    scope: Scope = {}
    for pattern in patterns:
        if pattern.when is None:
            return pattern, scope
        scope = scope or _bind_names(block, body, target, selection)
        if any(name in body.arrays and name not in scope for name in pattern.when.names):
            _bind_arrays(body, target, selection, scope)
        if pattern.when.holds(scope):
            return pattern, scope
    return None, scope


def applies(block: Block, patterns: list[Pattern], target: Target, selection: Selection) -> bool:
    try:
        return _first_applying(block, patterns, target, selection)[0] is not None
    except SpecError:
        return False


def _refusal(
    block: Block, patterns: list[Pattern], target: Target, selection: Selection, scope: Scope
) -> Refused:
    conditions = {pattern.name: pattern.when for pattern in patterns if pattern.when}
    names = sorted({name for when in conditions.values() for name in when.names})
    facts = {name: show(scope[name]) for name in names if isinstance(scope.get(name), int | str)}
    message = f"no pattern of {block.name} applies on {target.name}"
    if len(patterns) == 1:
        message = f"pattern '{patterns[0].name}' does not apply on {target.name}"
    if facts:
        message += f" with {assignments(facts)}"
    message += ": " + "; ".join(f"{n} needs {c.source.strip()}" for n, c in conditions.items())
    others = shipped_targets(target.instruction_set)
    if able := [other.name for other in others if applies(block, patterns, other, selection)]:
        message += f". It would on {', '.join(able)}"
    return Refused(message, next(iter(conditions.values())).loc)
