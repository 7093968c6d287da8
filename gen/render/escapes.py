"""Keeps users' text as text, in each language that it is written into."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any


def printable(line: Any) -> str:
    return "".join(c if c.isprintable() else " " for c in str(line))


def comment(text: str, prefix: str) -> str:
    """Make every line of `text` a comment."""
    lines = str(text).replace("??/", "?? /").splitlines()
    if not "".join(lines).isprintable():
        lines = list(map(printable, lines))
    # To a C preprocessor a final backslash, or its trigraph, would swallow the next line.
    return "\n".join([f"{prefix} {line}".rstrip(" \\") for line in lines])


def identifier(text: Any) -> str:
    return re.sub(r"^(?=\d)|\W", "_", str(text), flags=re.ASCII)


def markdown(text: Any) -> str:
    """For one line, or one cell of a table."""
    return re.sub(r"[\\`*\[\]<>|&~#$!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))


def fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def spreadsheet(value: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula, and take 1/2 for a date."""
    if isinstance(value, str) and re.match(
        r"\s*([=+\-@]|\d+([-/:e]\d+)+\s*$|0\d+\s*$)", value, re.I
    ):
        return f"'{value}"
    return value


def csv_row(cells: Iterable[Any]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\r\n").writerow(map(spreadsheet, cells))
    return text.getvalue().removesuffix("\r\n")


def csv_table(rows: list[dict[str, Any]]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    return "".join(f"{csv_row(line)}\n" for line in lines if line)


def ascii_only(text: str) -> str:
    """For ptxas, which refuses anything else even in a comment."""
    return text if text.isascii() else text.encode("ascii", "backslashreplace").decode()
