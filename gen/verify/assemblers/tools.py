"""Finds outside programs, and runs them in an empty folder."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gen import limits
from gen.errors import SpecError

MOST_OUTPUT = 250 * limits.CHECKED  # bytes


class OptionalToolMissing(SpecError):
    """A check of many specs goes on without it."""


def setting_for(name: str) -> str:
    return f"TILEGEN_{name.upper().replace('-', '_')}"


def candidates(name: str, also_in: Iterable[Path] = ()) -> list[str]:
    """The setting alone, if there is one. Else PATH, the newest version first, then `also_in`."""
    if chosen := os.environ.get(setting_for(name)):
        if not (path := shutil.which(chosen)):
            raise SpecError(f"{setting_for(name)} is '{chosen}', which is not a program")
        return [str(Path(path).absolute())]
    on_path = [p for folder in os.get_exec_path() for p in Path(folder).glob(f"{name}*")]
    versions = {p: m[1] for p in on_path if (m := re.fullmatch(rf"{name}(?:-(\d+))?", p.name))}
    newest_first = sorted(versions, key=lambda path: -int(versions[path] or 0))
    found = [*newest_first, *(folder / name for folder in also_in)]
    return [str(path.absolute()) for path in found if shutil.which(path)]


def missing(name: str, needed: str, remedy: str) -> str:
    return f"checking needs {needed} ({remedy}). To name one elsewhere, set {setting_for(name)}"


@contextmanager
def folder_with(name: str, text: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="tilegen-") as folder:
        Path(folder, name).write_text(text + "\n", encoding="utf-8")
        yield Path(folder)


def can_confine(program: str) -> bool:
    with Path(program).open("rb") as file:
        return os.name == "posix" and file.read(2) != b"#!"


def _confine() -> None:
    import resource  # not on Windows

    resource.setrlimit(resource.RLIMIT_NOFILE, (4, 4))  # the three streams, and one file
    resource.setrlimit(resource.RLIMIT_FSIZE, (MOST_OUTPUT, MOST_OUTPUT))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def run(
    *command: str, folder: Path | None = None, confined: bool = False
) -> subprocess.CompletedProcess[str]:
    options: Any = {"capture_output": True, "encoding": "utf-8", "errors": "replace"}
    options["preexec_fn"] = _confine if confined else None
    seconds = limits.ASSEMBLER_SECONDS
    try:
        return subprocess.run(command, cwd=folder, input="", timeout=seconds, **options)
    except subprocess.TimeoutExpired:
        raise SpecError(f"{Path(command[0]).name} ran past the limit of {seconds} s") from None
