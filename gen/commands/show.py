"""`tilegen show`"""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from string import ascii_letters
from typing import Any

from gen import library
from gen.block import Block, Selection, Spec
from gen.errors import SpecError, plural, short_path
from gen.escapes import printable
from gen.layout.describe import describe
from gen.layout.spec import WORD
from gen.render import shipped_templates
from gen.specs import load, make_listing, suitable_listing
from gen.sweep import read_sweep
from gen.target import Target, load_target, shipped_targets
from gen.terminal import columns, tell
from gen.values import show

BIT_WIDTH = 3  # characters


def run(args: Namespace) -> int:
    if not args.spec:
        _show_library()
        return 0
    if args.spec in library.shipped("specs/targets"):
        _show_target(load_target(args.spec))
        return 0
    spec = load(args.spec)
    tell(f"{spec.name}: {printable(spec.doc)}\n{short_path(spec.path)}")
    if isinstance(spec, Block):
        sweep = read_sweep(args.targets, args.patterns, args.defines, args.bases)
        if sweep.size > 1:
            raise SpecError("show takes one variant, not a sweep")
        _show_block(spec, sweep.variant(0)[0])
    else:
        _show_layout(spec)
    return 0


def _section(title: str, rows: list[list[str]]) -> None:
    if rows:
        tell(f"\n{title}:\n{columns([[printable(cell) for cell in row] for row in rows])}")


def _first_line(doc: str) -> str:
    return doc.strip().split("\n")[0]


def _show_library() -> None:
    documents = map(library.open_document, library.shipped("specs").values())
    _section("Specs", [[d.name, d.kind, _first_line(d.data["doc"])] for d in documents])
    _section("Targets", [[t.name, t.instruction_set, t.data["doc"]] for t in shipped_targets()])
    _section("Templates", [[" ".join(shipped_templates())]])


def _show_target(target: Target) -> None:
    tell(f"{target.name}: {target.data['doc']}\n{short_path(target.path)}")
    _section("Register files", [[name, show(file)] for name, file in target.data["files"].items()])
    _section("Features", [[name] for name, present in target.features.items() if present])


def _show_block(block: Block, selection: Selection) -> None:
    target = block.choose_target(selection.target)
    params = {**block.body.params, **target.params}.values()
    defaults = {p.name: "auto" if p.auto else show(p.default) for p in params}
    _section("Parameters", [[p.name, defaults[p.name], p.legal, p.doc] for p in params])

    rows = []
    for pattern in block.patterns.values():
        default = " (default)" if pattern.name == block.default_pattern else ""
        rows.append([pattern.name + default, pattern.doc])
        if pattern.when:
            rows.append(["", f"when {pattern.when.source.strip()}"])
        lengths: dict[str, list[str]] = {}
        for other in block.targets:
            if found := suitable_listing(
                block, replace(selection, target=other, pattern=pattern.name)
            ):
                case, listing = found
                length = plural(listing.instructions, "instruction") + (
                    f" in case {case}" if case else ""
                )
                lengths.setdefault(length, []).append(other.name)
        rows += [["", f"{length} on {' '.join(names)}"] for length, names in lengths.items()]
    _section("Patterns", rows)

    if block.patterns:
        listing = make_listing(block, selection)
        assert listing.pattern
        title = f"Registers of {listing.pattern.name} on {target.name}"
        _section(title, [[array.summary] for array in listing.arrays])
    _section("Cases", [[" ".join(block.cases)]])


def _show_layout(spec: Spec) -> None:
    layout = describe(spec)
    for mode in layout["modes"]:
        tell(f"\nWords when {mode['label']}:" if mode["label"] else "\nWords:")
        tell("    " + "".join(f"{bit:>{BIT_WIDTH}}" for bit in reversed(range(WORD))))
        for word in mode["words"]:
            tell(_draw(word))
    fields = [field for field in layout["fields"] if not field["reserved"]]
    rows = [[f["name"], f["bits"], f["default"], _about(f)] for f in fields]
    _section("Fields", [["", "bits", "default", ""], *rows])


def _about(field: dict[str, Any]) -> str:
    return "; ".join(
        filter(None, (field["values"], field["when"] and f"when {field['when']}", field["doc"]))
    )


def _draw(word: dict[str, Any]) -> str:
    """A label that does not fit its bits becomes a letter, spelled out below."""
    cells: list[str] = []
    legend: list[str] = []
    for piece in word["pieces"]:
        room, label = (piece["high"] - piece["low"] + 1) * BIT_WIDTH - 1, piece["label"]
        if piece["kind"] == "reserved":
            label = "." * room
        elif len(label) > room:
            legend.append(f"{ascii_letters[len(legend)]} {label}")
            label = legend[-1][0]
        cells.append(label.center(room))
    lines = [f"{word['index']:3} |{'|'.join(cells)}|"]
    lines += [f"      {', '.join(legend[n : n + 4])}" for n in range(0, len(legend), 4)]
    return "\n".join(lines)
