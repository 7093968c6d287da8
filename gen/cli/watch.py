"""Runs a command again whenever a file that it read is saved, or its folders get a new spec."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from gen.cli.folders import entries, folders_among
from gen.cli.terminal import say
from gen.errors import SpecError
from gen.source import Library, stamp

DEBOUNCE_MS = 5  # an editor saves in several steps
LOOK_MS = 300  # for what gives no event: a save during the run, a new folder, a network drive


def watch(run: Callable[[Library], int], names: list[str]) -> NoReturn:
    """Run for ever. `run` reports its own errors, so a broken file only costs one round."""
    try:
        import watchfiles
    except ImportError:
        raise SpecError("--watch needs the package watchfiles: pip install '.[watch]'") from None
    folders = folders_among(names)
    while True:
        specs = _specs_under(folders)
        run(library := Library(*names[:1]))
        say("watching; Ctrl-C stops")
        files = [*library.files, *specs]
        places = {*folders, *(p.parent for path in files for p in (path, path.resolve()))}
        for _ in watchfiles.watch(
            *[place for place in places if place.is_dir()],
            watch_filter=None,
            recursive=False,
            step=DEBOUNCE_MS,
            rust_timeout=LOOK_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            is_saved = any(stamp(path) != read for path, read in library.files.items())
            if is_saved or _specs_under(folders) != specs:
                break


def _specs_under(folders: list[Path]) -> dict[Path, object]:
    found: dict[Path, object] = {}
    for folder in folders:
        with suppress(OSError):  # the run says so
            found |= {path: stamp(path) for path, reason in entries(folder) if not reason}
    return found
