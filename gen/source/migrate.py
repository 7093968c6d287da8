"""Upgrades a tree of format 1 to format 2. Nothing else in gen/ knows format 1.

Whatever is kept keeps its place in the file, so messages point at what the user wrote, and
`rewrite` can tell which text to change.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from gen.errors import SpecError
from gen.source.data import Map, Seq, show
from gen.source.declarations import Declarations
from gen.source.extends import added_rules, merge
from gen.source.folders import SHIPPED
from gen.source.schema import VERSION

# What format 1 assumed and format 2 spells out. These are facts of chips, so they are data.
SPELLED_OUT = json.loads((SHIPPED / "schema/upgrade/format1.json").read_bytes())
RENAMED = {"hazards": {"warn": "assumed", "cure": "fix_up"}, "queues": {"cure": "fix_up"}}
BINDING = ("params", "tables", "let", "for", "registers")
NOW_ADDS = " (a child's `require` adds to these rules; to replace them, start its list with null)"


def upgrade_alone(data: Map) -> Map:
    """The changes that need no parent. They come before the schema, so they trust no type."""
    own = {key for mapping in _mappings(data) for key in mapping.section("let")}
    rules = [rule for rule in SPELLED_OUT["expressions"] if rule["name"] not in own]
    upgraded: Map = _upgraded(data, (), [rule for rule in rules if data["kind"] in rule["kinds"]])
    return upgraded


def _upgraded(node: Any, path: tuple[Any, ...], rules: list[dict[str, str]]) -> Any:
    """A copy of the tree under the keys `path`."""
    if path[:1] in (("tables",), ("cases",)) or path[-1:] == ("doc",):
        return node
    if isinstance(node, Seq):
        return Seq(node.loc, [_upgraded(item, path, rules) for item in node], node.locs)
    if type(node) is str:
        is_text = "{{" in node or path[-1] in ("asm", "message", "notes")
        code = r"\{\{.*?\}\}" if is_text else r"(?s).+"
        return re.sub(code, lambda found: _respelled(found[0], rules), node)
    if not isinstance(node, Map):
        return node
    result, renamed = Map(node.loc), RENAMED.get(path[0], {}) if len(path) == 2 else {}
    for key, value in node.items():
        value = _upgraded(value, (*path, key), rules)
        result.put(renamed.get(key, key), value, node.key_locs[key], node.locs[key])
    if not path or path[:-1] == ("patterns",):
        _join_rules(result)
    return result


def _respelled(code: str, rules: list[dict[str, str]]) -> str:
    for rule in rules:
        code = re.sub(rule["old"], rule["new"], code)
    return code


def _join_rules(data: Map) -> None:
    """`require` replaced a parent's rules, and `also_require` added to them.

    Only an empty `require` said that the replacing was meant. Any other now adds.
    """
    rules, more = data.get("require"), data.get("also_require")
    if rules == [] or (more and rules is None and "require" in data):
        data["require"] = rules = Seq(data.locs["require"], [None])
    if isinstance(more, Seq):
        joined = added_rules(rules, more) if isinstance(rules, Seq) else more
        data.put("require", joined, data.key_locs["also_require"], data.locs["also_require"])
    if isinstance(more, Seq | None):
        data.pop("also_require", None)


def upgrade_over(data: Map, base: Map, names: Declarations) -> tuple[Map, Map]:
    """The changes that depend on the parents, which are merged in `base`. Returns both anew."""
    data, whole = _upgraded(data, (), []), merge(base, data)
    data["version"] = VERSION
    if whole.get("assembler") == "llvm-mc" and "triple" not in whole:
        data.put("triple", SPELLED_OUT["triple"], data.locs["kind"], data.locs["kind"])
    _declare_new_names(data, names)
    _in_steps(data.section("patterns"), _bound_by([whole, *whole.section("patterns").values()]))
    _in_steps(data.section("snippets"), _bound_by(_mappings(whole)))  # any step may use one
    own_lets = set(data.section("let"))
    for name, table in data.section("tables").items():
        is_over_let = name in whole.section("let").keys() - own_lets and isinstance(table, Map)
        if data["kind"] == "block" and is_over_let:
            _table_over_let(data, whole, name)
    if data.get("require") and base.get("require"):
        base = _upgraded(base, (), [])
        for rule in filter(None, base["require"]):
            rule["message"] = rule["message"].strip().removesuffix(NOW_ADDS) + NOW_ADDS
    return data, base


def _declare_new_names(data: Map, names: Declarations) -> None:
    declares = data.section("declares").copy()
    for use in names.new_in(data):
        if names.needs_declaring(use, data) and not names.meant_by(use):
            listed = dict.fromkeys([*(declares.get(use.section) or ()), use.name])
            declares.put(use.section, Seq(use.loc, listed), use.loc, use.loc)
            data.put("declares", declares, data.key_locs.get("declares", use.loc), declares.loc)


def _bound_by(mappings: Iterable[Map]) -> set[str]:
    return {name for each in mappings for key in BINDING for name in each.section(key)}


def _in_steps(node: Any, bound: set[str]) -> None:
    """`bound` has the names that a step may see from outside."""
    if isinstance(node, Map):
        bound = bound | _bound_by([node])
        if isinstance(node.get("use"), str):
            _keep_order_of_with(node, bound)
    for item in _children(node):
        _in_steps(item, bound)


def _keep_order_of_with(step: Map, bound: set[str]) -> None:
    """A snippet's `with` bound its entries in turn, as `let` does. That spoilt a swap."""
    given = step.section("with")
    swapped = {name for name in given if show(given[name]) in given.keys() - {name}}
    swapped = swapped if {given[name] for name in swapped} == swapped else set()
    for n, (name, value) in enumerate(given.items()):
        if name not in swapped and (read := _words(value).intersection(list(given)[:n])):
            if read & bound or given.keys() & {*_words(step.get("when")), *step.section("let")}:
                fix = "For the caller's, write 'version: 2'; for the entry before, move it to 'let'"
                raise SpecError(f"which '{min(read)}' does this read? {fix}", given.locs[name])
            place = "let" if "let" in step else "with"
            lets = merge(step.section("let"), step.pop("with"))
            step.put("let", lets, step.key_locs[place], step.locs[place])
            return


