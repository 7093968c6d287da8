"""Finds outside programs, and runs them in an empty folder."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gen import limits
from gen.errors import SpecError


class MissingTool(SpecError):
    """No assembler is at hand for a target."""

    optional = False  # whether a check of many specs goes on without it


def setting_for(name: str) -> str:
    return f"TILEGEN_{name.upper().replace('-', '_')}"


def candidates(name: str, also_in: Iterable[Path] = ()) -> list[str]:
    """The setting alone, if there is one. Else PATH, the newest version first, then `also_in`."""
    if chosen := os.environ.get(setting_for(name)):
        if not (path := shutil.which(chosen)):
            raise MissingTool(f"{setting_for(name)} is '{chosen}', which is not a program")
        return [str(Path(path).absolute())]
    on_path = [p for folder in os.get_exec_path() for p in Path(folder).glob(f"{name}*")]
    versions = {p: m[1] for p in on_path if (m := re.fullmatch(rf"{name}(?:-(\d+))?", p.name))}
    newest_first = sorted(versions, key=lambda path: -int(versions[path] or 0))
    found = [*newest_first, *(folder / name for folder in also_in)]
    return [str(path.absolute()) for path in found if shutil.which(path)]


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="tilegen-") as folder:
        yield Path(folder)


def run(command: list[str], folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=limits.ASSEMBLER_SECONDS,
        )
    except subprocess.TimeoutExpired:
        name = Path(command[0]).name
        raise SpecError(f"{name} ran past the limit of {limits.ASSEMBLER_SECONDS} s") from None
