"""Keeps users' text as text, in each language that it is written into."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any


def printable(line: Any) -> str:
    """One line, with a space for each character that a terminal would act on."""
    return "".join(c if c.isprintable() else " " for c in str(line))


def comment(text: str, prefix: str) -> str:
    """Make every line of `text` a comment."""
    lines = str(text).replace("??/", "?? /").splitlines()
    if not "".join(lines).isprintable():
        lines = list(map(printable, lines))
    # To a C preprocessor a final backslash, or its trigraph, would swallow the next line.
    return "\n".join([f"{prefix} {line}".rstrip(" \\") for line in lines])


def identifier(text: Any) -> str:
    """A name for C or an assembler, with `_` for whatever else it had."""
    return re.sub(r"^(?=\d)|\W", "_", str(text), flags=re.ASCII)


def c_string(text: str) -> str:
    """Adjacent literals of C, one for each line. A `?` could start a trigraph."""
    escaped = re.sub(rb'["\\?]', rb"\\\g<0>", text.encode())
    escaped = re.sub(rb"[^ -~\n]", lambda byte: b"\\%03o" % ord(byte[0]), escaped)
    return '"' + escaped.decode().replace("\n", '\\n"\n"').removesuffix('"\n"') + '"'


def markdown(text: Any) -> str:
    """Text for one line of Markdown, or one cell of a table."""
    return re.sub(r"[\\`*\[\]<>|&~#$!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))


def markdown_table(rows: list[list[str]]) -> str:
    """A table whose first row is its header."""
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(map(markdown, line))} |" for line in lines)


def fenced(text: str, language: str) -> str:
    """A block of Markdown whose fence no backticks in the text can end."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def spreadsheet(value: Any) -> Any:
    """A cell that a spreadsheet will neither run as a formula nor take for a date."""
    is_risky = re.match(r"(?i)\s*([=+\-@]|\d+([-/:e]\d+)+\s*$|0\d+\s*$)", str(value))
    return f"'{value}" if isinstance(value, str) and is_risky else value


def csv_row(cells: Iterable[Any]) -> str:
    """One row of CSV, without its line end."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\r\n").writerow(map(spreadsheet, cells))
    return text.getvalue().removesuffix("\r\n")


def csv_table(rows: list[dict[str, Any]]) -> str:
    """A whole CSV file, whose header has every key of the rows."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    return "".join(f"{csv_row(line)}\n" for line in lines if line)


def ascii_only(text: str) -> str:
    """Text for ptxas, which refuses anything but ASCII even in a comment."""
    return text if text.isascii() else text.encode("ascii", "backslashreplace").decode()


def columns(rows: list[list[str]], indent: str = "  ") -> str:
    """Rows as lines whose columns are aligned."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    padded = ("  ".join(map(str.ljust, row, widths)) for row in rows)
    return "\n".join(f"{indent}{line}".rstrip() for line in padded)
