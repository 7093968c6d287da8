"""Changes the text of a YAML file as its tree was changed, and leaves the rest as it was typed."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from gen.errors import Loc, Source, SpecError
from gen.source.data import Fractional, Map, Seq, Spelled, show
from gen.source.reader import parse

PLAIN = re.compile(
    r"(?!(?i:null|true|false)$)[A-Za-z]([\w. -]*[\w.])?"
)  # text that needs no quotes


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def rewritten(source: Source, new: Map) -> str:
    """The file's text, edited so that it reads as `new`, whose keys still know their places."""
    text, root = source.text, YAML(typ="safe", pure=True).compose(source.text)
    for start, end, insert in sorted(set(_edits(text, root, parse(source)[0], new)), reverse=True):
        text = text[:start] + insert + text[end:]
    try:
        is_right = parse(Source(source.path, text.split("\n")))[0] == new
    except SpecError:
        is_right = False
    if not is_right:
        message = "its aliases or layout keep this file from being rewritten; it opens as it is"
        raise SpecError(message, Loc(source, 1))
    return text


def _edits(text: str, node: Any, old: Any, new: Any) -> Iterator[_Edit]:
    """`node` is the parser's own for `old`, and says where that starts and ends."""
    if old == new:
        return
    if isinstance(old, Map) and isinstance(new, Map) and old:
        yield from _in_mapping(text, node, old, new)
    elif isinstance(old, Seq) and isinstance(new, Seq) and 0 < len(old) <= len(new):
        added = len(new) - len(old)
        yield _in_front(node, node.value[0], list(map(flow, new[:added])), "- ")
        for item in zip(node.value, old, new[added:], strict=True):
            yield from _edits(text, *item)
    else:
        written = text[node.start_mark.index : _end(node)]
        anchor = re.match(r"(&\S+\s+)?", written)
        assert anchor
        if getattr(node, "style", None) == "|":  # line by line, so that it stays a block
            for before, after in zip(old.split("\n"), new.split("\n"), strict=True):
                written = written.replace(f" {before}\n", f" {after}\n")
        else:
            written = anchor[0] + flow(new) + "\n" * written.endswith("\n")
        yield _Edit(node.start_mark.index, _end(node), written)


def _in_mapping(text: str, node: Any, old: Map, new: Map) -> Iterator[_Edit]:
    old_names = {(old.key_locs[key].line, old.key_locs[key].column): key for key in old}
    new_names = {(new.key_locs[key].line, new.key_locs[key].column): key for key in new}
    for key, value in node.value:
        place = key.start_mark.line + 1, key.start_mark.column + 1
        if place not in old_names:  # a `<<`, whose entries are changed where they are written
            continue
        if place not in new_names:
            yield _removal(text, key, value)
            continue
        if new_names[place] != old_names[place]:
            yield _Edit(key.start_mark.index, key.end_mark.index, new_names[place])
        yield from _edits(text, value, old[old_names[place]], new[new_names[place]])
    kept = {name for place, name in new_names.items() if place in old_names}
    added = [f"{name}: {flow(new[name])}" for name in new if name not in kept]
    if "version" in old and not node.flow_style:  # at the top, they read best after `kind`
        start = re.compile("$", re.M).search(text, _end(node.value[list(old).index("kind")][1]))
        assert start
        yield _Edit(start.end(), start.end(), "".join(f"\n{entry}" for entry in added))
    else:
        yield _in_front(node, node.value[0][0], added, "")


def _in_front(collection: Any, first: Any, items: list[str], dash: str) -> _Edit:
    start, indent = first.start_mark.index, " " * (first.start_mark.column - len(dash))
    separator = ", " if collection.flow_style else f"\n{indent}{dash}"
    return _Edit(start, start, "".join(item + separator for item in items))


def _removal(text: str, key: Any, value: Any) -> _Edit:
    """Its comments stay."""
    start, end, next_line = key.start_mark.index, _end(value), "\n" + " " * key.start_mark.column
    rest = re.compile(rf"( *,)? *({next_line}(?=\S))?").match(text, end)
    comments = "".join(each + next_line for each in re.findall(r"(?<=\s)#.*", text[start:end]))
    return _Edit(start, rest.end() if rest else end, comments)


def _end(node: Any) -> int:
    """The parser ends a block collection only where the next thing starts."""
    if isinstance(node.value, list) and not node.flow_style:
        return _end(node.value[-1][1] if isinstance(node.value[-1], tuple) else node.value[-1])
    return int(node.end_mark.index)


def flow(value: Any) -> str:
    """A value as YAML, on one line."""
    if isinstance(value, Spelled | Fractional):
        return str(getattr(value, "spelling", value))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(flow, value))}]"
    if isinstance(value, str) and not PLAIN.fullmatch(value):
        quoted = json.dumps(value, ensure_ascii=False)
        return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)
    return "null" if value is None else show(value)
