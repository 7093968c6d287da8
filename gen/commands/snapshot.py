"""`tilegen snapshot`"""

from __future__ import annotations

import shlex
from argparse import Namespace
from pathlib import Path

from gen.cli import program
from gen.errors import SpecError, plural
from gen.output import write
from gen.snapshots import Snapshot, compare
from gen.specs import load_all

DEFAULT_SPECS = Path("specs")


def run(args: Namespace) -> int:
    snapshots = _compare(args.specs, Path(args.dir))
    stale = [snapshot for snapshot in snapshots if snapshot.status != "same"]
    if not stale:
        print(f"{plural(len(snapshots), 'snapshot')} up to date")
        return 0
    if args.update:
        for snapshot in stale:
            if snapshot.new is None:
                snapshot.path.unlink()
            else:
                write(snapshot.path, snapshot.new)
            print(f"{'removed' if snapshot.new is None else 'wrote'} {snapshot.path}")
        return 0
    for snapshot in stale:
        print(snapshot.diff() if snapshot.status == "changed" else f"{snapshot.status}: {snapshot.path}")
    print(f"\n{len(stale)} of {len(snapshots)} differ. To accept: {_accept_command(args)}")
    return 1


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


def _accept_command(args: Namespace) -> str:
    folder = [] if args.dir == "tests/snapshots" else ["--dir", args.dir]
    return f"{program()} {shlex.join(['snapshot', '--update', *folder, *args.specs])}"
