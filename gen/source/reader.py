"""Reads one YAML file into data with positions.

The tree is built from the parser's events. That bounds nesting and aliases as they arrive, and
gives scalars their YAML 1.2 meaning whatever a %YAML line says.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from gen import limits
from gen.errors import Loc, Problem, Source, SpecError, short_path
from gen.source import pitfalls
from gen.source.data import FLAGS, FLOAT, INTEGER, REAL, Fractional, Map, Seq, integer

MAY_HOLD_FRACTIONS = {"fields", "cases", "set", "update"}  # the values of a layout's fields
HOLD_REALS = {"tolerance", "range", "args"}


def read_source(path: Path, max_bytes: int = limits.FILE_BYTES) -> Source:
    """The lines of a text file, in UTF-8 or UTF-16."""
    if not path.is_file():
        raise SpecError(f"{short_path(path)} is not a file")
    if path.stat().st_size > max_bytes:
        raise SpecError(f"{short_path(path)} is over the limit of {max_bytes // 1024} KiB")
    raw = path.read_bytes()
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        loc = Loc(Source(path, raw.decode(errors="replace").split("\n")), line)
        raise SpecError("this line is not UTF-8; save the file as UTF-8", loc) from None
    return Source(path, re.split(r"\r\n?|\n", text))


def parse(source: Source, quickly: bool = False) -> tuple[Map, list[Problem]]:
    """The file's mapping, and the mistakes that did not stop the reading.

    `quickly` tries the parser in C first. That follows YAML 1.1, so it is for files we test it on.
    """
    builder = _Builder(source, YAML(typ="safe", pure=not quickly).parse(source.text))
    try:
        return builder.document(), builder.problems
    except (MarkedYAMLError, ReaderError) as error:
        if quickly:
            return parse(source)
        raise SpecError([pitfalls.explain_syntax(error, source)]) from None
    except (AssertionError, ValueError, OverflowError) as error:  # odd directives and escapes
        raise SpecError(f"YAML cannot read this file: {error}", Loc(source, 1)) from None


def _is_blank(event: Any) -> bool:
    """Nothing was typed there, not even `null`."""
    return isinstance(event, events.ScalarEvent) and not (event.value or event.style)


class _Builder:
    def __init__(self, source: Source, stream: Iterator[Any]) -> None:
        self.source, self.stream = source, stream
        self.problems: list[Problem] = []
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # value, nodes, height
        self.keys: list[Any] = []  # those above the value being read
        self.nodes = self.deepest = 0

    def document(self) -> Map:
        roots = []
        for event in self.stream:
            is_value = isinstance(event, events.NodeEvent)
            if is_value and (root := self.node(event, self.loc(event), 0)) is not None:
                roots.append((root, self.loc(event)))
        if len(roots) > 1:
            raise SpecError("a second document starts here; a file holds one", roots[1][1])
        if not roots or not isinstance(roots[0][0], Map):
            message = "expected a mapping that starts with 'version: 2' and 'kind: ...'"
            raise SpecError(message, Loc(self.source, 1))
        return roots[0][0]

    def loc(self, event: Any) -> Loc:
        return Loc(self.source, event.start_mark.line + 1, event.start_mark.column + 1)

    def spend(self, nodes: int, depth: int, loc: Loc) -> None:
        self.nodes += nodes
        self.deepest = max(self.deepest, depth)
        if depth > limits.NESTING:
            raise SpecError(f"nesting is limited to {limits.NESTING} levels", loc)
        if self.nodes > limits.NODES:
            message = f"a file is limited to {limits.NODES:,} values, with aliases written out"
            raise SpecError(message, loc)

    def node(self, event: Any, loc: Loc, depth: int) -> Any:
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                raise SpecError(f"no finished &{event.anchor} comes before this alias", loc)
            value, nodes, height = self.anchors[event.anchor]
            self.spend(nodes, depth + height, loc)
            return value
        if event.tag is not None:
            self.problems.append(Problem(pitfalls.TAG, loc))
        nodes_before, deepest_before, self.deepest = self.nodes, self.deepest, 0
        self.spend(1, depth, loc)
        if isinstance(event, events.MappingStartEvent):
            value = self.mapping(loc, depth + 1, event.flow_style)
        elif isinstance(event, events.SequenceStartEvent):
            value = self.sequence(loc, depth + 1)
        else:
            value = self.scalar(event, loc)
        if event.anchor:
            self.anchors[event.anchor] = value, self.nodes - nodes_before, self.deepest - depth
        self.deepest = max(self.deepest, deepest_before)
        return value

    def sequence(self, loc: Loc, depth: int) -> Seq:
        items = Seq(loc)
        while not isinstance(event := next(self.stream), events.SequenceEndEvent):
            items.append(self.node(event, item_loc := self.loc(event), depth))
            items.locs.append(item_loc)
            if _is_blank(event) and self.keys[-1:] == ["require"]:
                self.problems.append(Problem("this rule is empty; delete its dash", item_loc))
        return items

    def mapping(self, loc: Loc, depth: int, flow: bool) -> Map:
        entries = Map(loc)
        while not isinstance(key_event := next(self.stream), events.MappingEndEvent):
            if isinstance(key_event, events.MappingStartEvent):
                raise SpecError(pitfalls.LEADING_BRACE, loc)
            key = self.node(key_event, key_loc := self.loc(key_event), depth)
            if isinstance(key, Map | Seq):
                raise SpecError(pitfalls.KEY_IS_A_COLLECTION, key_loc)
            self.keys.append(key)
            event = next(self.stream)
            value = self.node(event, value_loc := self.loc(event), depth)
            self.keys.pop()
            value_loc = key_loc if value is None and _is_blank(event) else value_loc
            if trap := pitfalls.in_entry(key, event, flow, self.source):
                raise SpecError(trap, value_loc)
            if key in entries:
                first = (("the first is here", entries.key_locs[key]),)
                self.problems.append(Problem(f"'{key}' is given twice", key_loc, related=first))
            entries.put(key, value, key_loc, value_loc)
        return self.with_merge_key(entries) if "<<" in entries else entries

    def with_merge_key(self, entries: Map) -> Map:
        shared, own = entries["<<"], entries.without("<<")
        merged = Map(entries.loc)
        for layer in [*reversed(shared), own] if isinstance(shared, Seq) else [shared, own]:
            if not isinstance(layer, Map):
                raise SpecError("'<<' takes a mapping, or a list of them", entries.locs["<<"])
            for key in layer:
                merged.take(key, layer)
        return merged

    def scalar(self, event: Any, loc: Loc) -> Any:
        text = event.value
        if event.style:
            if re.search("[\ud800-\udfff]", text):
                raise SpecError("this \\u escape is half of a character", loc)
            return text
        if text in ("", "~", "null", "Null", "NULL"):
            return None
        if text.lower() in FLAGS:
            return FLAGS[text.lower()]
        if FLOAT.fullmatch(text) and MAY_HOLD_FRACTIONS.intersection(self.keys):
            return Fractional(text)
        if REAL.fullmatch(text) and HOLD_REALS.intersection(self.keys):
            return Fractional(text)
        try:
            if FLOAT.fullmatch(text):
                raise SpecError(f"there are no floats: write an integer, or quote '{text}' as text")
            return integer(text) if INTEGER.fullmatch(text) else text
        except SpecError as error:
            self.problems += error.within(loc).problems
            return 1  # a stand-in, so that the schema can go on to the other keys
