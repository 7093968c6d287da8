"""What layouts, targets and rules mean, as facts that can be compared. Wording is left out."""

import ast
from collections.abc import Iterator
from functools import reduce
from operator import itemgetter
from typing import Any, NamedTuple

from gen.errors import SpecError
from gen.lang import assignments, show
from gen.model import Block, Body, Layout
from gen.model.field import EXPRESSIONS
from gen.model.layout import read_layout
from gen.model.params import Requirement
from gen.render import describe
from gen.source import Document, Library, Map, Ref, merge
from gen.source.library import refs_in

# Each fact by the path to it. A field's is its keys, and any other's is text.
Facts = dict[str, Any]
WORDING = ("doc", "version", "kind", "extends", "declares", "message", "caveat", "hint")
ENCODING = {"codes", "encode", "decode", "signed", "fraction_bits", "item_bits"}


class Change(NamedTuple):
    """One difference. `kind` is a word such as added, gone, moved or changed."""

    what: str
    kind: str
    old: str
    new: str

    def __str__(self) -> str:
        how = f"from {self.old} to {self.new}" if self.old and self.new else self.old + self.new
        return f"{self.what}: {self.kind}{', ' * (self.kind in ('added', 'gone')) or ' '}{how}"


def of_layout(layout: Layout) -> Facts:
    """Its fields, sizes and rules; for each setting of its parameters, where they differ."""
    each = {assignments(it.settings): _of_setting(it) for it in layout.variants()}
    facts: Facts = {
        f"params.{n}": f"{show(p.default)} of {p.legal}" for n, p in layout.params.items()
    }
    facts.update(_flat("", tables) if (tables := layout.document.data.only("tables")) else ())
    for setting, own in each.items():
        for name, fact in own.items():
            is_common = all(other.get(name) == fact for other in each.values())
            facts[name if is_common else f"{name} (with {setting})"] = fact
    return facts


def _of_setting(layout: Layout) -> Facts:
    facts: Facts = {"(words)": " or ".join(map(str, layout.sizes))}
    facts |= {"(chips)": _code(layout.when.source)} if layout.when else {}
    for field in describe(layout)["fields"]:
        if not field["reserved"]:
            codes = sorted((field["codes"] or field["item_codes"]).items(), key=itemgetter(1))
            stated = field["stated"] | {"codes": dict(codes) or None}
            stated["choices"] = stated["choices"] and sorted(stated["choices"])
            stated |= {key: _code(stated[key]) for key in EXPRESSIONS if stated[key]}
            keys = {k: show(v) for k, v in stated.items() if v is not None and k not in WORDING}
            facts[field["name"]] = {"bits": field["bits"], "width": field["width"], **keys}
    return facts | _of_rules(layout.require)


def _of_rules(rules: list[Requirement]) -> Facts:
    return {f"require {_code(r.that.source)}": "a warning" if r.warn else "a rule" for r in rules}


def of_rules(block: Block) -> list[str]:
    """Every `require` of a block, own or inherited; what patterns and options change; `choose`."""
    lines = list(shared := _rule_lines(block.body))
    for name, pattern in block.patterns.items():
        own = _rule_lines(pattern.body) if pattern.overrides else shared
        lines = lines + [f"{name}: {line}" for line in own if line not in shared]
        lines += [f"{name}: without {line}" for line in shared if line not in own]
    for option in block.options:
        lines += [f"if {_code(option.when.source)}: {rule}" for rule in _of_rules(option.require)]
    return lines + [f"if {_code(it.when.source)}: {assignments(it.params)}" for it in block.choose]


def _rule_lines(body: Body) -> list[str]:
    """With whatever the rules read, since a change there loosens them too."""
    rules = [rule for group in body.require_after.values() for rule in group]
    rules += body.kernel.require if body.kernel else []
    lines = [rule + f" ({kind})" * (kind != "a rule") for rule, kind in _of_rules(rules).items()]
    read = {name for rule in rules for name in rule.that.names}
    for name, value in reversed(body.lets.items()):
        read |= value.names if name in read else set()
    lines += [f"param {n}: {param.legal}" for n, param in body.params.items() if n in read]
    lines += [f"let {n} = {_code(value.source)}" for n, value in body.lets.items() if n in read]
    return lines + [f"table {n} = {show(table)}" for n, table in body.tables.items() if n in read]


def of_target(library: Library, file: Document, layouts: set[str], with_rows: bool) -> Facts:
    """All that a target or a file of rows says, with its version of some `layouts`."""
    data = file.data.without("layouts")
    if with_rows and (refs := refs_in(data.section("isa"))):
        rows = [library.open(ref, "isa").data for ref in refs.values()]
        data = reduce(merge, [*rows, data.without("isa")])
    facts, own = dict(_flat("", data)), refs_in(file.data.section("layouts"))
    for name in sorted(layouts):
        try:
            layout = read_layout(library.open(own.get(name, Ref(name)), "layout", file.path))
        except SpecError:
            if name in own:
                raise
            continue  # only the other target has such a layout
        facts |= {f"layouts.{name}.{key}": fact for key, fact in of_layout(layout).items()}
    return facts


def _flat(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, Map) and value:
        for key, item in value.items():
            if key not in WORDING or path.startswith("tables"):
                yield from _flat(f"{path}.{key}" if path else str(key), item)
    elif path.endswith("require") and isinstance(value, list):
        yield from ((f"{path} {_code(rule['that'])}", "a rule") for rule in value if rule)
    else:
        yield path, _text(show(value))


def _text(source: Any) -> str:
    return " ".join(str(source).split())


def _code(source: Any) -> str:
    """An expression, with its spaces and brackets in one style."""
    try:
        return ast.unparse(ast.parse(_text(source), mode="eval"))
    except SyntaxError:  # text with {{ }}
        return _text(source)


def changes(old: Facts, new: Facts) -> Iterator[Change]:
    """What differs: in the order of the new facts, and then what is gone."""
    for name in new | old:
        before, after = old.get(name), new.get(name)
        if before is None or after is None:
            yield Change(name, "gone" if after is None else "added", _brief(before), _brief(after))
        elif isinstance(before, dict) and isinstance(after, dict):
            yield from _of_field(name, before, after)
        elif before != after:
            yield Change(name, "changed", _brief(before), _brief(after))


def _of_field(name: str, old: Facts, new: Facts) -> Iterator[Change]:
    if old["bits"] != new["bits"]:
        kind = "moved" if old["width"] == new["width"] else "resized"
        yield Change(name, kind, old["bits"], new["bits"])
    for key in (key for key in new | old if key not in ("bits", "width")):
        if old.get(key) != new.get(key):
            kind = "recoded" if key in ENCODING else "changed"
            yield Change(f"{name}.{key}", kind, old.get(key, "none"), new.get(key, "none"))


def _brief(fact: Any) -> str:
    return f"bits {fact['bits']}" if isinstance(fact, dict) else fact or ""
