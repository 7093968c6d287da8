"""What a check did, what it found, and what it could not see."""

from dataclasses import dataclass, field
from typing import Any

from gen.errors import Problem, short_path


@dataclass
class Report:
    spec: str
    target: str
    pattern: str | None
    params: dict[str, Any]
    case: str | None = None
    checked: dict[str, str] = field(default_factory=dict)  # only steps that ran and passed
    not_checked: list[str] = field(default_factory=list)
    afterwards: list[str] = field(default_factory=list)  # what the code after the block must do
    problems: list[Problem] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def title(self) -> str:
        title = " ".join(filter(None, (self.spec, self.target, self.pattern)))
        return f"{title} (case {self.case})" if self.case else title

    def details(self) -> list[str]:
        lines = [f"{step}: {what}" for step, what in self.checked.items()]
        lines += [f"after the block: {text}" for text in self.afterwards]
        return lines + [f"not checked: {text}" for text in self.not_checked]

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "ok": self.ok, "problems": list(map(_problem_json, self.problems))}


def _problem_json(problem: Problem) -> dict[str, Any]:
    def place(message: str, loc: Any) -> dict[str, Any]:
        where = loc and {"file": str(short_path(loc.source.path)), "line": loc.line}
        return {"message": message, **where, "column": loc.column} if loc else {"message": message}

    related = [place(*pair) for pair in problem.related]
    return {**place(problem.message, problem.loc), "loop": dict(problem.loop), "related": related}
