"""Runs a command, and turns whatever goes wrong into a message and an exit status."""

import atexit
import gc
import importlib
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from gen import __version__
from gen.cli.options import parse
from gen.cli.process import drop_unwritten, take_signals, take_streams
from gen.cli.terminal import say
from gen.errors import SpecError, plural

if TYPE_CHECKING:
    from gen.source import Library


def _dispatch(words: list[str]) -> int:
    try:
        args = parse(words)
    finally:
        sys.stdout.flush()  # --help leaves from here
    if args.command is None:
        print(f"tilegen {__version__}")
        return 0
    # Imported late, and only what this command needs, to keep start-up and --help fast.
    from gen.source import Library

    first = [*getattr(args, "specs", ()), getattr(args, "spec", None) or ""][0]
    if getattr(args, "watch", False):
        from gen.cli.watch import watch

        watch(lambda library: _reporting(partial(_run, args, library)), args.specs)
    return _run(args, Library(first))


def _run(args: Namespace, library: "Library") -> int:
    module = "import_" if args.command == "import" else args.command
    try:
        status: int = importlib.import_module(f"gen.cli.{module}").run(args, library)
    finally:
        for warning in library.warnings.values():
            say(warning)
    if library.warnings and getattr(args, "strict", False):
        say(f"--strict does not allow {plural(len(library.warnings), 'warning')}")
        return status or 1
    return status


def _reporting(action: Callable[[], int]) -> int:
    try:
        status = action()
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        raise
    except SpecError as error:
        message = str(error)
    except OSError as error:
        message = f"error: {error.filename or 'cannot write the output'}: {error.strerror}"
    except UnicodeError as error:
        message = f"error: {error}"
    except MemoryError:
        message = "error: out of memory"
    with suppress(OSError):  # the stream may be what has failed
        say(message)
    return 2


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line in this process, and return its exit status."""
    try:
        return _reporting(lambda: _dispatch(list(sys.argv[1:] if argv is None else argv)))
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        return 141
    except KeyboardInterrupt:
        return 130


def start() -> int:
    """The process's entry point."""
    gc.set_threshold(200_000)  # start-up makes many objects and no garbage
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # we run a process a core instead
    take_signals()
    take_streams()
    atexit.register(drop_unwritten)
    status = main()
    gc.freeze()  # nor is there any point in collecting on the way out
    return status
