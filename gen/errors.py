"""Places in files, and the messages that point at them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

SHOWN_WIDTH = 160
# What a word processor makes of a character, by a word of its Unicode name.
TYPED_AS = {"HYPHEN": "-", "DASH": "-", "MINUS": "-", "DOUBLE QUOTATION": '"', "QUOTATION": "'"}
TYPED_AS |= {"MULTIPLICATION": "*", "LESS-THAN OR EQUAL": "<=", "GREATER-THAN OR EQUAL": ">="}
# What other tools call our keys and types.
OTHER_NAMES = {"reset(_?value)?": "default", "desc(ription)?": "doc", "enum|values": "choices"}
OTHER_NAMES |= {r"s?int(\d+)(_t)?": r"i\1", r"uint(\d+)(_t)?": r"u\1", r"bfloat(\d+)": r"bf\1"}
OTHER_NAMES |= {r"f(?:p|loat)(\d+)": r"f\1", "half": "f16", "float": "f32", "double": "f64"}


@dataclass(frozen=True)
class Source:
    """The text of a file."""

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
        if not self.source.lines:  # a file that is only named, and not read
            return []
        start = max(0, self.column - SHOWN_WIDTH)
        shown = self.text[start : start + SHOWN_WIDTH + 40]
        printable = "".join(c if c.isprintable() else " " for c in shown)
        return [f"{self.line:5} | {printable}", f"      | {' ' * (self.column - 1 - start)}^"]


@dataclass(frozen=True)
class Problem:
    """One message, with its place, the values of the loops there, and notes on other places."""

    message: str
    loc: Loc | None = None
    loop: Mapping[str, str] = field(default_factory=dict)
    related: tuple[tuple[str, Loc], ...] = ()
    severity: Literal["error", "warning"] = "error"

    @property
    def pasted(self) -> list[str]:
        """Names the characters that look right and are not, in its line or in what it quotes."""
        line = re.split(r" #|//|\b(?:doc|message):", self.loc.text)[0] if self.loc else ""
        quoted = "".join(re.findall(r"(?<!\w)'(.*?)'(?!\w)", self.message))
        return list(filter(None, map(pasted, dict.fromkeys(line + quoted))))[:3]

    def __str__(self) -> str:
        lines = [f"{self.severity}: {self.message}"]
        if self.loc:
            lines = [f"{self.loc}: {lines[0]}", *self.loc.excerpt()]
        if self.loop:
            lines.append(f"      with {', '.join(map(' = '.join, self.loop.items()))}")
        lines += [f"      note: this has {character}" for character in self.pasted]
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


class SpecWarning(UserWarning):
    """A remark that does not make the output wrong. The one argument is its Problem."""


@contextmanager
def located(loc: Loc | None, note: str = "") -> Iterator[None]:
    """Gives an error inside this place, if it has none; or else a note that points here."""
    try:
        yield
    except SpecError as error:
        error.within(loc)
        raise error.noting(note, loc) if note and loc else error from None


def once_a_line(problems: Iterable[Problem]) -> Iterator[Problem]:
    """Keep the first problem of each place, and count the iterations that repeat it."""
    groups: dict[object, list[Problem]] = {}
    for problem in problems:
        groups.setdefault(problem.loc or problem.message, []).append(problem)
    for first, *rest in groups.values():
        more = f" (and {len(rest)} more on this line)" if rest else ""
        yield replace(first, message=first.message + more)


def pasted(character: str) -> str | None:
    """Describe a character that passes for ASCII, as those copied from a datasheet do."""
    name, plain = unicodedata.name(character, ""), unicodedata.normalize("NFKC", character)
    is_foreign_letter = character.isalpha() and not plain.isascii() and "CYRILLIC" not in name
    if character.isascii() or is_foreign_letter:
        return None
    plain = next((typed for word, typed in TYPED_AS.items() if word in name), plain)
    fix = f"type {'a plain space' if plain == ' ' else plain}" if plain.isascii() else "retype it"
    if unicodedata.category(character) == "Cf":
        fix = "it is invisible, so retype that part"
    return f"U+{ord(character):04X}, {name.lower() or 'an unnamed character'}: {fix}"


def closest(name: object, known: Iterable[object]) -> str | None:
    """The known name that is most like `name`, for a suggestion."""
    import difflib  # only a mistake needs it

    typed, folded = str(name).lower(), {str(item).lower(): str(item) for item in known}
    for pattern, ours in OTHER_NAMES.items():
        if (same := re.fullmatch(pattern, typed)) and same.expand(ours) in folded:
            return folded[same.expand(ours)]
    completions = [item for item in folded if item.startswith(typed) and len(typed) > 2]
    for candidates in (completions, folded):
        if close := difflib.get_close_matches(typed, candidates, 1):
            return folded[close[0]]
    return None


def misspelling_of(name: str, known: Iterable[str]) -> str | None:
    """The known name that is one slip of the hand away. dot4 and dot8 are different names."""
    typed = name.lower().replace("_", "")
    for other in sorted(known):
        meant = other.lower().replace("_", "")
        a, b = typed, meant  # less what they share at each end
        while a and b and (a[0] == b[0] or a[-1] == b[-1]):
            a, b = (a[1:], b[1:]) if a[0] == b[0] else (a[:-1], b[:-1])
        is_slip = (
            a == b[::-1] if len(a) == 2 else max(len(a), len(b)) == 1 and not (a + b).isdigit()
        )
        if typed == meant or (is_slip and max(len(typed), len(meant)) > 2):
            return other
    return None


def unknown(what: str, name: object, known: Iterable[object]) -> str:
    """Word the message for a name that is not among `known`."""
    names, message = [str(item) for item in known], f"unknown {what} '{name}'"
    if meant := closest(name, names):
        message += f"; did you mean '{meant}'?"
        return message if len(names) > 12 else f"{message} (known: {', '.join(names)})"
    return f"{message}; known: {', '.join(names[:40]) or 'none'}"


def require_known(what: str, name: Any, known: Collection[Any], loc: Loc | None = None) -> Any:
    """The name, which must be among `known`."""
    if name not in known:
        raise SpecError(unknown(what, name, known), loc)
    return name


def plural(count: int, noun: str) -> str:
    """Text such as `1 file` or `2,000 files`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_path(path: Path) -> Path:
    """The path from the current folder, if it lies under that."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
