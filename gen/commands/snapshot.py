"""`tilegen snapshot`"""

from __future__ import annotations

import shlex
from argparse import Namespace
from pathlib import Path

from gen import escapes
from gen.cli import program
from gen.errors import SpecError, plural
from gen.output import write
from gen.snapshots import Snapshot, compare, figures
from gen.specs import load_all
from gen.terminal import columns, tell

DEFAULT_SPECS = Path("specs")


def run(args: Namespace) -> int:
    snapshots = _compare(args.specs, Path(args.dir))
    stale = [snapshot for snapshot in snapshots if snapshot.status != "same"]
    if not stale:
        tell(f"{plural(len(snapshots), 'snapshot')} up to date")
        return 0
    if args.update:
        _update(stale)
    verdict = (
        f"{len(stale)} of {plural(len(snapshots), 'snapshot')} "
        f"{'updated' if args.update else 'differ'}."
    )
    accept = "" if args.update else _accept_command(args)
    table = [["Case", "Change", "Instructions", "Registers"], *map(_row, stale)]
    if args.markdown:
        _print_markdown(stale, table, verdict, accept)
    else:
        for snapshot in [] if args.update else stale:
            changed = snapshot.status == "changed"
            tell(snapshot.diff() if changed else f"{snapshot.status}: {snapshot.path}")
        tell(f"{verdict}{accept and f' To accept: {accept}'}\n\n{columns(table, '')}")
    return 0 if args.update else 1


def _compare(references: list[str], folder: Path) -> list[Snapshot]:
    if not references and not DEFAULT_SPECS.is_dir():
        raise SpecError("there is no specs/ folder here; name your specs or their folder")
    specs = load_all(references or [f"{DEFAULT_SPECS}/"])
    selected = {spec.name for spec in specs}
    whole_folder = not references or any(Path(reference).is_dir() for reference in references)
    elsewhere = {path.stem for path in DEFAULT_SPECS.rglob("*.y*ml")}
    # A deleted spec's snapshots are orphans too, but those of a spec that was not named are not.
    return compare(
        specs, folder, lambda name: name in selected or (whole_folder and name not in elsewhere)
    )


def _update(stale: list[Snapshot]) -> None:
    for snapshot in stale:
        if snapshot.new is None:
            snapshot.path.unlink()
        else:
            write(snapshot.path, snapshot.new)


def _accept_command(args: Namespace) -> str:
    folder = [] if args.dir == "tests/snapshots" else ["--dir", args.dir]
    return f"{program()} {shlex.join(['snapshot', '--update', *folder, *args.specs])}"


def _row(snapshot: Snapshot) -> list[str]:
    change = snapshot.status
    if change == "changed":
        change = "comments only" if snapshot.only_comments else "code"
    pairs = zip(figures(snapshot.old), figures(snapshot.new), strict=True)
    return [snapshot.path.stem, change, *(f"{before} -> {after}" for before, after in pairs)]


def _print_markdown(
    stale: list[Snapshot], table: list[list[str]], verdict: str, accept: str
) -> None:
    print(f"{verdict}\n")
    for row in [table[0], ["---"] * len(table[0]), *table[1:]]:
        print(f"| {' | '.join(escapes.markdown(cell.replace('->', '→')) for cell in row)} |")
    for snapshot in stale:
        print(
            "\n### "
            f"{escapes.markdown(snapshot.path.stem)}\n\n{escapes.fenced(snapshot.diff(), 'diff')}"
        )
    if accept:
        print(f"\nTo accept:\n\n{escapes.fenced(accept, 'sh')}")
