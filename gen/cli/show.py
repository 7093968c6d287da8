"""`tilegen show`. templates/parts/show_*.j2 lay its pages out."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from gen.cli.output import refuse_to_replace, write
from gen.cli.sweep import one_variant
from gen.cli.terminal import tell
from gen.errors import SpecError, short_path
from gen.expand import Selection, choose_target, every_target
from gen.lang import assignments
from gen.model import Block, Layout, Pattern, layout_on, load_spec, load_target
from gen.model.load import known_targets
from gen.passes import expand, expand_suitably
from gen.render import Template, costs, describe, shipped_templates
from gen.review import pictures
from gen.source import SHIPPED, Library, Ref, shipped


def run(args: Namespace, library: Library) -> int:
    """Describe a spec or a target, or list all that there are."""
    if args.banks is not None or args.lanes:
        return _draw(args, library)
    if args.output != "-":
        raise SpecError("-o is for the picture of --banks or --lanes")
    chips = {*shipped("target"), *library.own_targets().keys() - shipped("block").keys()}
    if not args.spec:
        specs = [load_spec(library, path) for path in shipped("block").values()]
        page, names = "library", {"specs": specs, "targets": known_targets(library)}
    elif args.spec.partition(":")[0] in chips:
        page, names = "target", {"it": load_target(library, Ref(args.spec))}
    else:
        page, names = _of_spec(args, library)
    template = Template(library, str(SHIPPED / f"templates/parts/show_{page}.j2"))
    names |= {"templates": list(shipped_templates()), "short_path": short_path}
    tell("".join(template.render(names)), end="")
    return 0


def _draw(args: Namespace, library: Library) -> int:
    if not args.spec or (args.banks is not None and args.lanes):
        raise SpecError("give a spec, and either --banks ARRAY or --lanes")
    listing = expand(library, load_spec(library, args.spec), one_variant(args, library))
    names = {"name": listing.spec.name, "target": listing.target.name, "array": args.banks}
    data = pictures.fragments(listing) if args.lanes else pictures.banks(listing, args.banks)
    path = SHIPPED / f"templates/parts/{'lanes' if args.lanes else 'banks'}.svg.j2"
    names |= {"settings": assignments(listing.params)}
    text = "".join(Template(library, str(path)).render(names | {"parts": data}))
    if args.output == "-":
        print(text, end="")
    else:
        refuse_to_replace(Path(args.output), library)
        write(Path(args.output), text)
    return 0


def _of_spec(args: Namespace, library: Library) -> tuple[str, dict[str, Any]]:
    spec, selection = load_spec(library, args.spec), one_variant(args, library)
    if isinstance(spec, Layout):
        layout = layout_on(library, selection.target, spec) if selection.target else spec
        return "layout", {"it": spec, "layout": describe(layout.split(selection.params)[0])}
    assert isinstance(spec, Block)
    listing = expand(library, spec, selection) if spec.patterns else None
    lengths = {name: _lengths(library, spec, p, selection) for name, p in spec.patterns.items()}
    names = {"it": spec, "target": choose_target(library, spec, selection).target}
    return "block", names | {"lengths": lengths, "listing": listing, "costs": costs}


def _lengths(library: Library, block: Block, pattern: Pattern, selection: Selection) -> Any:
    """The targets that a pattern suits, by its instructions there and the case that gave them."""
    found: dict[tuple[int, str], list[str]] = {}
    for target in every_target(library, block):
        variant = replace(selection, target=target, pattern=pattern.name)
        if suited := expand_suitably(library, block, variant):
            case, listing = suited
            found.setdefault((listing.instructions, case.name if case else ""), []).append(
                target.name
            )
    return found
