"""How one layer of YAML lies over another: a child on its parent, a pattern on its spec."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from gen.errors import Problem, SpecError, misspelling_of, unknown
from gen.source.data import Map, Seq

# Their keys are axes in order, so half of one and half of another means nothing.
REPLACED_WHOLE = {"for", "shape"}
# Mappings whose keys are the user's own names, and what one entry is called.
NAMED = {f"{noun}s": noun for noun in ("case", "feature", "field", "option", "pattern", "snippet")}
NAMED |= {"instructions": "row", "let": "name", "params": "parameter", "registers": "array"}
LAYERS = ("options", "patterns")  # each of their entries will lie over the spec
SUPER = "'"  # ends the name of a snippet that its child's still uses
# To remove an entry of these, or a whole section, takes a `null`: a blank may be an accident.
GUARDED = ("hazards", "isa", "layouts", "queues")


def extend(base: Map, over: Map) -> Map:
    """Merge two whole specs."""
    if problems := list(_doubtful_nulls(base, over, ())):
        raise SpecError(problems)
    return merge(base, over)


def _doubtful_nulls(base: Map, over: Map, path: tuple[str, ...]) -> Iterator[Problem]:
    """A null that removes nothing is likely a typo."""
    section = path[0] if len(path) == 1 else ""
    for name, value in over.items():
        loc = over.key_locs[name]
        if isinstance(value, Map) and (name in base or not path):
            yield from _doubtful_nulls(base.section(name), value, (*path, name))
        elif value is None and name in base:
            if over.locs[name] == loc and (not path or section in GUARDED):
                message = f"with nothing after it, this drops the parent's '{name}'"
                yield Problem(f"{message}; delete the line, or write null if you mean that", loc)
        elif value is None and (section in NAMED or misspelling_of(str(name), map(str, base))):
            what = NAMED.get(section, "entry")
            message = f"an empty value removes the parent's {what}, but this is an "
            yield Problem(message + unknown(what, name, base), loc)


def merge(base: Map, over: Map, name: str = "") -> Map:
    """Lay `over` on `base`, which stand under the key `name`. Neither changes."""
    merged = Map(over.loc)
    new = [key for key in over if key not in base]
    for key in [*new, *base] if name == "patterns" else [*base, *new]:
        if key not in over:
            merged.take(key, base)
        elif over[key] is not None:
            merged.take(key, over)
            under = base.get(key)
            if key == "require" and _are_rules(under) and _are_rules(over[key]):
                merged[key] = added_rules(base[key], over[key])
            elif key == "snippets" and _are_snippets(under) and _are_snippets(over[key]):
                merged[key] = _merge_snippets(base[key], over[key])
            elif key == "choose" and not name and isinstance(under, Seq):
                merged[key] = Seq(over[key].loc, over[key] + under, over[key].locs + under.locs)
            elif key == "formula" and isinstance(under, str) and isinstance(over[key], str):
                merged[key] = "; ".join(under if it == "super" else it for it in _parts(over[key]))
            elif isinstance(over[key], Map):
                if not isinstance(under, Map) or (key in REPLACED_WHOLE and name != "params"):
                    under = Map(over.loc)
                lay = _overlay if name in LAYERS else partial(merge, name=key)
                merged[key] = lay(under, over[key])
    return merged


def _parts(formula: str) -> list[str]:
    return [part.strip() for part in formula.split(";")]


def _merge_snippets(base: Map, over: Map) -> Map:
    """Each replaces its parent's whole. One that has `use: super` keeps that, as NAME'."""
    merged = Map(over.loc)
    for name in (name for name in [*base, *over] if not name.endswith(SUPER)):
        chain = [(layer, key) for layer in (over, base) for key in layer if _is_of(key, name)]
        for depth, (layer, key) in enumerate(chain):
            if layer[key] is not None:
                merged.put(name + SUPER * depth, layer[key], layer.locs[key], layer.key_locs[key])
            if not _uses_super(layer[key]):
                break
    return merged


def _is_of(key: str, name: str) -> bool:
    return key.rstrip(SUPER) == name


def _are_snippets(value: Any) -> bool:
    """As opposed to a table that happens to be called `snippets`."""
    return isinstance(value, Map) and all(isinstance(it, Map | Seq | None) for it in value.values())


def _uses_super(steps: Any) -> bool:
    if isinstance(steps, Map):
        return steps.get("use") == "super" or any(map(_uses_super, steps.values()))
    return isinstance(steps, Seq) and any(map(_uses_super, steps))


def added_rules(first: Seq, second: Seq) -> Seq:
    """The rules of both lists; or, if the second starts with null, only its own."""
    if second[:1] == [None]:
        return second
    return Seq(second.loc, first + second, first.locs + second.locs)


def _are_rules(value: Any) -> bool:
    """As opposed to a table or a `let` that happens to be called `require`."""
    items = filter(None, value) if isinstance(value, Seq) else [value]
    return all(isinstance(item, Map) and "that" in item for item in items) and type(value) is Seq


def _overlay(base: Map, over: Map) -> Map:
    """Merge two layers that will lie over a third, keeping the nulls that are meant for it."""
    merged = merge(base, over)
    for key, value in over.items():
        if value is None and key not in base:
            merged.take(key, over)
        elif key == "snippets" and _are_snippets(value):
            merged[key] = _merge_snippets(base.section(key), value)
            for name in value.keys() - merged[key].keys() - base.section(key).keys():
                merged[key].take(name, value)
        elif isinstance(value, Map) and key not in REPLACED_WHOLE:
            under = base.get(key)
            merged[key] = _overlay(under if isinstance(under, Map) else Map(over.loc), value)
    return merged
