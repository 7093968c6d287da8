"""`tilegen snapshot`"""

import shlex
from argparse import Namespace
from pathlib import Path

from gen.cli.folders import find_specs, folders_among
from gen.cli.options import program
from gen.cli.output import refuse_to_replace, write
from gen.cli.terminal import say, tell
from gen.errors import SpecError, plural
from gen.expand import makes_code
from gen.expand.names import own_targets
from gen.passes import expand_case
from gen.render import escapes
from gen.review.coverage import unreached
from gen.review.history import against
from gen.review.pages import code_pages, rule_pages, table_pages, target_pages
from gen.review.snapshots import FIGURES, Snapshot, compare, figures
from gen.source import Library, Ref, is_shipped

DEFAULT_SPECS = "specs/"
SINCE_A_COMMIT = {"missing": "added", "orphaned": "removed"}


def run(args: Namespace, library: Library) -> int:
    """Compare each case with its snapshot, or rewrite the snapshots."""
    snapshots = _compare(library, args.specs, Path(args.dir))
    stale = [snapshot for snapshot in snapshots if snapshot.status != "same"]
    accept = _accept_command(args) if stale and not args.update else ""
    shown = against(args.against, snapshots, Path(args.dir)) if args.against else snapshots
    for snapshot in stale if args.update else ():
        if snapshot.new is None:
            snapshot.path.unlink()
        else:
            refuse_to_replace(snapshot.path, library)
            write(snapshot.path, snapshot.new)
    _report(args, shown, accept)
    if args.against and accept:
        say(f"{plural(len(stale), 'snapshot')} in {args.dir} out of date. To accept: {accept}")
    return 1 if accept else 0


def _compare(library: Library, names: list[str], folder: Path) -> list[Snapshot]:
    if not names and not Path(DEFAULT_SPECS).is_dir():
        raise SpecError("there is no specs/ folder here; name your specs or their folder")
    found = find_specs(library, names := names or [DEFAULT_SPECS], targets_will_do=True)
    cases = [(s, c) for s in found.specs for c in s.cases.values() if makes_code(s, c)]
    listings = {(s, c.name): made for s, c in cases if (made := expand_case(library, s, c))}
    pages = [*code_pages(library, listings), *table_pages(library, found.specs)]
    own = [t.path for s in found.specs for t in own_targets(library, s) if not is_shipped(t.path)]
    chips = dict.fromkeys([*found.take_parts(), *(library.open(Ref(str(path))) for path in own)])
    pages += [*rule_pages(found.specs), *target_pages(library, list(chips))]
    snapshots = compare(pages, folder, is_whole=bool(folders_among(names)))
    named = [Path(name).resolve() for name in names]
    library.warn(*unreached(found.specs, listings.values(), named))
    found.name_the_rest(library)
    return snapshots


def _report(args: Namespace, snapshots: list[Snapshot], accept: str) -> None:
    stale = [snapshot for snapshot in snapshots if snapshot.status != "same"]
    count = plural(len(snapshots), "snapshot")
    commit = escapes.markdown(args.against) if args.markdown else args.against
    if not stale:
        tell(f"{count} as in {commit}" if args.against else f"{count} up to date")
        return
    verb = f"differ from {commit}" if args.against else "updated" if args.update else "differ"
    verdict, words = f"{len(stale)} of {count} {verb}.", SINCE_A_COMMIT if args.against else {}
    table = [["Case", "Change", *FIGURES], *(_row(s, words) for s in stale)]
    if args.markdown:
        print(f"{verdict}\n")
        _print_markdown(stale, table, accept)
        return
    for snapshot in stale if args.against or not args.update else ():
        status = words.get(snapshot.status, snapshot.status)
        if status != "changed":
            tell(f"{status}: {snapshot.path}")
        if status == "changed" or (not snapshot.new and snapshot.path.name.endswith(".rules.txt")):
            tell(snapshot.diff())
    tell(f"{verdict}{accept and f' To accept: {accept}'}\n\n{escapes.columns(table, '')}")


def _accept_command(args: Namespace) -> str:
    folder = [] if args.dir == "tests/snapshots" else ["--dir", args.dir]
    return f"{program()} {shlex.join(['snapshot', '--update', *folder, *args.specs])}"


def _row(snapshot: Snapshot, words: dict[str, str]) -> list[str]:
    change = words.get(snapshot.status, snapshot.status)
    if change == "changed":
        change = "comments only" if snapshot.only_comments else "code"
    pairs = zip(figures(snapshot.old), figures(snapshot.new), strict=True)
    return [snapshot.path.stem, change, *(f"{before} -> {after}" for before, after in pairs)]


def _print_markdown(stale: list[Snapshot], table: list[list[str]], accept: str) -> None:
    print(escapes.markdown_table([[cell.replace("->", "→") for cell in row] for row in table]))
    for snapshot in stale:
        print(f"\n### {escapes.markdown(snapshot.path.stem)}\n")
        print(escapes.fenced(snapshot.diff(), "diff"))
    if accept:
        print(f"\nTo accept:\n\n{escapes.fenced(accept, 'sh')}")
