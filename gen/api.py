"""The Python interface."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gen.block import Selection, Spec
from gen.render import Renderer
from gen.specs import load, make_listing
from gen.target import load_target

if TYPE_CHECKING:
    from gen.checker.report import Report

__all__ = ["check", "generate", "load"]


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
    selection = _selection(target, pattern, params, bases)
    spec, render = _loaded(spec), Renderer(template)
    return render.description(spec, selection) or render(make_listing(spec, selection))


def check(
    spec: Spec | str | Path,
    *,
    target: str | Path | None = None,
    pattern: str | None = None,
    params: Mapping[str, Any] | None = None,
    bases: Mapping[str, int] | None = None,
    asm: str | Path | None = None,
) -> Report:
    """Check one variant of a spec, or the file `asm` against it. The report's `ok` tells."""
    from gen.checker.jobs import Job, check_foreign

    selection = _selection(target, pattern, params, bases)
    if asm:
        return check_foreign(_loaded(spec), selection, Path(asm))
    return Job(_loaded(spec), selection).run()


def _selection(
    target: str | Path | None,
    pattern: str | None,
    params: Mapping[str, Any] | None,
    bases: Mapping[str, int] | None,
) -> Selection:
    return Selection(load_target(target) if target else None, pattern, params or {}, bases or {})


def _loaded(spec: Spec | str | Path) -> Spec:
    return spec if isinstance(spec, Spec) else load(spec)
