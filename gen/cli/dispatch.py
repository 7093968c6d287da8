"""Runs a command, and turns whatever goes wrong into a message and an exit status."""

import gc
import importlib
import io
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import cast

from gen import __version__
from gen.cli.options import parse
from gen.cli.terminal import say
from gen.errors import SpecError


def _dispatch(words: list[str]) -> int:
    args = parse(words)
    if args.command is None:
        print(f"tilegen {__version__}")
        return 0
    # Imported late, and only this one command, to keep start-up and --help fast.
    from gen.cli.watch import watch
    from gen.source.library import Library

    command = importlib.import_module(f"gen.cli.{args.command}")
    if getattr(args, "watch", False):
        folders = [Path(spec) for spec in args.specs if Path(spec).is_dir()]
        watch(lambda library: _reporting(lambda: command.run(args, library)), folders)
    return int(command.run(args, Library()))


def _reporting(action: Callable[[], int]) -> int:
    try:
        status = action()
        sys.stdout.flush()
        return status
    except SpecError as error:
        say(error)
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        say(f"error: {error.filename or 'cannot go on'}: {error.strerror}")
    except UnicodeError as error:
        say(f"error: {error}")
    return 2


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _reporting(lambda: _dispatch(list(sys.argv[1:] if argv is None else argv)))
    except KeyboardInterrupt:
        return 130


def start() -> int:
    """The process's entry point."""
    gc.set_threshold(200_000)  # start-up makes many objects and no garbage
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # we run a process a core instead
    for stream in (sys.stdout, sys.stderr):  # like the files, whatever the locale
        cast("io.TextIOWrapper", stream).reconfigure(encoding="utf-8", errors="backslashreplace")
    status = main()
    gc.freeze()  # nor is there any point in collecting on the way out
    return status
