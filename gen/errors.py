"""Places in files, and the messages that point at them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

SHOWN_WIDTH = 160


@dataclass(frozen=True)
class Source:
    path: Path
    lines: list[str] = field(repr=False, hash=False)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


@dataclass(frozen=True, slots=True)
class Loc:
    """A place in a file. Lines and columns count from 1."""

    source: Source
    line: int
    column: int = 1

    @property
    def text(self) -> str:
        return "".join(self.source.lines[self.line - 1 : self.line])

    def first_word(self) -> Self:
        return replace(self, column=len(self.text) - len(self.text.lstrip()) + 1)

    def find(self, fragment: str) -> Self:
        """Narrow to the next `fragment` on this line, if there is one."""
        word = re.compile(rf"(?<!\w){re.escape(fragment)}(?!\w)")
        match = word.search(self.text, self.column - 1)
        return replace(self, column=match.start() + 1) if match else self

    def __str__(self) -> str:
        return f"{short_path(self.source.path)}:{self.line}:{self.column}"

    def excerpt(self) -> list[str]:
        start = max(0, self.column - SHOWN_WIDTH)
        shown = self.text[start : start + SHOWN_WIDTH + 40]
        printable = "".join(c if c.isprintable() else " " for c in shown)
        return [f"{self.line:5} | {printable}", f"      | {' ' * (self.column - 1 - start)}^"]


@dataclass(frozen=True)
class Problem:
    message: str
    loc: Loc | None = None
    loop: Mapping[str, str] = field(default_factory=dict)
    related: tuple[tuple[str, Loc], ...] = ()

    def __str__(self) -> str:
        lines = [f"error: {self.message}"]
        if self.loc:
            lines = [f"{self.loc}: {lines[0]}", *self.loc.excerpt()]
        if self.loop:
            lines.append(f"      with {assignments(self.loop)}")
        for note, loc in self.related:
            lines += [f"{loc}: note: {note}", *loc.excerpt()]
        return "\n".join(lines)


class SpecError(Exception):
    """Bad input. `problems` holds each mistake with its place."""

    def __init__(self, problems: str | Iterable[Problem], loc: Loc | None = None) -> None:
        self.problems = [Problem(problems, loc)] if isinstance(problems, str) else list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))

    @property
    def reason(self) -> str:
        return self.problems[0].message

    def within(self, loc: Loc | None, loop: Mapping[str, str] | None = None) -> Self:
        """Add the place and the loop values, where a problem does not have them yet."""
        loop = loop or {}
        self.problems = [replace(p, loc=p.loc or loc, loop=p.loop or loop) for p in self.problems]
        return self

    def noting(self, note: str, loc: Loc) -> Self:
        for index, problem in enumerate(self.problems):
            if problem.loc != loc:
                self.problems[index] = replace(problem, related=(*problem.related, (note, loc)))
        return self


class Refused(SpecError):
    """The spec is sound but this variant of it cannot be built, so a sweep goes on."""


def closest(name: object, known: Iterable[object]) -> str | None:
    import difflib  # only a mistake needs it

    typed, folded = str(name).lower(), {str(item).lower(): str(item) for item in known}
    completions = [item for item in folded if item.startswith(typed) and len(typed) > 2]
    for candidates in (completions, folded):
        if close := difflib.get_close_matches(typed, candidates, 1):
            return folded[close[0]]
    return None


def unknown(what: str, name: object, known: Iterable[object]) -> str:
    """Word the message for a name that is not among `known`."""
    names, message = [str(item) for item in known], f"unknown {what} '{name}'"
    if meant := closest(name, names):
        message += f"; did you mean '{meant}'?"
        return message if len(names) > 12 else f"{message} (known: {', '.join(names)})"
    return f"{message}; known: {', '.join(names[:40]) or 'none'}"


def assignments(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_path(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
