"""Writes files whole or not at all, and shows progress."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from gen.errors import SpecError, short_path

T = TypeVar("T")


def write(path: Path, text: str) -> bool:
    """Return whether the file changed. One that would not is left alone, for Make's sake."""
    content = text.encode()
    try:
        if not os.path.lexists(path):
            _replace(path, content, None)
        elif path.exists() and not path.is_file():  # a pipe or a device
            path.write_bytes(content)
        elif path.exists() and path.read_bytes() == content:
            return False
        else:
            _replace(path.resolve(), content, path.stat().st_mode if path.exists() else None)
    except OSError as error:
        raise SpecError(f"cannot write {short_path(path)}: {error.strerror}") from None
    return True


def _replace(path: Path, content: bytes, mode: int | None) -> None:
    scratch = path.with_name(f".tilegen-{os.getpid()}.tmp")
    try:
        try:
            scratch.write_bytes(content)
        except FileNotFoundError:
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch.write_bytes(content)
        if mode is not None:
            scratch.chmod(mode)
        scratch.replace(path)
    except BaseException:
        scratch.unlink(missing_ok=True)
        raise


def say(message: object) -> None:
    """Tell the user, over any progress line."""
    sys.stderr.write(f"\r\x1b[K{message}\n" if sys.stderr.isatty() else f"{message}\n")


def progress(items: Iterable[T], total: int, verb: str) -> Iterator[T]:
    if not sys.stderr.isatty():
        yield from items
        return
    shown = time.monotonic()
    try:
        for done, item in enumerate(items):
            if time.monotonic() - shown > 0.1:
                shown = time.monotonic()
                print(f"\r\x1b[K{verb} {done:,} of {total:,}", end="", file=sys.stderr, flush=True)
            yield item
    finally:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
