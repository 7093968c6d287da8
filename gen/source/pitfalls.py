"""Names the cause and the fix where YAML reads assembly or expressions in a way nobody meant."""

import re
from typing import Any

from ruamel.yaml import events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from gen.errors import Loc, Problem, Source

AS_BLOCK = "write 'asm: |' and put the lines below it, indented"
TAG = "YAML reads '!' as a tag and drops it; for negation write 'not'"
LEADING_BRACE = "YAML reads a value that starts with '{{' as a mapping; quote it, or " + AS_BLOCK
SPLIT_IN_BRACES = "inside { } YAML ends a value at a comma or a bracket; quote the value"
KEY_IS_A_COLLECTION = f"a key cannot be a list or a mapping: {SPLIT_IN_BRACES}"
ASM_IS_A_LIST = f"'asm' takes no list, which YAML cuts at each comma; {AS_BLOCK}"

PASTE_TRAPS = [
    (r"```|~~~", "this is a Markdown fence, which is no YAML; delete this line and its fellow"),
    (r" *\xa0", "this line is indented with a no-break space; use plain ones"),
]
# Tried in order on the line where the parser gave up.
SYNTAX_TRAPS = [
    (r"\t", "YAML does not allow a tab here; use spaces"),
    (r"\xa0", "this is a no-break space; use a plain one"),
    (r"(?<=[:-] )\s*\{\{", LEADING_BRACE),
    (r" :: ", f"YAML reads ' :: ' as the end of a key; {AS_BLOCK}"),
    (r"(?<=: )\s*!", TAG),
    (r"(?<!\{)\{\s*\w+: [^'\"{}]*(\w\[|\{\{)", SPLIT_IN_BRACES),
    (r"(?<=: )\s*(['\"]).*?\1\s*[^\s#,}\]]", "YAML ends the value at the quote; put it in ( )"),
    (r"(?<=: )\s*\[.*\]\s*[^\s#,}\]]", "YAML ends the value at the bracket; put it in ( )"),
    (r"(?<=\w: )[^'\"{#]*: ", "YAML reads ': ' as the end of a key; quote the value"),
]


def explain_syntax(error: MarkedYAMLError | ReaderError, source: Source) -> Problem:
    """The likely cause of an error of the parser, from the line where it gave up."""
    if isinstance(error, ReaderError):
        before = source.text[: error.position].split("\n")
        loc = Loc(source, len(before), len(before[-1]) + 1)
        return Problem("a control character is not allowed in YAML; remove it", loc)
    if problem := in_any_line(source):
        return problem
    mark = error.problem_mark or error.context_mark
    loc = Loc(source, mark.line + 1, mark.column + 1)
    for pattern, message in SYNTAX_TRAPS:
        if match := re.search(pattern, loc.text[:400]):
            return Problem(message, Loc(source, loc.line, match.start() + 1))
    related: tuple[tuple[str, Loc], ...] = ()
    if (start := error.context_mark) and start.line != mark.line:
        related = ((error.context, Loc(source, start.line + 1, start.column + 1)),)
    message = f"YAML cannot read this ({error.problem}); check the indentation and the quotes"
    return Problem(message, loc, related=related)


def in_any_line(source: Source) -> Problem | None:
    """What a paste leaves, and which spoils the reading somewhere else."""
    for number, line in enumerate(source.lines, 1):
        for pattern, message in PASTE_TRAPS:
            if match := re.match(pattern, line):
                return Problem(message, Loc(source, number, match.end()))
    return None


def in_entry(key: Any, value: Any, flow: bool, source: Source) -> str | None:
    """What is wrong with an entry that parsed, if anything. `value` is its first event."""
    if str(key).startswith("\xa0"):
        return PASTE_TRAPS[1][1]
    if not isinstance(value, events.ScalarEvent):
        is_list = isinstance(value, events.SequenceStartEvent)
        return ASM_IS_A_LIST if key == "asm" and is_list else None
    plain = not value.style
    if flow and plain and (not value.value or value.value.count("(") > value.value.count(")")):
        return SPLIT_IN_BRACES if value.value or not _has_colon(value, source) else None
    if key != "asm" or value.style == "|":
        return None
    if value.style == ">" or value.end_mark.line > value.start_mark.line:
        return f"YAML joins these lines into one; {AS_BLOCK}"
    rest = source.lines[value.end_mark.line][value.end_mark.column :]
    if plain and re.match(r"\s+#" if value.value.endswith(",") else r"\s+#[^\s#]", rest):
        return f"YAML cuts this line at the '#'; {AS_BLOCK}, or for a comment put a space after '#'"
    return None


def _has_colon(empty: Any, source: Source) -> bool:
    before: str = source.lines[empty.start_mark.line][: empty.start_mark.column]
    return before.rstrip().endswith(":")
