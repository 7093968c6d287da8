"""Finds outside programs, and runs them in an empty folder."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from gen import limits
from gen.errors import SpecError

MOST_OUTPUT = 250 * limits.CHECKED  # bytes


class OptionalToolMissing(SpecError):
    """A check of many specs goes on without it."""


def setting_for(name: str) -> str:
    """The environment variable that names a program."""
    return f"TILEGEN_{name.upper().replace('-', '_')}"


def candidates(name: str, also_in: Iterable[Path] = ()) -> list[str]:
    """Where a program is: the setting alone, if any; else on PATH, newest first, then `also_in`."""
    if chosen := os.environ.get(setting_for(name)):
        if not (path := shutil.which(chosen)):
            raise SpecError(f"{setting_for(name)} is '{chosen}', which is not a program")
        return [str(Path(path).absolute())]
    pattern = rf"{name}(?:-(\d+))?(?:\.exe)?"
    on_path = [p for folder in os.get_exec_path() for p in Path(folder).glob(f"{name}*")]
    versions = {p: m[1] for p in on_path if (m := re.fullmatch(pattern, p.name))}
    newest_first = sorted(versions, key=lambda path: -int(versions[path] or 0))
    found = [*newest_first, *(folder / name for folder in also_in)]
    return [str(path.absolute()) for path in found if shutil.which(path)]


def missing(name: str, needed: str, remedy: str) -> str:
    """The message for a program that is not there."""
    return f"checking needs {needed} ({remedy}). To name one elsewhere, set {setting_for(name)}"


@contextmanager
def folder_with(name: str, text: str) -> Iterator[Path]:
    """An empty folder but for one file, which is gone afterwards."""
    try:
        with tempfile.TemporaryDirectory(prefix="tilegen-") as folder:
            Path(folder, name).write_text(text + "\n", encoding="utf-8")
            yield Path(folder)
    except OSError as error:
        message = f"cannot work in the temporary folder {tempfile.gettempdir()}: {error.strerror}"
        raise SpecError(f"{message}; to use another, set TMPDIR") from None


@cache
def working(name: str, program: str, option: str, answer: str) -> str:
    """The program, once it has answered an option as it should. Its faults are not the spec's."""
    result = run(program, option)
    if answer not in (said := result.stdout + result.stderr).lower() or result.returncode:
        how = f"`{program} {option}` gives status {result.returncode} and '{said.strip()[:200]}'"
        raise SpecError(
            f"this {name} does not work: {how}. To name another, set {setting_for(name)}"
        )
    return program


def can_confine(program: str) -> bool:
    """Whether a program can start with a limit of one open file. A script cannot."""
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
    """Run a program with no input. If `confined`, it can open only one file."""
    options: Any = {"capture_output": True, "encoding": "utf-8", "errors": "replace"}
    options["preexec_fn"] = _confine if confined else None
    seconds = limits.ASSEMBLER_SECONDS
    try:
        result = subprocess.run(command, cwd=folder, input="", timeout=seconds, **options)
    except subprocess.TimeoutExpired:
        raise SpecError(f"{Path(command[0]).name} ran past the limit of {seconds} s") from None
    except OSError as error:
        raise SpecError(f"cannot run {command[0]}: {error.strerror}") from None
    if result.returncode < 0 and not (result.stdout + result.stderr).strip():
        raise SpecError(f"{command[0]} was stopped by signal {-result.returncode}")
    return result
