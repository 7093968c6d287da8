"""Writes files whole or not at all."""

import os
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
