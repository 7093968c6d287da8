"""The registers of a layout's own code: the descriptor, its run-time sources, and a scratch."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gen.bits import segments, words_needed
from gen.errors import Refused, SpecError
from gen.expand.listing import Listing, Packed, Selection, Variant
from gen.expand.names import bind_names, start_listing
from gen.expand.registers import Array
from gen.lang import Expr, Text, expression
from gen.model import DESCRIPTOR, WORD, Body, Case, Layout, Spec, layout_on

SCRATCH = "T"
REGISTERS = re.compile(r"([a-z]+)(?:(\d{1,5})|\[(\d{1,5})(?::(\d{1,5}))?\])")


def makes_code(spec: Spec, chosen: Selection | Case) -> bool:
    """False for a layout without `into` or a target, which is only encoded, checked or drawn."""
    return not isinstance(spec, Layout) or bool(spec.into and (chosen.target or spec.target))


def has_registers(layout: Layout, given: Mapping[str, Any]) -> bool:
    """Whether some field is given as a register, so that its words are known only at run time."""
    layout, given = layout.split(given)
    values = [(name, item) for name, value in given.items() for item in _listed(value)]
    return bool(layout.into) and any(_registers(layout, name, value) for name, value in values)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def plan_descriptor(variant: Variant, layout: Layout) -> tuple[Listing, Packed, Array]:
    """A listing with no lines yet, what to pack into it, and the scratch array."""
    selection = variant.selection
    if selection.pattern:
        raise SpecError(f"{layout.name} is a layout, and has no patterns")
    layout_on(variant.library, selection.target, layout)  # one that differs by chip needs -t
    layout, given = layout_on(variant.library, variant.target, layout).split(selection.params)
    if not (into := layout.into):
        raise SpecError(f"to generate code, {layout.name} needs 'into', with a 'file'", layout.loc)
    scope = bind_names(variant, Body(), {})
    file = into.file(scope)
    spans = {name: _spans(layout, name, value, file) for name, value in given.items()}
    if not any(spans.values()) or not given.keys() <= layout.fields.keys():
        segments(layout, given)  # name a bad field before anything is sized by it
    bits = known.bits if (known := variant.target.files.get(file)) else WORD
    size = -(-words_needed(layout, given) * WORD // bits)
    base = selection.bases.get(DESCRIPTOR, into.base(scope) if into.base else 0)
    _refuse_sources_inside(spans, range(base, base + size), file)

    def fixed(value: int) -> Expr:
        return expression(value, into.loc)

    arrays = [replace(into, shape={"word": fixed(size)}, base=fixed(base))]
    loose = replace(into, symbol=None, align=fixed(1), base=None)
    for name, span in _merged(spans).items():
        arrays.append(replace(loose, name=name, size=fixed(len(span)), base=fixed(span.start)))
    symbol = into.symbol and Text(f"{into.symbol.source}Scratch", into.loc)
    arrays.append(replace(loose, name=SCRATCH, symbol=symbol, clobbered=fixed(True)))
    body = Body(arrays={array.name: array for array in arrays})
    params = layout.settings | given
    listing = start_listing(replace(variant, spec=layout), None, body, scope, params)

    (descriptor, *sources, scratch), loc = listing.arrays, layout.document.data.key_locs["fields"]
    fields = {name: _operand(layout, name, value, file, sources) for name, value in given.items()}
    return listing, Packed(loc, layout, descriptor.whole(), fields, True), scratch


def _registers(layout: Layout, name: str, value: Any) -> re.Match[str] | None:
    field = layout.fields.get(name)
    if (
        not isinstance(value, str)
        or not field
        or value in (field.choices or field.item_codes or ())
    ):
        return None
    return REGISTERS.fullmatch(value.lower())


def _span(layout: Layout, name: str, value: Any, file: str) -> range | None:
    """The registers that a value such as s20 or s[20:21] names."""
    if not (match := _registers(layout, name, value)):
        return None
    first = int(match[2] or match[3])
    span = range(first, int(match[4] or first) + 1)
    if match[1] != file or not span:
        raise SpecError(f"{name} takes registers such as {file}20 or {file}[20:21], not {value}")
    return span


def _spans(layout: Layout, name: str, value: Any, file: str) -> list[range]:
    return [span for item in _listed(value) if (span := _span(layout, name, item, file))]


def _refuse_sources_inside(spans: Mapping[str, list[range]], descriptor: range, file: str) -> None:
    for name, items in spans.items():
        for number in (n for span in items for n in span if n in descriptor):
            place = f"{file}{number}, inside the descriptor being built"
            raise Refused(f"{name} is in {place}; move that with --base {DESCRIPTOR}=N")


def _merged(spans: Mapping[str, list[range]]) -> dict[str, range]:
    """One array for each run of source registers: two fields may well share a register."""
    runs: list[tuple[list[str], range]] = []
    for span, name in sorted(((s, n) for n in spans for s in spans[n]), key=lambda x: x[0].start):
        if runs and span.start < runs[-1][1].stop + (name in runs[-1][0]):
            names, run = runs.pop()
            runs.append(([*names, name], range(run.start, max(run.stop, span.stop))))
        else:
            runs.append(([name], span))
    arrays: dict[str, range] = {}
    for names, run in runs:
        label = ", ".join(dict.fromkeys(names))
        label += f" at {run.start}" if label in (*arrays, DESCRIPTOR, SCRATCH) else ""
        arrays[label] = run
    return arrays


def _operand(layout: Layout, name: str, value: Any, file: str, sources: list[Array]) -> Any:
    if isinstance(value, list):
        return [_operand(layout, name, item, file, sources) for item in value]
    if not (span := _span(layout, name, value, file)):
        return value
    array = next(a for a in reversed(sources) if a.starts[0] <= span.start)
    return array.whole()[range(span.start - array.starts[0], span.stop - array.starts[0])]
