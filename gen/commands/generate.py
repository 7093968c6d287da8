"""`tilegen SPEC…`"""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from gen import library
from gen.block import Block, Spec
from gen.errors import Refused, SpecError, plural
from gen.listing import Listing
from gen.output import progress, say, write
from gen.render import Renderer
from gen.specs import load_all, make_listing
from gen.sweep import Sweep, read_sweep

LISTED_FILES = 20  # a longer sweep reports only its refusals and its total


def run(args: Namespace) -> int:
    specs = load_all(args.specs)
    sweep = read_sweep(args.targets, args.patterns, args.defines, args.bases)
    total = len(specs) * sweep.size
    output = Path(args.output)
    to_folder = args.output != "-" and (args.output.endswith("/") or output.is_dir())
    if total > 1 and not to_folder:
        if args.output == "-" or output.suffix:
            raise SpecError(f"this makes {total:,} files, so -o must name a folder, as in -o out/")
        to_folder = True
    for spec in specs:
        _refuse_bad_values(spec, sweep)

    render = Renderer(args.template)
    made = 0
    for name, listing in progress(_listings(specs, sweep), total, "generated"):
        if isinstance(listing, Refused):
            say(f"skipped {name}: {listing.reason}")
            continue
        text = render(listing)
        path = output / (name + render.template(listing).suffix) if to_folder else output
        if args.output == "-":
            changed = bool(sys.stdout.write(text))
        elif not to_folder and path.resolve() in map(Path.resolve, library.files_read):
            raise SpecError(f"-o {path} would overwrite an input")
        else:
            changed = write(path, text)
        made += 1
        if total <= LISTED_FILES:
            where = "stdout" if args.output == "-" else path
            say(f"{where}: {_summary(listing)}{'' if changed else ' (unchanged)'}")
    if not made:
        raise SpecError("every variant was refused")
    if total > 1:
        say(f"{output}/: {plural(made, 'file')}, {total - made:,} skipped")
    return 0


def _listings(specs: list[Spec], sweep: Sweep) -> Iterator[tuple[str, Listing | Refused]]:
    for spec in specs:
        for selection, tag in sweep.variants():
            name = f"{spec.name}.{spec.choose_target(selection.target).name}{tag}"
            try:
                yield name, make_listing(spec, selection)
            except Refused as refusal:
                if sweep.size == 1:
                    raise
                yield name, refusal


def _refuse_bad_values(spec: Spec, sweep: Sweep) -> None:
    """Stop before the first file, where a sweep would otherwise stop half way."""
    targets = [spec.choose_target(target) for target in sweep.targets]
    if len({target.name for target in targets}) < len(targets):
        raise SpecError("two of the targets have one name, so their output would too")
    if isinstance(spec, Block) and not any("params" in p.overrides for p in spec.patterns.values()):
        for name in sweep.params.keys() & spec.body.params.keys():
            for value in sweep.params[name]:
                spec.body.params[name].accept(value)


def _summary(listing: Listing) -> str:
    pattern = f"pattern {listing.pattern.name}, " if listing.pattern else ""
    count = plural(listing.instructions, "instruction")
    return f"{pattern}{count}, {listing.register_summary} registers"
