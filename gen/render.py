"""Lays a listing out as a file, with a template in Jinja's sandbox."""

from __future__ import annotations

import re
import traceback
import zlib
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NoReturn

import jinja2
from jinja2.bccache import Bucket
from jinja2.sandbox import ImmutableSandboxedEnvironment

from gen import escapes, library, variables
from gen.block import Selection, Spec
from gen.errors import Loc, SpecError, unknown
from gen.listing import Listing
from gen.reader import read_source
from gen.schema import SHIPPED
from gen.values import show

TEMPLATES = SHIPPED / "templates"
# The chosen template has no name, so that it can extend the shipped one that it is named after.
ITSELF = ""


def _prefixed(code: str, symbols: Iterable[str], prefix: str) -> str:
    names = set(symbols)
    return re.sub(r"[\w.$]+", lambda word: prefix * (word[0] in names) + word[0], code)


def _fail(message: str) -> NoReturn:
    raise SpecError(message)


FILTERS: dict[str, Callable[..., Any]] = {
    "comment": escapes.comment,
    "digest": lambda text: f"0x{zlib.crc32(text.encode()):08x}",
    "labels": lambda code: re.findall(r"(?m)^\s*([A-Za-z_.$][\w.$]*):", code),
    "identifier": escapes.identifier,
    "markdown": escapes.markdown,
    "printable": escapes.printable,
    "prefixed": _prefixed,
    "show": show,
}


class _Compiled(jinja2.BytecodeCache):
    """Keeps compiled templates from one run of --watch to the next."""

    code: ClassVar[dict[tuple[str, str], Any]] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self.code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self.code[bucket.key, bucket.checksum] = bucket.code


def shipped_templates() -> dict[str, Path]:
    return {path.name.split(".")[0]: path for path in sorted(TEMPLATES.glob("*.j2"))}


class Template:
    """A shipped template by name, or a file. `x.svg.j2` writes `.svg` files."""

    def __init__(self, reference: str | Path) -> None:
        self.path = shipped_templates().get(str(reference), Path(reference).absolute())
        if not self.path.is_file():
            raise SpecError(unknown("template", reference, shipped_templates()))
        suffixes = [s for s in self.path.suffixes if s not in (".j2", ".jinja", ".jinja2")]
        self.suffix = suffixes[-1] if suffixes else ".s"
        self.environment = ImmutableSandboxedEnvironment(
            loader=jinja2.FunctionLoader(self._source),
            bytecode_cache=_Compiled(),
            undefined=jinja2.StrictUndefined,
            autoescape=self.suffix in (".svg", ".html", ".xml"),
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        self.environment.filters.update(FILTERS)
        self.environment.globals["fail"] = _fail
        self._paths: set[str] = set()

    @cached_property
    def needs_code(self) -> bool:
        """A template that only describes a layout needs no target, and no field values."""
        from jinja2 import meta, nodes

        try:
            tree = self.environment.parse("\n".join(read_source(self.path).lines))
            names = meta.find_undeclared_variables(tree)
        except jinja2.TemplateSyntaxError:  # which rendering reports, with its line
            return False
        return "layout" not in names or "code" in names or bool(tree.find(nodes.Extends))

    def _source(self, name: str) -> tuple[str, str, None] | None:
        """A template may include `.j2` files from its own folder and from the shipped one."""
        near = [
            path
            for folder in (self.path.parent.resolve(), TEMPLATES)
            if (path := (folder / name).resolve()).is_relative_to(folder)
            and path.suffix == ".j2"
            and path.is_file()
            and path != self.path.resolve()
        ]
        for path in [self.path] if name == ITSELF else near:
            library.files_read[path] = None
            self._paths.add(str(path))
            return "\n".join(read_source(path).lines), str(path), None
        return None

    def render(self, names: dict[str, Any]) -> str:
        try:
            return self.environment.get_template(ITSELF).render(names)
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
                message = unknown("template variable", missing[1], names)
            raise SpecError(message, Loc(read_source(Path(path)), line or 1)) from None


class Renderer:
    """Renders listings with the chosen template, or else with their targets' own."""

    def __init__(self, template: str | Path | None = None, annotate: bool = False) -> None:
        self.chosen = Template(template) if template else None
        self.annotate = annotate
        self._defaults: dict[str, Template] = {}

    def template(self, listing: Listing) -> Template:
        if self.chosen:
            return self.chosen
        name = listing.target.data.get("template", "plain")
        if name not in self._defaults:
            if name not in shipped_templates():  # a spec cannot name a file that is not YAML
                message = unknown("template", name, shipped_templates())
                raise SpecError(message, listing.target.data.locs["template"])
            self._defaults[name] = Template(name)
        return self._defaults[name]

    def __call__(self, listing: Listing) -> str:
        return self.template(listing).render(variables.of_listing(listing, self.annotate))

    def description(self, spec: Spec, selection: Selection) -> str | None:
        """The file for a layout, if the chosen template needs no code."""
        if spec.data["kind"] == "layout" and self.chosen and not self.chosen.needs_code:
            if selection.params or selection.bases:
                raise SpecError("this template describes the whole layout, so -D has no effect")
            if selection.target:
                from gen.layout.pack import layout_on

                spec = layout_on(selection.target, spec.document)
            return self.chosen.render(variables.of_spec(spec))
        return None
