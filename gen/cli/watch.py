"""Runs a command again whenever a file that it read is saved."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NoReturn

from gen.cli.terminal import say
from gen.source import Library

POLL_SECONDS = 0.005


def watch(run: Callable[[Library], int], folders: Iterable[Path]) -> NoReturn:
    """`run` reports its own errors, so a broken file only costs one round."""
    library = Library()
    while True:
        began = time.time_ns()
        before = {path: _stamp(path) for path in library.files}
        run(library := Library())
        say("watching; Ctrl-C stops")
        seen = {path: _stamp(path) for path in [*library.files, *folders]}
        # A save during the run must not be missed, even of a file first read in it.
        saved_meanwhile = any(
            stamp != before[path] if path in before else stamp and began < stamp[0] < time.time_ns()
            for path, stamp in seen.items()
            if not path.is_dir()
        )
        while not saved_meanwhile and all(_stamp(path) == stamp for path, stamp in seen.items()):
            time.sleep(POLL_SECONDS)
        time.sleep(POLL_SECONDS)  # an editor saves in several steps


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_size
