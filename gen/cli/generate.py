"""`tilegen SPEC…`"""

import csv
import io
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

from gen.cli.output import write
from gen.cli.sweep import Sweep, read_sweep
from gen.cli.terminal import progress, say
from gen.cli.workers import in_order
from gen.errors import Refused, SpecError, plural
from gen.expand import Selection, choose_target, expand
from gen.lang import show
from gen.model import Block, Layout, Spec, load_specs
from gen.render import Renderer, escapes
from gen.source import Library

LISTED_FILES = 20  # a longer sweep reports only its refusals and its total
VARIANTS_A_BATCH = 50


class Outcome(NamedTuple):
    path: str  # empty if the variant was refused
    remark: str
    row: dict[str, Any]  # for --csv


class Writer:
    """Makes each variant of each spec, by its number."""

    def __init__(self, args: Namespace, library: Library, specs: list[Spec], sweep: Sweep) -> None:
        self.library = library
        self.specs, self.sweep, self.total = specs, sweep, len(specs) * sweep.size
        self.render = Renderer(library, args.template, args.annotate)
        self.output, self.is_stdout = Path(args.output), args.output == "-"
        self.is_folder = not self.is_stdout and (args.output.endswith("/") or self.output.is_dir())
        if self.total > 1 and not self.is_folder:
            if self.is_stdout or self.output.suffix:
                raise SpecError(f"this makes {self.total:,} files, so -o must name a folder")
            self.is_folder = True

    def make(self, number: int) -> Outcome:
        spec = self.specs[number // self.sweep.size]
        selection, tag = self.sweep.variant(number % self.sweep.size)
        text = self.render.description(spec, selection)
        if text and self.render.chosen and isinstance(spec, Layout):
            name = ".".join([spec.name, selection.target.name] if selection.target else [spec.name])
            summary = plural(len(spec.fields), "field")
            return Outcome(*self._put(name + self.render.chosen.suffix, text, summary), {})
        return self._make_code(spec, selection, tag)

    def _make_code(self, spec: Spec, selection: Selection, tag: str) -> Outcome:
        target = choose_target(self.library, spec, selection).target.name
        name = f"{spec.name}.{target}{tag}"
        row: dict[str, Any] = {"spec": spec.name, "target": target, "pattern": selection.pattern}
        row |= {key: v if type(v) is int else show(v) for key, v in selection.params.items()}
        try:
            listing = expand(self.library, spec, selection)
        except Refused as refusal:
            if self.sweep.size == 1:
                raise
            row |= {"instructions": "", "registers": "", "file": "", "refused": refusal.reason}
            return Outcome("", f"skipped {name}: {refusal.reason}", row)
        name += self.render.template(listing).suffix
        summary = plural(listing.instructions, "instruction")
        summary += f", {listing.register_summary or 'no'} registers"
        if listing.pattern:
            row["pattern"] = listing.pattern.name
            summary = f"pattern {listing.pattern.name}, {summary}"
        row |= {"instructions": listing.instructions, "registers": sum(listing.registers.values())}
        row |= {"file": name if self.is_folder else self.output.name, "refused": ""}
        return Outcome(*self._put(name, self.render(listing), summary), row)

    def _put(self, name: str, text: str, summary: str) -> tuple[str, str]:
        if self.is_stdout:
            sys.stdout.write(text)
            return "-", f"stdout: {summary}"
        path = self.output / name if self.is_folder else _not_an_input(self.output, self.library)
        changed = write(path, text)
        return str(path), f"{path}: {summary}{'' if changed else ' (unchanged)'}"


def run(args: Namespace, library: Library) -> int:
    specs = load_specs(library, args.specs)
    sweep = read_sweep(args, library)
    writer = Writer(args, library, specs, sweep)
    if args.depfile and writer.is_stdout:
        raise SpecError("--depfile needs an output file to name, not -o -")
    named = [Path(name).resolve() for name in (args.output, args.csv, args.depfile) if name]
    if len(set(named)) < len(named):
        raise SpecError("two outputs of -o, --csv and --depfile have one name")
    for spec in specs:
        _refuse_bad_values(library, spec, sweep)

    paths, rows, total = [], [], writer.total
    outcomes = in_order(writer.make, total, VARIANTS_A_BATCH, library)
    for path, remark, row in progress(outcomes, total, "generated"):
        if not path or total <= LISTED_FILES:
            say(remark)
        if path:
            paths.append(path)
        if row and args.csv:
            rows.append(row)
    if args.csv:
        write(_not_an_input(Path(args.csv), library), _table(rows))
    if not paths:
        raise SpecError("every variant was refused")
    if args.depfile:
        write(_not_an_input(Path(args.depfile), library), _dependencies(paths, library))
    if total > 1:
        say(f"{writer.output}/: {plural(len(paths), 'file')}, {total - len(paths):,} skipped")
    return 0


def _refuse_bad_values(library: Library, spec: Spec, sweep: Sweep) -> None:
    """Stop before the first file, where a sweep would otherwise stop half way."""
    targets = [choose_target(library, spec, Selection(t)).target for t in sweep.targets if t]
    if len({target.name for target in targets}) < len(targets):
        raise SpecError("two of the targets have one name, so their output would too")
    if isinstance(spec, Block) and not any("params" in p.overrides for p in spec.patterns.values()):
        for name in sweep.params.keys() & spec.body.params.keys():
            for value in sweep.params[name]:
                spec.body.params[name].accept(value)


def _not_an_input(path: Path, library: Library) -> Path:
    if path.resolve() in map(Path.resolve, library.files):
        raise SpecError(f"writing {path} would overwrite an input")
    return path


def _table(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([*rows[:1], *(map(escapes.spreadsheet, row.values()) for row in rows)])
    return text.getvalue()


def _dependencies(outputs: list[str], library: Library) -> str:
    inputs = [escapes.makefile(path) for path in library.files]
    targets = " ".join(escapes.makefile(Path(output)) for output in outputs)
    # An empty rule for each input lets Make go on when one has been deleted.
    empty_rules = "".join(f"\n{path}:\n" for path in inputs)
    return " \\\n  ".join([f"{targets}:", *inputs]) + "\n" + empty_rules
