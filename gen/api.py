"""The Python interface."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from gen.chooser import Chooser
from gen.errors import SpecError, SpecWarning, require_known
from gen.expand import Selection, choose_target
from gen.model import Block, Spec, load_spec, load_target
from gen.passes import expand
from gen.render import Renderer
from gen.source import Library, Ref, is_shipped, stamp
from gen.verify.report import Report

if TYPE_CHECKING:
    from gen.gpu import Kernel, Rival, RunReport
    from gen.verify.jobs import Job


def load(spec: str | Path, *, strict: bool = False) -> Spec:
    """Read a spec, by path or by shipped name. Raises SpecError if it has mistakes."""
    loaded = load_spec(library := Library(spec), spec)
    _warn(library, strict)
    return loaded


class Choices(TypedDict, total=False):
    """Which variant: as -t, -p, -D and --base choose it."""

    target: str | Path | None
    pattern: str | None
    params: Mapping[str, Any] | None
    bases: Mapping[str, int] | None


def generate(
    spec: Spec | str | Path,
    *,
    template: str | Path | None = None,
    strict: bool = False,
    **choices: Unpack[Choices],
) -> str:
    """Return the text of one variant of a spec. Raises SpecError on bad input.

    A warning is a SpecWarning; or with `strict`, a SpecError.
    """
    library, spec, selection = _open(spec, **choices)
    render = Renderer(library, str(template or ""))
    text = render.description(spec, selection) or render(expand(library, spec, selection))
    _warn(library, strict)
    return text


def check(
    spec: Spec | str | Path,
    *,
    asm: str | Path | None = None,
    from_label: str | None = None,
    to_label: str | None = None,
    strict: bool = False,
    allow_partial: bool = False,
    **choices: Unpack[Choices],
) -> Report:
    """Check one variant of a spec, or the file `asm` against it. Between labels, only its waits.

    The report's `ok` tells. A partial check is ok only with `allow_partial`; with `strict`,
    a warning is not.
    """
    from gen.verify.jobs import Job  # numpy is slow to import

    library, spec, selection = _open(spec, **choices)
    part = (from_label, to_label) if from_label or to_label else None
    report = _report(Job(spec, selection, Path(asm) if asm else None, part), library, strict)
    report.allow_partial = allow_partial
    return report


def emulate(
    spec: Spec | str | Path,
    *,
    arrays: Mapping[str, Any],
    asm: str | Path | None = None,
    strict: bool = False,
    **choices: Unpack[Choices],
) -> Report:
    """Run a kernel on the emulator with these numpy arrays, which stay as they are.

    The report's `arrays` are all of the kernel's, afterwards. Its `ok` covers bounds, races and
    waits, and not the results. A number that the arrays' shapes tell is taken from there.
    """
    from gen.verify.jobs import Job  # numpy is slow to import
    from gen.verify.pipeline import Probe

    library, spec, selection = _open(spec, **choices)
    own = choose_target(library, spec, selection).spec  # with its options
    if not isinstance(own, Block) or not own.body.kernel:
        raise SpecError(f"emulate needs a spec with 'kernel', and {spec.name} has none", spec.loc)
    for name in arrays:
        require_known("array", name, own.body.kernel.arrays)
    job = Job(spec, selection, Path(asm) if asm else None, probe=Probe(arrays=arrays))
    return _report(job, library, strict)


def _report(job: "Job", library: Library, strict: bool) -> Report:
    report = job.run(library, Renderer(library))
    assert report
    report.warnings, report.strict = list(library.warnings.values()), strict
    return report


def run(
    spec: Spec | str | Path,
    *,
    asm: str | Path | None = None,
    rounds: int = 7,
    beside: "Rival | None" = None,
    strict: bool = False,
    **choices: Unpack[Choices],
) -> "RunReport":
    """Launch one variant of a PTX spec on the GPU, or the module `asm` in its place.

    `beside(addresses, stream)` returns a function that queues one launch of a rival, on the same
    arrays. The two are timed in turn. Raises SpecError where there is no GPU.
    """
    from gen.gpu import Gpu, run_on  # numpy is slow to import

    library, spec, selection = _open(spec, **choices)
    chooser = Chooser(library, spec, selection, follows=not asm)
    report = run_on(Gpu, chooser, Path(asm) if asm else None, rounds, beside)
    report.warnings, report.strict = list(library.warnings.values()), strict
    return report


_kernels: dict[object, tuple["Kernel", dict[Path, object]]] = {}  # with the stamps of its files


def kernel(
    spec: Spec | str | Path, *, strict: bool = False, **choices: Unpack[Choices]
) -> "Kernel":
    """A PTX kernel as a function of arrays on the GPU, as in `kernel("ptx_gemm")(A=a, B=b, C=c)`.

    The same choices give the same function, until a file that it was made from changes.
    """
    key = spec, os.getcwd(), strict, repr(choices)  # noqa: PTH109
    made, files = _kernels.get(key, (None, {}))
    if made is None or any(stamp(path) != read for path, read in files.items()):
        from gen.gpu import Kernel  # numpy is slow to import

        library, spec, selection = _open(spec, **choices)
        made = Kernel(Chooser(library, spec, selection))
        _warn(library, strict)
        _kernels[key] = made, {p: read for p, read in library.files.items() if not is_shipped(p)}
    return made


def _warn(library: Library, strict: bool) -> None:
    if strict and library.warnings:
        raise SpecError(library.warnings.values())
    for problem in library.warnings.values():
        warnings.warn(SpecWarning(problem), stacklevel=3)


def _open(spec: Any, **choices: Any) -> tuple[Library, Spec, Selection]:
    library = Library(spec.path if isinstance(spec, Spec) else spec)
    given = {name: value for name, value in choices.items() if value is not None}
    params = given.get("params", {}).items()  # some may be numpy's numbers
    given["params"] = {
        name: it.item() if getattr(it, "ndim", 1) == 0 else it for name, it in params
    }
    if target := given.pop("target", None):
        given["target"] = load_target(library, Ref(str(target)))
    return library, spec if isinstance(spec, Spec) else load_spec(library, spec), Selection(**given)
