"""How one layer of YAML lies over another: a child on its parent, a pattern on its spec."""

from collections.abc import Iterator
from functools import partial

from gen.errors import Problem, SpecError, closest, plural, unknown
from gen.source.data import Map, Seq

# Their keys are axes in order, so half of one and half of another means nothing.
REPLACED_WHOLE = {"for", "shape"}

# Mappings whose keys are the user's own names, and what one entry is called.
NAMED = {f"{noun}s": noun for noun in ("case", "feature", "field", "pattern", "snippet")}
NAMED |= {"instructions": "row", "let": "name", "params": "parameter", "registers": "array"}


def extend(base: Map, over: Map) -> Map:
    """Merge two whole specs, refusing the misspelt names that merging would swallow."""
    if problems := list(_misspellings(base, over)):
        raise SpecError(problems)
    merged = merge(base, over)
    for name, table in over.section("tables").items():
        if name in base.section("let") and isinstance(table, Map):  # it will lie over that value
            merged["tables"][name] = _overlay(base.section("tables").section(name), table)
    return merged


def merge(base: Map, over: Map, name: str = "") -> Map:
    """Lay `over` on `base`. Neither changes."""
    merged = Map(over.loc)
    if not name and "require" in over:  # it replaces the added rules too
        base = base.without("also_require")
    new = [key for key in over if key not in base]
    for key in [*new, *base] if name == "patterns" else [*base, *new]:
        if key not in over:
            merged.take(key, base)
        elif over[key] is not None:
            merged.take(key, over)
            if key == "also_require" and not name:
                merged[key] = joined(base.get(key), over[key])
            elif isinstance(over[key], Map):
                under = base.get(key)
                if not isinstance(under, Map) or (key in REPLACED_WHOLE and name != "params"):
                    under = Map(over.loc)
                lay = _overlay if name == "patterns" else partial(merge, name=key)
                merged[key] = lay(under, over[key])
    return merged


def rules(data: Map) -> list[Map]:
    return [*(data.get("require") or ()), *(data.get("also_require") or ())]


def dropped_rules(base: Map, over: Map) -> Iterator[Problem]:
    """A `require` replaces the one under it. An empty one says that this is meant."""
    patterns, inherited = over.section("patterns"), base.section("patterns")
    for name in patterns:
        yield from dropped_rules(inherited.section(name), patterns.section(name))
    kept = {str(rule["that"]).strip() for rule in rules(over)}
    lost = [rule for rule in rules(base) if str(rule["that"]).strip() not in kept]
    if over.get("require") and lost:
        message = (
            f"this 'require' drops {plural(len(lost), 'inherited rule')}. To add rules, write "
            "'also_require'; to replace them, put 'require: []' beside that"
        )
        related = (("such as this one", lost[0].locs["that"]),)
        yield Problem(message, over.key_locs["require"], related=related)


def joined(first: Seq | None, second: Seq) -> Seq:
    both = Seq(second.loc)
    for part in filter(None, (first, second)):
        both += part
        both.locs += part.locs
    return both


def _overlay(base: Map, over: Map) -> Map:
    """Merge two layers that will lie over a third, keeping the nulls that are meant for it."""
    merged = merge(base, over)
    for key, value in over.items():
        if value is None and key not in base:
            merged.take(key, over)
        elif isinstance(value, Map) and key not in REPLACED_WHOLE:
            under = base.get(key)
            merged[key] = _overlay(under if isinstance(under, Map) else Map(over.loc), value)
    return merged


def _misspellings(base: Map, over: Map) -> Iterator[Problem]:
    for section, what in NAMED.items():
        known, entries = base.section(section), over.section(section)
        for name, value in entries.items():
            loc = entries.key_locs[name]
            if name in known:
                continue
            if value is None:
                message = f"an empty value removes the parent's {what}, but this is an "
                yield Problem(message + unknown(what, name, known), loc)
            elif section == "features" and _is_misspelt(name, value, closest(name, known)):
                yield Problem(unknown(what, name, known), loc)


def _is_misspelt(feature: str, present: bool, meant: str | None) -> bool:
    """A feature that is really new is switched on, and differs by more than an underscore."""
    alike = feature.replace("_", "").lower() == (meant or "").replace("_", "").lower()
    return bool(meant) and (alike or not present)
