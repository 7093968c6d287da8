"""Writes files whole or not at all, and never over one that somebody wrote."""

import os
import re
from pathlib import Path

from gen.errors import SpecError, short_path
from gen.render import TEMPLATE_SUFFIXES
from gen.source import SUFFIXES, Library

A_SPEC = re.compile(rb"\bkind\W+(block|layout|target|isa)\b")


def refuse_to_replace(path: Path, library: Library, may_be_yaml: bool = False) -> None:
    """Refuse a path that holds an input, a template or a spec. A user's template may write YAML."""
    if not path.is_file():
        return
    if any(path.samefile(read) for read in library.files if read.exists()):
        raise SpecError(f"writing {path} would overwrite an input")
    suffix = path.resolve().suffix.lower()
    if suffix in TEMPLATE_SUFFIXES:
        raise SpecError(f"writing {path} would overwrite a template")
    if suffix in SUFFIXES and (not may_be_yaml or A_SPEC.search(_ascii(path))):
        raise SpecError(f"writing {path} would overwrite a spec")


def _ascii(path: Path) -> bytes:
    return path.read_bytes().replace(b"\0", b"")  # which reads UTF-16 too


def write(path: Path, text: str, encoding: str = "utf-8") -> bool:
    """Write a file, and say if it changed. One that would not is left alone, for Make's sake."""
    content = text.encode(encoding)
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
