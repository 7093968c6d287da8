"""The Python interface."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gen.expand import Selection, expand
from gen.model import Spec, load_spec, load_target
from gen.render import Renderer
from gen.source import Library, Ref
from gen.verify.report import Report


def load(spec: str | Path) -> Spec:
    """Read a spec, by path or by shipped name. Raises SpecError if it has mistakes."""
    return load_spec(Library(), spec)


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
    library, spec, selection = _open(spec, target, pattern, params, bases)
    render = Renderer(library, str(template or ""))
    return render.description(spec, selection) or render(expand(library, spec, selection))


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
    from gen.verify import foreign, jobs  # numpy is slow to import

    library, spec, selection = _open(spec, target, pattern, params, bases)
    if asm:
        return foreign.check_foreign(library, spec, selection, Path(asm))
    return jobs.Job(spec, selection).run(library, Renderer(library))


def _open(spec: Any, target: Any, pattern: Any, *settings: Any) -> tuple[Library, Spec, Selection]:
    library = Library()
    chip = load_target(library, Ref(str(target))) if target else None
    spec = spec if isinstance(spec, Spec) else load_spec(library, spec)
    return library, spec, Selection(chip, pattern, *(given or {} for given in settings))
