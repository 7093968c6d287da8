"""What a template sees: plain data only. docs/templates.md is the contract."""

from __future__ import annotations

import re
from functools import partial
from itertools import product
from math import prod
from typing import Any

from gen import limits
from gen.block import Selection, Spec
from gen.data import Map, plain
from gen.errors import SpecError, assignments
from gen.escapes import comment, printable
from gen.expr import expr_at, expressions
from gen.listing import Listing, loop_values
from gen.registers import Array, Register
from gen.values import loop_items, show


def of_spec(spec: Spec) -> dict[str, Any]:
    layout = None
    if spec.data["kind"] == "layout":
        from gen.layout.describe import describe

        layout = describe(spec)
    return {"name": spec.name, "doc": spec.doc, "layout": layout}


def of_listing(listing: Listing, annotate: bool) -> dict[str, Any]:
    pattern = listing.pattern
    return {
        **of_spec(listing.spec),
        "target": listing.target.members,
        "comment_prefix": listing.target.comment,
        "pattern": pattern.name if pattern else "",
        "pattern_doc": pattern.doc if pattern else "",
        "params": plain(listing.params),
        "settings": assignments({name: show(value) for name, value in listing.params.items()}),
        "chosen": _Later(partial(_chosen, listing.selection)),
        "notes": [text for note in listing.body.notes if (text := note(listing.scope))],
        "arrays": list(map(_array, listing.arrays)),
        "run_lengths": _run_lengths(listing.arrays),
        "registers": listing.registers,
        "register_summary": listing.register_summary,
        "flags": listing.flags if listing.packs else None,
        "instructions": listing.instructions,
        "code": _annotated(listing) if annotate else listing.code,
        "outputs": _Later(partial(_outputs, listing)),
        "contents": _Later(partial(_contents, listing)),
    }


class _Later:
    """A value that few templates want. The sandbox cannot reach the listing behind it."""

    def __init__(self, compute: partial[Any]) -> None:
        self._compute = compute

    def __call__(self) -> Any:
        return self._compute()


def _chosen(selection: Selection) -> list[str]:
    params = [f"{name}={show(value)}" for name, value in sorted(selection.params.items())]
    bases = [f"{name} at {number}" for name, number in sorted(selection.bases.items())]
    return [*filter(None, [selection.pattern]), *params, *bases]


def _array(array: Array) -> dict[str, Any]:
    return {
        "name": array.name,
        "doc": array.decl.doc,
        "file": array.file.name,
        "shape": dict(zip(array.axes, array.shape, strict=True)),
        "size": array.size,
        "clobbered": array.clobbered,
        "first": array.starts[0],
        "last": array.starts[-1] + array.run_length - 1,
        "run_length": array.run_length,
        "symbols": dict(zip(array.symbols, array.starts, strict=True)) if array.decl.symbol else {},
        "where": array.where,
        "summary": array.summary,
    }


def _run_lengths(arrays: list[Array]) -> dict[str, dict[str | int, int]]:
    """By file, where each run starts (a symbol, or else a number) and how long it is."""
    lengths: dict[str, dict[str | int, int]] = {}
    for array in arrays:
        starts = array.symbols if array.decl.symbol else array.starts
        lengths.setdefault(array.file.name, {}).update(dict.fromkeys(starts, array.run_length))
    return lengths


def _annotated(listing: Listing) -> str:
    width = min(100, max((len(text) for text, _, _ in listing.lines), default=0))
    lines = []
    for text, source, point in listing.lines:
        where = f"{source.loc.source.path.name}:{source.loc.line} {assignments(loop_values(point))}"
        lines.append(f"{text:{width}}  {comment(printable(where), listing.target.comment)}")
    return "\n".join(lines)


def _outputs(listing: Listing) -> list[str]:
    """The arrays that `computes` writes."""
    computes = listing.body.data.section("computes")
    written = re.findall(r"(?:^|;)\s*(\w+)", computes.get("formula", ""))
    names = {n for v in written for n in expr_at(computes.section("values").section(v), "at").names}
    return [array.name for array in listing.arrays if array.name in names]


def _contents(listing: Listing) -> dict[str, list[dict[str, Any]]]:
    """For each array, its elements, with the values of `computes` that lane 0 holds in each."""
    held: dict[tuple[str, int], dict[int, str]] = {}
    computes = listing.body.data.section("computes")
    for name, value in computes.section("values").items():
        _place_value(name, value, computes, listing, held)
    contents = {}
    for array in listing.arrays:
        cells = []
        for point in product(*map(range, array.shape[::-1])):
            element = array[point[::-1]]
            slots = held.get((array.name, element.number), {})
            cell = {"label": element.label, "first": element.number, "size": element.size}
            cells.append({**cell, "holds": [slots[slot] for slot in sorted(slots)]})
        contents[array.name] = cells
    return contents


def _place_value(
    name: str,
    value: Map,
    computes: Map,
    listing: Listing,
    held: dict[tuple[str, int], dict[int, str]],
) -> None:
    at, slot, lane = expr_at(value, "at"), expr_at(value, "slot", 0), expr_at(value, "lane", 0)
    loops = expressions(computes.section("for"))
    used = [axis for axis in loops if axis in at.names | slot.names | lane.names]
    extents = [loop_items(loops[axis](listing.scope))[: limits.ITERATIONS + 1] for axis in used]
    if prod(map(len, extents)) > limits.ITERATIONS:
        raise SpecError(f"a value is limited to {limits.ITERATIONS:,} places", at.loc)
    for point in product(*extents):
        scope = {**listing.scope, **dict(zip(used, point, strict=True))}
        register = at(scope)
        register = register[()] if isinstance(register, Array) else register
        if lane(scope) == 0 and isinstance(register, Register):
            slots = held.setdefault((register.array.name, register.number), {})
            slots[slot(scope)] = f"{name}({','.join(map(str, point))})"
