"""The list of files that a build depends on, spelled so that Make and Ninja both read it."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from gen.errors import Problem, SpecError
from gen.source import Library

# To Make these start a recipe, other prerequisites or an escape; a last ) means an archive.
NEITHER = r"[;|\\]|\)$|^[^\w./]"
NOT_IN_AN_OUTPUT = r"[=%]"  # they would make an assignment or a pattern of the rule
NOT_NINJA = r"[\"&'*<>?^`]"


def dependencies(outputs: Iterable[Path], library: Library) -> str:
    """The text of a depfile: these outputs depend on every file that the run has read."""
    targets = [_spelled(path, library, f"{NEITHER}|{NOT_IN_AN_OUTPUT}") for path in outputs]
    inputs = [_spelled(path, library, NEITHER) for path in library.files]
    # Make takes a = for an assignment in the first word after the colon, but not in a later one.
    inputs.sort(key=lambda word: "=" in word)
    if "=" in inputs[0]:
        raise SpecError(f"a depfile cannot name {inputs[0]}: Make would take its '=' for syntax")
    # An empty rule for an input lets Make go on when that has been deleted.
    empty_rules = "".join(f"\n{word}:\n" for word in inputs if "=" not in word)
    return " \\\n  ".join([f"{' '.join(targets)}:", *inputs]) + "\n" + empty_rules


def _spelled(path: Path, library: Library, forbidden: str) -> str:
    text = _plainest(path)
    if fault := _fault(text, forbidden):
        raise SpecError(f"a depfile cannot name {text!r}: {fault}. Rename it")
    if odd := re.search(NOT_NINJA, text):
        message = f"the depfile names {text}, and Ninja may not read its {odd[0]}"
        library.warn(Problem(f"{message}, so that it builds every time. Make can"))
    return re.sub(r"[ #:]", r"\\\g<0>", text).replace("$", "$$")


def _plainest(path: Path) -> str:
    """As it stands; but from the current folder, if that leaves out an awkward name."""
    spellings = path.as_posix(), Path(os.path.relpath(path)).as_posix()
    return min(spellings, key=lambda text: len(re.findall(f"{NEITHER}|{NOT_NINJA}|=", text)))


def _fault(text: str, forbidden: str) -> str | None:
    if not text.isprintable():
        return "it has a character that cannot be written there"
    if found := re.search(forbidden, text):
        return f"Make would take its '{found[0]}' for syntax"
    if "[" in text and set(glob.glob(text)) - {text}:  # noqa: PTH207
        return "Make would take it for a wildcard, which matches another file"
    return None
