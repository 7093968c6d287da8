"""Finds the misspelt names that merging would swallow: they change nothing, and say nothing."""

from __future__ import annotations

from collections.abc import Iterator

from gen.data import Map
from gen.errors import Problem, closest, unknown

# Mappings whose keys are the user's own names, and what one entry is called.
NAMED = {
    "cases": "case",
    "features": "feature",
    "fields": "field",
    "instructions": "row",
    "let": "name",
    "params": "parameter",
    "patterns": "pattern",
    "registers": "array",
    "snippets": "snippet",
}


def overlay_traps(base: Map, over: Map) -> Iterator[Problem]:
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
