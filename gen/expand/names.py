"""Gives every name of a block its value: parameters, tables, `let`s, and then arrays."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import partial
from typing import Any

from gen import work
from gen.bits import words_needed
from gen.errors import SpecError, require_known
from gen.expand.listing import Listing, Variant
from gen.expand.memory import KernelMemory
from gen.expand.placement import place
from gen.expand.registers import Array
from gen.lang import Scope, Value, new_scope
from gen.model import Block, Body, Pattern, Spec, Target, bind_params
from gen.model.load import load_isa, load_layout, load_target, overlaid
from gen.source import Library

BINDING_WORK = 500  # for each call of a block


class _Facts(Value):
    """What `target` stands for in an expression; or `target.isa`, read on demand."""

    def __init__(self, name: str, facts: dict[str, Any], read: Callable[[Any], Any]) -> None:
        self.text, self.label, self.facts, self.read = name, name, facts, read

    def __contains__(self, name: str) -> bool:
        return name in self.facts

    def member(self, name: str) -> Any:
        require_known(f"fact of {self.label}:", name, self.facts)
        return self.read(self.facts[name])


def bind(variant: Variant, pattern: Pattern | None) -> Listing:
    """A listing with its parameters bound and its registers placed, and no lines yet."""
    target, selection = variant.target, variant.selection
    body = pattern.body if pattern and pattern.overrides else variant.block.body
    params = [*body.params, *(name for name in target.params if name not in body.params)]
    numbers = body.kernel.numbers if body.kernel else []
    for name in selection.params:
        require_known("parameter", name, params + numbers)
    scope = bind_names(variant, body, selection.params)
    values = {name: scope[name] for name in params if scope[name] is not None}
    return start_listing(variant, pattern, body, scope, values)


def start_listing(
    variant: Variant, pattern: Pattern | None, body: Body, scope: Scope, params: dict[str, Any]
) -> Listing:
    """A listing with no lines yet, for names that are bound up to the arrays."""
    for name in variant.selection.bases:
        require_known("array", name, body.arrays)
    arrays = [array for array in bind_arrays(variant, body, scope) if array.span]
    asked = {item.name: getattr(variant, item.name) for item in fields(Variant)}
    return Listing(**asked, pattern=pattern, body=body, scope=scope, params=params, arrays=arrays)


def bind_parameters(variant: Variant, body: Body, given: Mapping[str, Any]) -> Scope:
    """A scope with the target's names, and the spec's tables and parameters."""
    library, spec, target = variant.library, variant.spec, variant.target

    def has(feature: str) -> bool:
        """A feature that only the spec's own targets know of is absent from the others."""
        if feature in target.features:
            return target.features[feature]
        is_own = any(feature in own.features for own in own_targets(library, spec))
        return not is_own and target.has(feature)

    def words() -> int:
        if not isinstance(spec, Block) or not spec.params_from:
            raise SpecError("words() needs 'params_from'")
        layout = load_layout(library, spec.params_from, spec.path)
        return words_needed(overlaid(library, target, layout), layout_params(spec, scope))

    isa = _Facts(f"{target.name}'s isa", target.isa, lambda ref: load_isa(library, [ref]).tables)
    facts = _Facts(target.name, {"isa": isa, **target.facts}, lambda fact: fact)
    scope = new_scope({"target": facts, **body.tables}, has=has, words=words, warn=library.warn)
    scope["_given"] = lambda name: str(name) in given
    work.spend(BINDING_WORK + 10 * (len(body.params) + len(body.lets) + len(body.arrays)))
    if variant.find_callee:
        scope["_callee"] = partial(variant.find_callee, variant)
    bind_params(target.params, given, scope)
    for name, value in target.lets.items():
        scope[name] = value(scope)
    bind_params(body.params, given, scope)
    return scope


def bind_names(variant: Variant, body: Body, given: Mapping[str, Any]) -> Scope:
    """The same, with the spec's `let`s."""
    scope, target = bind_parameters(variant, body, given), variant.target
    if body.kernel:
        scope["_memory"] = KernelMemory(body.kernel, scope, variant.number_formats(), target)
        scope.setdefault("grid_axes", body.kernel.axes)
    _enforce(body, None, scope)
    for name, value in body.lets.items():
        scope[name] = value(scope)
        _enforce(body, name, scope)
    return scope


def bind_arrays(variant: Variant, body: Body, scope: Scope) -> list[Array]:
    """Size and place the arrays, and add them to the scope."""
    if body.kernel:
        scope["_memory"].place_lds()
        for name in body.kernel.lds:
            _enforce(body, name, scope)
    arrays = [Array(decl, variant.target, scope) for decl in body.arrays.values()]
    if variant.place:
        variant.place(arrays, scope)
    else:
        place(arrays, variant.selection.bases, scope)
    for array in arrays:
        scope[array.name] = array
        _enforce(body, array.name, scope)
    return arrays


def code_params(listing: Listing) -> dict[str, Any]:
    """The given parameters without a kernel's numbers, and those that giving a number turned on."""
    given, kernel = listing.selection.params, listing.body.kernel
    params = {n: it for n, it in given.items() if not kernel or n not in kernel.numbers}
    if len(params) == len(given):
        return params
    without = bind_parameters(listing, listing.body, params)
    return params | {name: it for name, it in listing.params.items() if it != without[name]}


def layout_params(spec: Spec, scope: Scope) -> dict[str, Any]:
    """The parameters that `params_from` gave, and that have a value."""
    names = spec.layout_params if isinstance(spec, Block) else ()
    return {name: scope[name] for name in names if scope.get(name) is not None}


def own_targets(library: Library, spec: Spec) -> list[Target]:
    """The targets that a spec and its cases name."""
    refs = [spec.target, *(case.target for case in spec.cases.values())]
    return [load_target(library, ref) for ref in refs if ref]


def _enforce(body: Body, after: str | None, scope: Scope) -> None:
    for requirement in body.require_after.get(after, ()):
        requirement.enforce(scope)
