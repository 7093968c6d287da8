"""The Python interface."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gen.block import Selection, Spec
from gen.render import Renderer
from gen.specs import load, make_listing
from gen.target import load_target


def generate(
    spec: Spec | str | Path,
    *,
    target: str | Path | None = None,
    pattern: str | None = None,
    params: Mapping[str, Any] | None = None,
    bases: Mapping[str, int] | None = None,
    template: str | Path | None = None,
) -> str:
    """Return the text of one variant of a spec. Raises SpecError on bad input."""
    selection = Selection(load_target(target) if target else None, pattern, params or {}, bases or {})
    return Renderer(template)(make_listing(_loaded(spec), selection))


def _loaded(spec: Spec | str | Path) -> Spec:
    return spec if isinstance(spec, Spec) else load(spec)
