"""The listing for a layout: a block that does nothing but pack it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gen.block import Block, Selection
from gen.data import Map, located, merge
from gen.errors import Refused, SpecError
from gen.expand import bind
from gen.layout.encode import segments, words_needed
from gen.layout.pack import layout_on, pack
from gen.layout.spec import Layout
from gen.library import Document
from gen.listing import Listing
from gen.registers import Array
from gen.runner import Runner

DESCRIPTOR, SCRATCH = "D", "T"


def build(layout: Layout, selection: Selection) -> Listing:
    if selection.pattern:
        raise SpecError(f"{layout.name} is a layout, and has no patterns")
    target = layout.choose_target(selection.target)
    layout = layout_on(target, layout.document)
    into: Map = layout.data.need("into", f"to generate code, {layout.name}")
    file = into.need("file", "'into'")
    spans = {name: _spans(layout, name, value, file) for name, value in selection.params.items()}
    if not any(spans.values()) or not selection.params.keys() <= layout.fields.keys():
        segments(layout, selection.params)  # name a bad field before anything is sized by it
    size = words_needed(layout, selection.params)
    base = selection.bases.get(DESCRIPTOR, into.get("base", 0))
    _refuse_sources_inside(spans, range(base, base + size), file)

    arrays: dict[str, Any] = {DESCRIPTOR: {"shape": {"word": size}, "base": base}}
    for name, span in _merged(spans).items():
        arrays[name] = {"file": file, "size": len(span), "base": span.start, "align": 1}
    symbol = {"symbol": f"{into['symbol']}Scratch"} if "symbol" in into else {}
    arrays[SCRATCH] = {"file": file, "clobbered": True, **symbol}
    data = located({"registers": arrays}, into.loc)
    data["registers"][DESCRIPTOR] = merge(into, data["registers"][DESCRIPTOR])
    block = Block(Document(layout.path, (), data))
    listing = bind(block, target, None, replace(selection, params={}))
    listing.spec, listing.selection, listing.params = layout, selection, dict(selection.params)

    descriptor, *sources, scratch = listing.arrays
    fields = {
        name: _operand(layout, name, value, file, sources)
        for name, value in selection.params.items()
    }
    pack(
        Runner(listing),
        layout,
        layout.data.key_locs["fields"],
        descriptor,
        scratch,
        fields,
        whole=True,
    )
    if not re.search(rf"{re.escape(scratch.text)}(?!\d)", listing.code):
        listing.arrays.remove(scratch)
    return listing


def _span(layout: Layout, name: str, value: Any, file: str) -> range | None:
    """The registers that a value such as s20 or s[20:21] names."""
    field = layout.fields.get(name)
    if not isinstance(value, str) or not field or value in (field.choices or ()):
        return None
    if not (
        match := re.fullmatch(r"([a-z]+)(?:(\d{1,5})|\[(\d{1,5})(?::(\d{1,5}))?\])", value.lower())
    ):
        return None
    first = int(match[2] or match[3])
    span = range(first, int(match[4] or first) + 1)
    if match[1] != file or not span:
        raise SpecError(
            f"{name} can come from registers such as {file}20 or {file}[20:21], not {value}"
        )
    return span


def _spans(layout: Layout, name: str, value: Any, file: str) -> list[range]:
    items = value if isinstance(value, list) else [value]
    return [span for item in items if (span := _span(layout, name, item, file))]


def _refuse_sources_inside(spans: Mapping[str, list[range]], descriptor: range, file: str) -> None:
    for name, items in spans.items():
        for number in (n for span in items for n in span if n in descriptor):
            raise Refused(
                f"{name} is in {file}{number}, inside the descriptor "
                f"being built ({file}{descriptor[0]} "
                f"to {file}{descriptor[-1]}); move that with --base {DESCRIPTOR}=N"
            )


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
        arrays[f"{label} at {run.start}" if label in (*arrays, DESCRIPTOR, SCRATCH) else label] = (
            run
        )
    return arrays


def _operand(layout: Layout, name: str, value: Any, file: str, sources: list[Array]) -> Any:
    if isinstance(value, list):
        return [_operand(layout, name, item, file, sources) for item in value]
    if not (span := _span(layout, name, value, file)):
        return value
    array = next(a for a in reversed(sources) if a.starts[0] <= span.start)
    return array.whole()[range(span.start - array.starts[0], span.stop - array.starts[0])]
