"""`tilegen snapshot`"""

import shlex
from argparse import Namespace
from pathlib import Path

from gen.cli.options import program
from gen.cli.output import write
from gen.cli.terminal import columns, tell
from gen.errors import SpecError, plural
from gen.model import load_specs
from gen.render import escapes
from gen.source import Library
from gen.verify.snapshots import Snapshot, compare, figures

DEFAULT_SPECS = Path("specs")


def run(args: Namespace, library: Library) -> int:
    snapshots = _compare(library, args.specs, Path(args.dir))
    stale = [snapshot for snapshot in snapshots if snapshot.status != "same"]
    if not stale:
        tell(f"{plural(len(snapshots), 'snapshot')} up to date")
        return 0
    for snapshot in stale if args.update else ():
        if snapshot.new is None:
            snapshot.path.unlink()
        else:
            write(snapshot.path, snapshot.new)
    verb = "updated" if args.update else "differ"
    verdict = f"{len(stale)} of {plural(len(snapshots), 'snapshot')} {verb}."
    accept = "" if args.update else _accept_command(args)
    table = [["Case", "Change", "Instructions", "Registers"], *map(_row, stale)]
    if args.markdown:
        print(f"{verdict}\n")
        _print_markdown(stale, table, accept)
    else:
        for snapshot in [] if args.update else stale:
            changed = snapshot.status == "changed"
            tell(snapshot.diff() if changed else f"{snapshot.status}: {snapshot.path}")
        tell(f"{verdict}{accept and f' To accept: {accept}'}\n\n{columns(table, '')}")
    return 0 if args.update else 1


def _compare(library: Library, references: list[str], folder: Path) -> list[Snapshot]:
    if not references and not DEFAULT_SPECS.is_dir():
        raise SpecError("there is no specs/ folder here; name your specs or their folder")
    specs = load_specs(library, references or [f"{DEFAULT_SPECS}/"])
    whole_folder = not references or any(Path(reference).is_dir() for reference in references)
    # A deleted spec's snapshots are orphans too, but those of a spec that was not named are not.
    others = {path.stem for path in DEFAULT_SPECS.rglob("*.y*ml")}
    return compare(library, specs, folder, others if whole_folder else None)


def _accept_command(args: Namespace) -> str:
    folder = [] if args.dir == "tests/snapshots" else ["--dir", args.dir]
    return f"{program()} {shlex.join(['snapshot', '--update', *folder, *args.specs])}"


def _row(snapshot: Snapshot) -> list[str]:
    change = snapshot.status
    if change == "changed":
        change = "comments only" if snapshot.only_comments else "code"
    pairs = zip(figures(snapshot.old), figures(snapshot.new), strict=True)
    return [snapshot.path.stem, change, *(f"{before} -> {after}" for before, after in pairs)]


def _print_markdown(stale: list[Snapshot], table: list[list[str]], accept: str) -> None:
    for row in [table[0], ["---"] * len(table[0]), *table[1:]]:
        print(f"| {' | '.join(escapes.markdown(cell.replace('->', '→')) for cell in row)} |")
    for snapshot in stale:
        print(f"\n### {escapes.markdown(snapshot.path.stem)}\n")
        print(escapes.fenced(snapshot.diff(), "diff"))
    if accept:
        print(f"\nTo accept:\n\n{escapes.fenced(accept, 'sh')}")
