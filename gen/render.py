"""Lays a listing out as a file, with a template in Jinja's sandbox."""

from __future__ import annotations

import re
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from gen import library
from gen.errors import Loc, SpecError, assignments, unknown
from gen.listing import Listing
from gen.reader import read_source
from gen.registers import Array
from gen.schema import SHIPPED
from gen.values import show

TEMPLATES = SHIPPED / "templates"


def comment(text: str, prefix: str) -> str:
    """Make every line of `text` a comment, whatever it holds."""
    lines = (line if line.isprintable() else repr(line)[1:-1] for line in str(text).splitlines())
    # To a C preprocessor, a final backslash would pull the next line into the comment.
    return "\n".join([f"{prefix} {line}".rstrip(" \\") for line in lines])


FILTERS: dict[str, Callable[..., Any]] = {
    "comment": comment,
    "identifier": lambda text: re.sub(r"^(?=\d)|\W", "_", str(text), flags=re.ASCII),
    "show": show,
}


class Template:
    """A shipped template by name, or a file. `x.svg.j2` writes `.svg` files."""

    def __init__(self, reference: str | Path) -> None:
        shipped = {path.name.split(".")[0]: path for path in sorted(TEMPLATES.glob("*.j2"))}
        self.path = shipped.get(str(reference), Path(reference).absolute())
        if not self.path.is_file():
            raise SpecError(unknown("template", reference, shipped))
        suffixes = [s for s in self.path.suffixes if s not in (".j2", ".jinja", ".jinja2")]
        self.suffix = suffixes[-1] if suffixes else ".s"
        self.environment = SandboxedEnvironment(
            loader=jinja2.FunctionLoader(self._source),
            undefined=jinja2.StrictUndefined,
            autoescape=self.suffix in (".svg", ".html", ".xml"),
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        self.environment.filters.update(FILTERS)
        self._paths: set[str] = set()

    def _source(self, name: str) -> tuple[str, str, None] | None:
        """A template may include `.j2` files from its own folder and from the shipped one."""
        for folder in (self.path.parent, TEMPLATES):
            path = folder / name
            allowed = path.resolve().is_relative_to(folder.resolve()) and path.resolve().suffix == ".j2"
            if path == self.path or (allowed and path.is_file()):
                library.files_read[path] = None
                self._paths.add(str(path))
                return "\n".join(read_source(path).lines), str(path), None
        return None

    def render(self, variables: dict[str, Any]) -> str:
        try:
            return self.environment.get_template(self.path.name).render(variables)
        except SpecError:
            raise
        except Exception as error:  # a template can raise whatever its expressions do
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if frame.filename in self._paths]
            path, line = (ours[-1].filename, ours[-1].lineno) if ours else (self.path, 1)
            message = f"the template fails: {error}"
            if isinstance(error, jinja2.TemplateNotFound):
                message = f"there is no .j2 file '{error.name}' beside the template"
            elif missing := re.fullmatch(r"'(\w+)' is undefined", str(error)):
                message = unknown("template variable", missing[1], variables)
            raise SpecError(message, Loc(read_source(Path(path)), line or 1)) from None


class Renderer:
    """Renders listings, compiling each template once."""

    def __init__(self, template: str | Path | None = None) -> None:
        self.chosen = template
        self._templates: dict[str | Path, Template] = {}

    def template(self, listing: Listing) -> Template:
        reference = self.chosen or listing.target.data.get("template", "plain")
        if reference not in self._templates:
            self._templates[reference] = Template(reference)
        return self._templates[reference]

    def __call__(self, listing: Listing) -> str:
        return self.template(listing).render(variables(listing))


def variables(listing: Listing) -> dict[str, Any]:
    """What a template sees. It is all plain data, and docs/templates.md lists it."""
    pattern = listing.pattern
    return {
        "name": listing.spec.name,
        "doc": listing.spec.doc,
        "target": listing.target.members,
        "comment_prefix": listing.target.comment,
        "pattern": pattern.name if pattern else "",
        "pattern_doc": pattern.doc if pattern else "",
        "params": listing.params,
        "settings": assignments({name: show(value) for name, value in listing.params.items()}),
        "notes": [text for note in listing.body.notes if (text := note(listing.scope))],
        "arrays": [_array_variables(array) for array in listing.arrays],
        "run_lengths": _run_lengths(listing.arrays),
        "flags": listing.flags if listing.packs else None,
        "registers": listing.registers,
        "instructions": listing.instructions,
        "code": listing.code,
    }


def _array_variables(array: Array) -> dict[str, Any]:
    return {
        "name": array.name,
        "doc": array.decl.doc,
        "file": array.file.name,
        "shape": dict(zip(array.axes, array.shape, strict=True)),
        "size": array.size,
        "clobbered": array.clobbered,
        "first": array.starts[0],
        "last": array.starts[0] + array.span - 1,
        "run_length": array.run_length,
        "symbols": dict(zip(array.symbols, array.starts, strict=True)) if array.decl.symbol else {},
        "where": array.where,
        "summary": array.summary,
    }


def _run_lengths(arrays: list[Array]) -> dict[str, dict[str | int, int]]:
    """By file, where each run starts (a symbol, or else a number) and how long it is."""
    lengths: dict[str, dict[str | int, int]] = {}
    for array in arrays:
        starts = array.symbols if array.decl.symbol else array.starts
        lengths.setdefault(array.file.name, {}).update(dict.fromkeys(starts, array.run_length))
    return lengths
