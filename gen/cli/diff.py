"""`tilegen diff`"""

from argparse import Namespace
from contextlib import ExitStack

from gen.cli.terminal import tell
from gen.errors import SpecError, plural
from gen.model.layout import read_layout
from gen.render import escapes
from gen.review import meaning
from gen.review.history import checked_out
from gen.source import Document, Library, Ref, shipped


def run(args: Namespace, library: Library) -> int:
    """Print what differs between two layouts, two targets or two files of rows."""
    if len(args.specs) + bool(args.against) != 2:
        raise SpecError("diff takes two files; or one, and --against")
    with ExitStack() as stack:
        sides = [(library, _open(library, name)) for name in args.specs]
        if args.against:
            path = stack.enter_context(checked_out(args.against, sides[0][1].path))
            sides.insert(0, (then := Library(path), then.open(Ref(str(path)))))
        found = list(meaning.changes(*_facts(sides)))
    if found and args.markdown:
        print(escapes.markdown_table([["What", "Change", "Old", "New"], *map(list, found)]))
    for change in () if args.markdown else found:
        tell(escapes.printable(change))
    tell("\n" * bool(found) + plural(len(found), "difference"))
    return 1 if found else 0


def _open(library: Library, name: str) -> Document:
    is_chip = name in shipped("target") or name in library.own_targets()
    return library.open(Ref(name), "target" if is_chip else None)


def _facts(sides: list[tuple[Library, Document]]) -> list[meaning.Facts]:
    old, new = (file for _, file in sides)
    if old.kind != new.kind or old.kind == "block":
        kinds = f"these are of kind {old.kind} and {new.kind}"
        raise SpecError(
            f"diff takes two layouts or two targets, and {kinds}; blocks have snapshots"
        )
    if old.kind == "layout":
        return [meaning.of_layout(read_layout(file)) for file in (old, new)]
    layouts = {*old.data.section("layouts"), *new.data.section("layouts")}
    return [meaning.of_target(library, file, layouts, with_rows=True) for library, file in sides]
