"""`tilegen SPEC…`"""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

from gen.cli.depfile import dependencies
from gen.cli.folders import Found, find_specs
from gen.cli.output import refuse_to_replace, write
from gen.cli.sweep import Sweep, read_sweep
from gen.cli.terminal import progress, say
from gen.cli.workers import in_order
from gen.errors import Refused, SpecError, plural
from gen.expand import Selection, choose_target, makes_code
from gen.lang import show
from gen.model import Block, Layout, Spec, layout_on
from gen.passes import expand
from gen.render import Renderer, costs, escapes
from gen.source import Library

LISTED_FILES = 20  # a longer sweep reports only its refusals and its total
VARIANTS_A_BATCH = 50


class Outcome(NamedTuple):
    """What came of one variant."""

    path: str  # empty if the variant was refused
    remark: str
    row: dict[str, Any]  # for --csv


class Writer:
    """Makes each variant of each spec, by its number."""

    def __init__(self, args: Namespace, library: Library, found: Found, sweep: Sweep) -> None:
        self.library, self.found, self.sweep = library, found, sweep
        self.total = len(found.specs) * sweep.size
        self.has_depfile, self.has_table = bool(args.depfile), bool(args.csv)
        self.reports = [Path(name) for name in (args.csv, args.depfile) if name]
        self.render = Renderer(library, args.template, args.annotate)
        self.output, self.is_stdout = Path(args.output), args.output == "-"
        self.is_folder = not self.is_stdout and (args.output.endswith("/") or self.output.is_dir())
        if self.total > 1 and not self.is_folder:
            if self.is_stdout or self.output.suffix:
                raise SpecError(f"this makes {self.total:,} files, so -o must name a folder")
            self.is_folder = True

    def make(self, number: int) -> Outcome:
        spec = self.found.specs[number // self.sweep.size]
        selection, tag = self.sweep.variant(number % self.sweep.size)
        try:
            if spec in self.found.in_folders:
                self._refuse_for_folder(spec, selection)
        except Refused as refusal:
            return Outcome("", f"skipped {spec.name}: {refusal.reason}", {})
        text = self.render.description(spec, selection)
        if text and self.render.chosen and isinstance(spec, Layout):
            name = spec.name
            name += f".{selection.target.name.replace(':', '-')}" if selection.target else ""
            summary = plural(len(spec.fields), "field")
            return Outcome(*self._put(name + tag + self.render.chosen.suffix, text, summary), {})
        return self._make_code(spec, selection, tag)

    def _refuse_for_folder(self, spec: Spec, selection: Selection) -> None:
        if isinstance(spec, Layout):
            layout_on(self.library, selection.target, spec)
        chosen = self.render.chosen
        if (not chosen or chosen.needs_code) and not makes_code(spec, selection):
            raise Refused("it has no 'target' and 'into', so it makes no code")

    def _make_code(self, spec: Spec, selection: Selection, tag: str) -> Outcome:
        target = (selection.target or choose_target(self.library, spec, selection).target).name
        name = f"{spec.name}.{target.replace(':', '-')}{tag}"
        row: dict[str, Any] = {"spec": spec.name, "target": target, "pattern": selection.pattern}
        row |= {key: v if type(v) is int else show(v) for key, v in selection.params.items()}
        try:
            listing = expand(self.library, spec, selection)
        except Refused as refusal:
            if not self.sweep.may_skip(spec in self.found.in_folders):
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
        if self.has_table:
            used = costs(listing)
            files = listing.target.files
            row |= {f"{file}_registers": listing.registers.get(file, 0) for file in files}
            row |= {"lds_bytes": used["lds"], "waves": used.get("waves", "")}
        return Outcome(*self._put(name, self.render(listing), summary), row)

    def _put(self, name: str, text: str, summary: str) -> tuple[str, str]:
        if self.is_stdout:
            self._mind_other_files(None)
            sys.stdout.write(text)
            return "-", f"stdout: {summary}"
        path = self.output / name if self.is_folder else self.output
        self._mind_other_files(path)
        changed = write(path, text)
        return str(path), f"{path}: {summary}{'' if changed else ' (unchanged)'}"

    def _mind_other_files(self, path: Path | None) -> None:
        """Refuse before writing: a file without its depfile would pass for up to date."""
        for report in self.reports:
            refuse_to_replace(report, self.library)
        if path:
            chosen = self.render.chosen
            refuse_to_replace(path, self.library, bool(chosen and chosen.is_users))
            if self.reports and path.resolve() in map(Path.resolve, self.reports):
                raise SpecError(f"two outputs would be {path}")
            if self.has_depfile:
                dependencies([path], self.library)


def run(args: Namespace, library: Library) -> int:
    """Write a file for each variant of each spec."""
    found = find_specs(library, args.specs)
    sweep = read_sweep(args, library)
    writer = Writer(args, library, found, sweep)
    if args.depfile and writer.is_stdout:
        raise SpecError("--depfile needs an output file to name, not -o -")
    named = [Path(name).resolve() for name in (args.output, args.csv, args.depfile) if name]
    if len(set(named)) < len(named):
        raise SpecError("two outputs of -o, --csv and --depfile have one name")
    for spec in found.specs:
        _refuse_bad_values(spec, sweep)

    paths, rows, total = [], [], writer.total
    with in_order(writer.make, total, VARIANTS_A_BATCH, library) as outcomes:
        for path, remark, row in progress(outcomes, total, "generated"):
            if not path or total <= LISTED_FILES:
                say(remark)
            if path:
                paths.append(path)
            if row and args.csv:
                rows.append(row)
    found.name_the_rest(library)
    for report in writer.reports:
        refuse_to_replace(report, library)
    if args.csv:
        write(Path(args.csv), escapes.csv_table(rows))
    if not paths:
        raise SpecError("every variant was refused")
    if args.depfile:
        write(Path(args.depfile), dependencies(map(Path, paths), library))
    if total > 1:
        say(f"{writer.output}/: {plural(len(paths), 'file')}, {total - len(paths):,} skipped")
    return 0


def _refuse_bad_values(spec: Spec, sweep: Sweep) -> None:
    """Stop before the first file, where a sweep would otherwise stop half way."""
    names = [target.name for target in sweep.targets if target]
    if len(set(names)) < len(names):
        raise SpecError("two of the targets have one name, so their output would too")
    if isinstance(spec, Block) and not any("params" in p.overrides for p in spec.patterns.values()):
        for name in sweep.params.keys() & spec.body.params.keys():
            for value in sweep.params[name]:
                spec.body.params[name].accept(value)