def _words(value: Any) -> set[str]:
    return set(re.findall(r"(?<![\w.'])\w+", show(value)))


def _table_over_let(data: Map, whole: Map, name: str) -> None:
    """A table was laid over the `let` of its name. Now that `let` says so."""
    tables, lets, new = data["tables"].copy(), data.section("let").copy(), f"more_{name}"
    while new in whole["tables"] or new in whole["let"]:
        new += "_"
    table, loc = tables.pop(name), tables.key_locs[name]
    tables.put(new, table, loc, tables.locs[name])
    rows = [row for row in table.values() if isinstance(row, Map)]
    for row in (row for row in rows if None in row.values()):
        raise SpecError(f"a null cannot remove a cell of '{name}'; write a new row", row.loc)
    removed = [key for key, row in table.items() if row is None]
    values = {name: f"merged({whole['let'][name]}, {new}{f', {removed}' * bool(removed)})"}
    if name == "instructions" and "here" not in lets and any("on" in row for row in rows):
        values["here"] = _respelled(SPELLED_OUT["rows_on_chips"], SPELLED_OUT["expressions"])
    for key, value in values.items():
        lets.put(key, value, lets.key_locs.get(key, loc), lets.locs.get(key, loc))
    data["tables"] = tables
    data.put("let", lets, data.key_locs.get("let", loc), data.locs.get("let", loc))


def _children(node: Any) -> Iterable[Any]:
    if isinstance(node, Map):
        return node.values()
    return node if isinstance(node, Seq) else ()


def _mappings(node: Any) -> Iterator[Map]:
    if isinstance(node, Map):
        yield node
    for item in _children(node):
        yield from _mappings(item)
