"""`tilegen SPEC…`"""

from __future__ import annotations

import csv
import io
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gen import escapes, library
from gen.block import Block, Selection, Spec
from gen.errors import Refused, SpecError, plural
from gen.listing import Listing
from gen.output import write
from gen.render import Renderer
from gen.specs import load_all, make_listing
from gen.sweep import Sweep, read_sweep
from gen.terminal import progress, say
from gen.values import show

LISTED_FILES = 20  # a longer sweep reports only its refusals and its total


class Destination:
    def __init__(self, output: str, total: int) -> None:
        self.path, self.total = Path(output), total
        self.is_stdout = output == "-"
        self.is_folder = not self.is_stdout and (output.endswith("/") or self.path.is_dir())
        if total > 1 and not self.is_folder:
            if self.is_stdout or self.path.suffix:
                raise SpecError(
                    f"this makes {total:,} files, so -o must name a folder, as in -o out/"
                )
            self.is_folder = True
        self.written: list[str] = []

    def put(self, name: str, text: str, summary: str) -> None:
        path = self.path / name if self.is_folder else _not_an_input(self.path)
        changed = bool(sys.stdout.write(text)) if self.is_stdout else write(path, text)
        self.written.append(str(path))
        if self.total <= LISTED_FILES:
            say(
                f"{'stdout' if self.is_stdout else path}: "
                f"{summary}{'' if changed else ' (unchanged)'}"
            )


def run(args: Namespace) -> int:
    specs = load_all(args.specs)
    sweep = read_sweep(args.targets, args.patterns, args.defines, args.bases)
    render = Renderer(args.template, args.annotate)
    out = Destination(args.output, len(specs) * sweep.size)
    if args.depfile and out.is_stdout:
        raise SpecError("--depfile needs an output file to name, not -o -")
    named = [Path(name).resolve() for name in (args.output, args.csv, args.depfile) if name]
    if len(set(named)) < len(named):
        raise SpecError("two outputs of -o, --csv and --depfile have one name")
    first = next(sweep.variants())[0]
    described = {spec: text for spec in specs if (text := render.description(spec, first))}
    specs = [spec for spec in specs if spec not in described]
    for spec in specs:
        _refuse_bad_values(spec, sweep)

    for spec, text in described.items():
        assert render.chosen
        out.put(spec.name + render.chosen.suffix, text, plural(len(spec.data["fields"]), "field"))
    rows = []
    for name, spec, selection, result in progress(_variants(specs, sweep), out.total, "generated"):
        if isinstance(result, Refused):
            say(f"skipped {name}: {result.reason}")
        else:
            out.put(name + render.template(result).suffix, render(result), _summary(result))
        if args.csv:
            rows.append(_row(spec, selection, result, out))
    if args.csv:
        write(_not_an_input(Path(args.csv)), _table(rows))
    if not out.written:
        raise SpecError("every variant was refused")
    if args.depfile:
        write(_not_an_input(Path(args.depfile)), _dependencies(out.written))
    if out.total > 1:
        say(
            f"{out.path}/: {plural(len(out.written), 'file')}, "
            f"{out.total - len(out.written):,} skipped"
        )
    return 0


def _variants(
    specs: list[Spec], sweep: Sweep
) -> Iterator[tuple[str, Spec, Selection, Listing | Refused]]:
    for spec in specs:
        for selection, tag in sweep.variants():
            name = f"{spec.name}.{spec.choose_target(selection.target).name}{tag}"
            try:
                yield name, spec, selection, make_listing(spec, selection)
            except Refused as refusal:
                if sweep.size == 1:
                    raise
                yield name, spec, selection, refusal


def _refuse_bad_values(spec: Spec, sweep: Sweep) -> None:
    """Stop before the first file, where a sweep would otherwise stop half way."""
    targets = [spec.choose_target(target) for target in sweep.targets]
    if len({target.name for target in targets}) < len(targets):
        raise SpecError("two of the targets have one name, so their output would too")
    if isinstance(spec, Block) and not any("params" in p.overrides for p in spec.patterns.values()):
        for name in sweep.params.keys() & spec.body.params.keys():
            for value in sweep.params[name]:
                spec.body.params[name].accept(value)


def _not_an_input(path: Path) -> Path:
    if path.resolve() in map(Path.resolve, library.files_read):
        raise SpecError(f"writing {path} would overwrite an input")
    return path


def _summary(listing: Listing) -> str:
    pattern = f"pattern {listing.pattern.name}, " if listing.pattern else ""
    return f"{pattern}{plural(listing.instructions, 'instruction')}, {listing.register_summary}"


def _row(
    spec: Spec, selection: Selection, result: Listing | Refused, out: Destination
) -> dict[str, Any]:
    row: dict[str, Any] = {"spec": spec.name, "target": spec.choose_target(selection.target).name}
    row["pattern"] = selection.pattern
    params = {name: v if type(v) is int else show(v) for name, v in selection.params.items()}
    if isinstance(result, Refused):
        return (
            row
            | params
            | {"instructions": "", "registers": "", "file": "", "refused": result.reason}
        )
    row["pattern"] = result.pattern and result.pattern.name
    sizes = {"instructions": result.instructions, "registers": sum(result.registers.values())}
    return row | params | sizes | {"file": Path(out.written[-1]).name, "refused": ""}


def _table(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([*rows[:1], *(map(escapes.spreadsheet, row.values()) for row in rows)])
    return text.getvalue()


def _dependencies(outputs: list[str]) -> str:
    inputs = [escapes.makefile(path) for path in library.files_read]
    targets = " ".join(escapes.makefile(Path(output)) for output in outputs)
    # An empty rule for each input lets Make go on when one has been deleted.
    return (
        " \\\n  ".join([f"{targets}:", *inputs]) + "\n" + "".join(f"\n{path}:\n" for path in inputs)
    )
