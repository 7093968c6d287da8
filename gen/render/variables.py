"""What a template sees: plain data only. docs/templates.md lists it."""

from functools import partial
from itertools import product
from typing import Any

from gen import limits
from gen.errors import SpecError
from gen.expand import Array, Grid, Listing, as_register, calls_to, loop_values
from gen.expand.names import code_params
from gen.lang import assignments, show
from gen.model import Layout, Spec
from gen.render.contract import contract_lines
from gen.render.costs import costs
from gen.render.escapes import comment, printable
from gen.render.kernel import launch, signature, symbol
from gen.render.layout import claimer, describe


def of_spec(spec: Spec) -> dict[str, Any]:
    """The variables that need no code."""
    layout = None
    if isinstance(spec, Layout):
        from gen.render.c_header import for_header  # a block starts faster without it

        layout = describe(spec) | {"claim": claimer(spec), "for_header": lambda: for_header(spec)}
    return {"name": spec.name, "doc": spec.doc, "layout": layout}


def of_listing(listing: Listing, annotate: bool) -> dict[str, Any]:
    """All the variables. A function among them is worked out only if the template calls it."""
    pattern, lets = listing.pattern, {name: listing.scope[name] for name in listing.body.lets}
    return {
        **of_spec(listing.spec),
        "target": listing.target.facts,
        "comment_prefix": listing.target.comment,
        "pattern": pattern.name if pattern else "",
        "pattern_doc": pattern.doc if pattern else "",
        "params": listing.params,
        "settings": assignments(listing.params),
        "chosen": lambda: _chosen(listing),
        "notes": [text for note in listing.body.notes if (text := note(listing.scope))],
        "promise": contract_lines(listing),
        "leaves": listing.leaves,
        "pinned": listing.pinned,
        "let": {name: value for name, value in lets.items() if _is_plain(value)},
        "kernel": signature(listing),
        "entry": partial(symbol, listing),
        "launch": lambda: launch(listing),
        "inline": partial(_inline, listing),
        "costs": partial(costs, listing),
        "arrays": list(map(_array, listing.arrays)),
        "run_lengths": _run_lengths(listing.arrays),
        "registers": listing.registers,
        "register_summary": listing.register_summary,
        "flags": listing.flags if listing.packs or "set" in listing.marks else None,
        "instructions": listing.instructions,
        "code": _annotated(listing) if annotate else listing.code,
        "outputs": lambda: _outputs(listing),
        "contents": lambda: _contents(listing),
    }


def _inline(listing: Listing) -> dict[str, Any]:
    from gen.render.inline import for_inline  # a block starts faster without it

    return for_inline(listing, _outputs(listing))


def _is_plain(value: Any) -> bool:
    """A template must not reach the engine's own objects."""
    if isinstance(value, list | dict):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, int | str | range)


def _chosen(listing: Listing) -> list[str]:
    selection = listing.selection
    params = [f"{name}={show(value)}" for name, value in sorted(code_params(listing).items())]
    bases = [f"{name} at {number}" for name, number in sorted(selection.bases.items())]
    return [*filter(None, [selection.pattern]), *params, *bases]


def _array(array: Array) -> dict[str, Any]:
    plain = ("name", "size", "clobbered", "run_length", "where", "summary")
    return {name: getattr(array, name) for name in plain} | {
        "doc": array.decl.doc,
        "file": array.file.name,
        "shape": dict(zip(array.axes, array.shape, strict=True)),
        "first": array.starts[0],
        "last": array.starts[-1] + array.run_length - 1,
        "symbols": dict(zip(array.symbols, array.starts, strict=True)) if array.decl.symbol else {},
    }


def _run_lengths(arrays: list[Array]) -> dict[str, dict[str | int, int]]:
    """By file, where each run starts (a symbol, or else a number) and how long it is."""
    lengths: dict[str, dict[str | int, int]] = {}
    for array in arrays:
        starts = array.symbols if array.decl.symbol else array.starts
        lengths.setdefault(array.file.name, {}).update(dict.fromkeys(starts, array.run_length))
    return lengths


def _annotated(listing: Listing) -> str:
    width = min(100, max((len(line.text) for line in listing.lines), default=0))
    lines, room = [], limits.CHARACTERS
    for line in listing.lines:
        locs = line.source.loc, *calls_to(line.point)
        places = (f"{loc.source.path.name}:{loc.line}" for loc in locs)
        where = f"{' from '.join(places)} {assignments(loop_values(line.point))}"
        remark = comment(printable(where), listing.target.comment)
        lines.append(f"{line.encoded or line.text:{width}}  {remark}")
        if (room := room - len(lines[-1])) < 0:
            raise SpecError(f"an annotated block is limited to {limits.CHARACTERS:,} characters")
    return "\n".join(lines)


def _outputs(listing: Listing) -> list[str]:
    """The arrays that `computes` writes."""
    if not (computes := listing.body.computes):
        return []
    written = [computes.values.get(formula.output) for formula in computes.formulas]
    names = {name for value in written if value and value.at for name in value.at.names}
    return [array.name for array in listing.arrays if array.name in names]


def _contents(listing: Listing) -> dict[str, list[dict[str, Any]]]:
    """For each array, its elements, with the values of `computes` that lane 0 holds in each."""
    held, contents = _held_by_lane_0(listing), {}
    for array in listing.arrays:
        cells = []
        for point in product(*map(range, array.shape[::-1])):
            element = array[point[::-1]]
            slots = held.get((array.name, element.number), {})
            cell = {"label": element.label, "first": element.number, "size": element.size}
            cells.append({**cell, "holds": [slots[slot] for slot in sorted(slots)]})
        contents[array.name] = cells
    return contents


def _held_by_lane_0(listing: Listing) -> dict[tuple[str, int], dict[int, str]]:
    """By array and register, the value in each slot."""
    held: dict[tuple[str, int], dict[int, str]] = {}
    if not (computes := listing.body.computes) or listing.memory:  # a kernel's lie in memory
        return held
    grid = Grid(computes.loops, listing.scope)
    for name, value in computes.values.items():
        for indices, scope in grid.points(value.names):
            register = as_register(value.at and value.at(scope))
            if register and not (value.lane and value.lane(scope)):
                slots = held.setdefault((register.array.name, register.number), {})
                slots[value.slot(scope)] = f"{name}({','.join(map(str, indices.values()))})"
    return held
