"""What a check did, what it found, and what it could not see."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from gen.errors import Loc, Problem, once_a_line, plural, short_path

VERDICTS = ("ok", "partial", "FAILED")


@dataclass
class Report:
    """The outcome of one check. `verdict` is ok, partial or FAILED."""

    spec: str
    target: str
    pattern: str | None
    params: dict[str, Any]
    case: str | None = None
    cpu: str = ""
    is_own_target: bool = False
    stands_for: list[str] = field(default_factory=list)  # chips with the same code and rules
    checked: dict[str, str] = field(default_factory=dict)  # only steps that ran and passed
    caveats: list[str] = field(default_factory=list)  # what even a whole check cannot see
    partial: list[Problem] = field(default_factory=list)  # where a step stopped, and why
    afterwards: list[str] = field(default_factory=list)  # what the code after the block must do
    counts: list[str] = field(default_factory=list)  # a kernel's busiest loop, and its conflicts
    bank_uses: dict[int, Any] = field(default_factory=dict, repr=False)  # by instruction
    sample: str = ""  # how many of a kernel's workgroups ran, if not all
    trace: list[str] = field(default_factory=list)
    arrays: dict[str, Any] = field(default_factory=dict, repr=False)  # as `emulate` leaves them
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    strict: bool = False  # a warning is not ok
    allow_partial: bool = False

    def step(self, name: str, what: str, problems: Iterable[Problem] = ()) -> None:
        if found := list(once_a_line(problems)):
            self.problems += found
        elif not self.partial:
            self.checked[name] = what

    def stopped(self, steps: str, reasons: Iterable[Problem]) -> None:
        self.partial += [replace(p, message=f"{steps}: {p.message}") for p in once_a_line(reasons)]

    def not_seen(self, instructions: list[Loc], how: str) -> None:
        """Add a caveat that names the lines of some instructions."""
        by_file: dict[str, set[int]] = {}
        for loc in instructions:
            by_file.setdefault(loc.source.path.name, set()).add(loc.line)
        places = [f"{file}:{_ranges(sorted(lines))}" for file, lines in by_file.items()]
        if places:
            count = plural(len(instructions), "instruction")
            self.caveats.append(f"{count} that {how}: {'; '.join(places)}")

    @property
    def verdict(self) -> str:
        return "FAILED" if self.problems else "partial" if self.partial else "ok"

    @property
    def ok(self) -> bool:
        """Whether the command would exit with 0."""
        is_whole = not self.partial or self.allow_partial
        return is_whole and not self.problems and not (self.strict and self.warnings)

    @property
    def not_checked(self) -> list[str]:
        return [*self.caveats, *(problem.message for problem in self.partial)]

    @property
    def title(self) -> str:
        title = " ".join(filter(None, (self.spec, self.target, self.pattern)))
        return f"{title} (case {self.case})" if self.case else title

    @property
    def chips(self) -> str:
        """With its cpu, where that may be a surprise."""
        return "=".join([self.target, *self.stands_for]) + f" (as {self.cpu})" * self.is_own_target

    def reasons(self) -> list[str]:
        """Why it is partial."""
        return [f"{problem.loc}: not checked: {problem.message}" for problem in self.partial]

    def details(self) -> list[str]:
        lines = [f"{step}: {what}" for step, what in self.checked.items()]
        lines += [f"counts: {text}" for text in self.counts]
        lines += [f"after the block: {text}" for text in self.afterwards]
        return [*lines, *self.reasons(), *(f"not checked: {text}" for text in self.caveats)]

    def as_json(self) -> dict[str, Any]:
        plain = "spec target cpu stands_for pattern params case checked not_checked afterwards"
        plain += " counts sample trace ok verdict"
        lists = {"problems": self.problems, "partial": self.partial, "warnings": self.warnings}
        located = {name: list(map(problem_json, items)) for name, items in lists.items()}
        return {name: getattr(self, name) for name in plain.split()} | located


def _ranges(lines: list[int]) -> str:
    groups = groupby(enumerate(lines), lambda pair: pair[1] - pair[0])
    runs = [[line for _, line in run] for _, run in groups]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def problem_json(problem: Problem) -> dict[str, Any]:
    """A problem as `--json` gives it."""

    def place(message: str, loc: Any) -> dict[str, Any]:
        where = loc and {"file": str(short_path(loc.source.path)), "line": loc.line}
        return {"message": message, **where, "column": loc.column} if loc else {"message": message}

    related = [place(*pair) for pair in problem.related]
    related += [place(f"this has {character}", problem.loc) for character in problem.pasted]
    return {**place(problem.message, problem.loc), "loop": dict(problem.loop), "related": related}
