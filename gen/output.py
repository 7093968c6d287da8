"""Writes files whole or not at all."""

from __future__ import annotations

import os
from functools import lru_cache
from pathlib import Path

from gen.errors import SpecError, short_path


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


@lru_cache(maxsize=8)
def _scratch(folder: str, process: int) -> Path:
    return Path(folder, f".tilegen-{process}.tmp")


def _replace(path: Path, content: bytes, mode: int | None) -> None:
    scratch = _scratch(os.path.split(path)[0], os.getpid())
    try:
        try:
            scratch.write_bytes(content)
        except FileNotFoundError:
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch.write_bytes(content)
        if mode is not None:
            scratch.chmod(mode)
        os.replace(scratch, path)  # noqa: PTH105
    except BaseException:
        scratch.unlink(missing_ok=True)
        raise
