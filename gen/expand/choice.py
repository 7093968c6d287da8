"""Chooses a variant's target and pattern, and says why where there is none."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from gen import limits
from gen.errors import Loc, Refused, SpecError, require_known, unknown
from gen.expand.callee import Callee
from gen.expand.listing import Selection, Variant
from gen.expand.names import bind, bind_arrays, bind_names, bind_parameters, own_targets
from gen.expand.typos import typos
from gen.lang import Scope, assignments, describe
from gen.model import Block, Pattern, Spec, Target, load_block, load_target
from gen.model.load import known_targets
from gen.source import Library, Ref, is_shipped


def choose_target(library: Library, spec: Spec, selection: Selection) -> Variant:
    """The selection's target, or the spec's own; and the spec with the options that then hold."""
    own = load_target(library, spec.target) if spec.target else None
    if not (chosen := selection.target or own):
        fix = " to make code; --template c or markdown needs none" * (not isinstance(spec, Block))
        raise SpecError(f"{spec.name} needs 'target'{fix}", spec.loc)
    if spec.target and own and chosen.instruction_set != own.instruction_set:
        ours = f"{spec.name} is written for the {own.instruction_set} instruction set"
        raise Refused(f"{ours}, and {chosen.name} has {chosen.instruction_set}", spec.target.loc)
    variant = Variant(library, spec, selection, chosen, find_callee=find_callee)
    if isinstance(spec, Block) and spec.options:
        scope = bind_parameters(variant, spec.with_options(()).body, selection.params)
        options = [option for option in spec.options if option.when.holds(scope)]
        return replace(variant, spec=spec.with_options(options))
    return variant


def find_callee(caller: Variant, name: Any, given: dict[str, Any], loc: Loc) -> Callee:
    """What callee() gives. A `call` step starts with it too."""
    if isinstance(name, Callee):  # the same again, with some parameters changed
        block, given = name.variant.spec, name.given | given
    elif isinstance(name, str):
        block = load_block(caller.library, _as_meant(name, loc, caller), caller.spec.path)
    else:
        raise SpecError(f"expected the name of a block, not {describe(name)}", loc)
    assert isinstance(block, Block)
    callers = (*caller.callers, caller.spec)
    if any(block.path == spec.path for spec in callers):
        names = " → ".join(spec.name for spec in (*callers, block))
        raise SpecError(f"'call' goes round in a cycle: {names}", loc)
    if len(callers) == limits.CALLS:
        raise SpecError(f"calls are limited to {limits.CALLS} levels", loc)
    if block.body.kernel:
        raise SpecError(f"{block.name} is a whole kernel, so it cannot be called", loc)
    inherited = {n: v for n, v in caller.selection.params.items() if n in caller.target.params}
    params = inherited | {n: v for n, v in given.items() if n != "pattern" and v is not None}
    bodies = [block.body, *(p.body for p in block.patterns.values() if "params" in p.overrides)]
    known = [*(name for body in bodies for name in body.params), *caller.target.params]
    for key in params.keys() - set(known):
        raise SpecError(f"for {block.name}, {unknown('parameter', key, known)}", loc)
    selection = Selection(caller.target, given.get("pattern"), params)
    variant = replace(choose_target(caller.library, block, selection), callers=callers)
    return Callee(variant, given, loc, lambda own: bind(own, choose_pattern(own)))


def _as_meant(name: str, loc: Loc, caller: Variant) -> Ref:
    """A path counts from where it was typed: on the command line, or in a shipped spec's child."""
    if Path(name).suffix and name in caller.selection.params.values() and os.path.isfile(name):  # noqa: PTH113
        return Ref(name)
    if Path(name).suffix and is_shipped(loc.source.path):
        folder = Path.cwd() if is_shipped(caller.spec.path) else caller.spec.path.parent
        return Ref(str(folder / name), loc)
    return Ref(name, loc)


def every_target(library: Library, block: Block) -> list[Target]:
    """The known targets of its instruction set, but none older than its own; and those it names."""
    own = choose_target(library, block, Selection()).target
    least = own.facts.get("capability", 0)
    known = known_targets(library, own, block.path)
    known = [target for target in known if target.facts.get("capability", 0) >= least]
    return list({(t.path, t.name): t for t in [*known, *own_targets(library, block)]}.values())


def choose_pattern(variant: Variant, explain: bool = True) -> Pattern:
    """The selection's pattern, or the first that applies. `explain` words a refusal in full."""
    if problems := typos(block := variant.block, variant.target):
        raise SpecError(problems)
    asked = Ref(variant.selection.pattern) if variant.selection.pattern else block.default_pattern
    if not block.patterns:
        raise SpecError(f"{block.name} has no 'patterns'", block.loc)
    name = require_known("pattern", asked.name, [*block.patterns, "best"], asked.loc)
    candidates = list(block.patterns.values()) if name == "best" else [block.patterns[name]]
    pattern, scope = _first_applying(variant, block, candidates)
    if pattern:
        return pattern
    raise _refusal(variant, block, candidates, scope) if explain else Refused(name)


def _first_applying(
    variant: Variant, block: Block, patterns: list[Pattern]
) -> tuple[Pattern | None, Scope]:
    """Each `when` sees the unmerged spec, of which only as much is bound as it needs."""
    body = block.body
    lists = [pattern.overrides.get("require", ()) for pattern in block.patterns.values()]
    if any(rules is None or None in rules for rules in lists):
        body = replace(body, require_after={})  # a pattern may drop them, so they wait for it
    scope: Scope = {}
    for pattern in patterns:
        if pattern.when is None:
            return pattern, scope
        scope = scope or bind_names(variant, body, variant.selection.params)
        arrays = [*body.arrays, *(body.kernel.lds if body.kernel else ())]
        if any(name in arrays and name not in scope for name in pattern.when.names):
            bind_arrays(variant, body, scope)
        if pattern.when.holds(scope):
            return pattern, scope
    return None, scope


def _refusal(variant: Variant, block: Block, patterns: list[Pattern], scope: Scope) -> Refused:
    def applies(other: Target) -> bool:
        try:
            return _first_applying(replace(variant, target=other), block, patterns)[0] is not None
        except SpecError:
            return False

    target = variant.target
    conditions = {pattern.name: pattern.when for pattern in patterns if pattern.when}
    names = sorted({name for when in conditions.values() for name in when.names})
    facts = {name: scope[name] for name in names if isinstance(scope.get(name), int | str)}
    message = f"no pattern of {block.name} applies on {target.name}"
    if len(patterns) == 1:
        message = f"pattern '{patterns[0].name}' does not apply on {target.name}"
    if facts:
        message += f" with {assignments(facts)}"
    message += ": " + "; ".join(f"{n} needs {c.source.strip()}" for n, c in conditions.items())
    others = known_targets(variant.library.scout, target, block.path)
    if able := [other.name for other in others if applies(other)]:
        message += f". It would on {', '.join(able)}"
    return Refused(message, next(iter(conditions.values())).loc)
