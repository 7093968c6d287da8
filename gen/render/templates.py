"""Lays a listing out as a file, with a template in Jinja's sandbox."""

import re
import traceback
from contextvars import Context
from functools import cached_property, lru_cache, partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import meta, nodes

from gen import work
from gen.errors import Loc, Source, SpecError, unknown
from gen.expand import Listing, Selection
from gen.model import Layout, Spec, layout_on
from gen.render import variables
from gen.render.sandbox import Metering, Sandbox
from gen.source import SHIPPED, Library

TEMPLATES = SHIPPED / "templates"
# The chosen template has no name, so that it can extend the shipped one that it is named after.
ITSELF = ""
TEMPLATE_SUFFIXES = (".j2", ".jinja", ".jinja2")


@lru_cache(maxsize=64)
def _compiled(source: Source, name: str, escape: bool) -> Any:
    """Kept from one run of --watch to the next."""
    sandbox = Sandbox(escape)
    tree = sandbox.parse(source.text, name, str(source.path))
    if not source.path.is_relative_to(TEMPLATES):
        tree = Metering().visit(tree).set_environment(sandbox)
    return sandbox.compile(tree, name, str(source.path))


def shipped_templates() -> dict[str, Path]:
    """Each shipped template's file, by its name."""
    return {path.name.split(".")[0]: path for path in sorted(TEMPLATES.glob("*.j2"))}


class Template(jinja2.BaseLoader):
    """A shipped template by name, or a file. `x.svg.j2` writes `.svg` files."""

    def __init__(self, library: Library, name: str) -> None:
        self.library = library
        self.path = shipped_templates().get(name, Path(name).absolute())
        if not self.path.is_file():
            raise SpecError(unknown("template", name, shipped_templates()))
        self.is_users = name not in shipped_templates()
        suffixes = [s for s in self.path.suffixes if s not in TEMPLATE_SUFFIXES]
        self.suffix = suffixes[-1] if suffixes else ".s"
        self.escape = self.suffix in (".svg", ".html", ".xml")
        self.environment = Sandbox(self.escape, self)
        self.sources = {str(self.path): library.read(self.path)}

    @cached_property
    def needs_code(self) -> bool:
        """A template that only describes a layout needs no target, and no field values."""
        try:
            tree = self.environment.parse(self.sources[str(self.path)].text)
            names = meta.find_undeclared_variables(tree)
        except jinja2.TemplateSyntaxError:  # which rendering reports, with its line
            return False
        return "layout" not in names or "code" in names or bool(tree.find(nodes.Extends))

    def load(self, environment: jinja2.Environment, name: str, globals: Any = None) -> Any:
        path = self.path if name == ITSELF else self._find(name)
        source = self.sources[str(path)] = self.library.read(path)
        code = _compiled(source, name, self.escape)
        return environment.template_class.from_code(environment, code, globals)

    def _find(self, name: str) -> Path:
        """A template may include `.j2` files from its own folder and from the shipped one."""
        for folder in (self.path.parent.resolve(), TEMPLATES):
            path = (folder / name).resolve()
            allowed = path.is_relative_to(folder) and path.suffix == ".j2"
            if allowed and path.is_file() and path != self.path.resolve():
                return path
        raise jinja2.TemplateNotFound(name)

    def describe(self, layout: Layout) -> str:
        """The file for a layout, from a template that needs no code."""
        return "".join(self.render(variables.of_spec(layout)))

    def render(self, names: dict[str, Any]) -> list[str]:
        """The file, in the pieces that the template writes."""
        try:
            with work.metered(f"the template {self.path.name}", "give its loops fewer passes"):
                return list(self.environment.get_template(ITSELF).generate(names))
        except SpecError:
            raise
        except Exception as error:  # a template can raise whatever its expressions do
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if frame.filename in self.sources]
            path, line = (ours[-1].filename, ours[-1].lineno) if ours else (str(self.path), 1)
            message = f"the template fails: {error}"
            if isinstance(error, jinja2.TemplateNotFound):
                message = f"there is no .j2 file '{error.name}' beside the template"
            elif missing := re.fullmatch(r"'(\w+)' is undefined", str(error)):
                message = unknown("template variable", missing[1], names)
            raise SpecError(message, Loc(self.sources[path], line or 1)) from None


class Renderer:
    """Renders listings with the chosen template, or else with their targets' own."""

    def __init__(self, library: Library, template: str = "", annotate: bool = False) -> None:
        self.library, self.annotate = library, annotate
        self.chosen = Template(library, template) if template else None
        self._defaults: dict[str, Template] = {}

    def template(self, listing: Listing) -> Template:
        if self.chosen:
            return self.chosen
        ref = (listing.memory and listing.target.kernel_template) or listing.target.template
        if ref.name not in self._defaults:
            if ref.name not in shipped_templates():  # a spec cannot name a file that is not YAML
                raise SpecError(unknown("template", ref.name, shipped_templates()), ref.loc)
            self._defaults[ref.name] = Template(self.library, ref.name)
        return self._defaults[ref.name]

    def __call__(self, listing: Listing) -> str:
        names = variables.of_listing(listing, self.annotate)
        names["host"] = partial(self._host, listing)
        return "".join(self.template(listing).render(names))

    def _host(self, listing: Listing, prefix: str) -> dict[str, Any]:
        from gen.render.host import for_host  # the other templates start faster without it

        render = Renderer(self.library, annotate=self.annotate)
        # In a context of its own, each variant has the whole allowance of work.
        return Context().run(for_host, listing, prefix, render)

    def with_position(self, listing: Listing) -> tuple[str, int]:
        """The file, and the number of the line where the listing's own begin."""
        pieces = self.template(listing).render(variables.of_listing(listing, annotate=False))
        before = takewhile(lambda piece: piece is not listing.code, pieces)
        return "".join(pieces), 1 + sum(piece.count("\n") for piece in before)

    def description(self, spec: Spec, selection: Selection) -> str | None:
        """The file for a layout, if the chosen template needs no code."""
        if not isinstance(spec, Layout) or not self.chosen or self.chosen.needs_code:
            return None
        layout, fields = layout_on(self.library, selection.target, spec).split(selection.params)
        if fields or selection.bases:
            raise SpecError("this template describes a whole layout: -D has no effect on a field")
        return self.chosen.describe(layout)
